"""Writes the demo as files, so that it comes in by the same import as anyone's own mail."""

import csv
import html
from collections.abc import Iterable
from datetime import date
from email.generator import BytesGenerator
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from hashlib import sha256
from pathlib import Path

from crm_desktop.demo.story import Letter, Person, load_cast, load_letters

# Wide enough that no Message-ID is folded, which would encode it.
_POLICY = default.clone(max_line_length=200)


def compose(letter: Letter) -> EmailMessage:
    message = EmailMessage(_POLICY)
    message["X-GM-THRID"] = str(thread_number(letter))
    message["X-Gmail-Labels"] = _labels(letter)
    message["Message-ID"] = _message_id(letter)
    message["Date"] = letter.sent
    message["Subject"] = letter.subject
    message["From"] = _mailbox(letter.sender)
    message["To"] = _mailbox(letter.to)
    if letter.cc:
        message["Cc"] = [_mailbox(person) for person in letter.cc]
    if letter.parent:
        message["In-Reply-To"] = _message_id(letter.parent)
        message["References"] = " ".join(map(_message_id, letter.ancestors))
    if letter.sender.bulk:
        message["List-Unsubscribe"] = f"<mailto:unsubscribe@{letter.sender.domain}>"
    if letter.sender.style.html:
        message.set_content(_html_body(letter), subtype="html", cte="quoted-printable")
    else:
        message.set_content(_plain_body(letter), cte="8bit")
    return message


def thread_number(letter: Letter) -> int:
    first = (*letter.ancestors, letter)[0]
    return int(_digest(first)[:15], 16)


def _digest(letter: Letter) -> str:
    return sha256(f"{letter.subject}\n{letter.text}".encode()).hexdigest()


def _message_id(letter: Letter) -> str:
    return f"<{_digest(letter)[:20]}@{letter.sender.domain}>"


def _mailbox(person: Person) -> Address:
    return Address(person.name, addr_spec=person.address)


def _labels(letter: Letter) -> str:
    if letter.label == "Spam":
        return letter.label
    folder = "Sent" if letter.sender.is_founder else "Inbox"
    return ",".join(filter(None, (folder, letter.label)))


def _prose(letter: Letter) -> str:
    """People greet each other once in a thread."""
    if any(earlier.sender is letter.sender for earlier in letter.ancestors):
        return letter.text
    return f"{letter.sender.greeting} {letter.to.first_name},\n\n{letter.text}"


def _plain_body(letter: Letter) -> str:
    signature = "" if letter.sender.style.html else letter.sender.signature()
    return "\n\n".join(filter(None, (_prose(letter), signature, _plain_quote(letter))))


def _plain_quote(letter: Letter) -> str:
    parent = letter.parent
    if parent is None:
        return ""
    if letter.sender.style.outlook:
        return (
            f"-----Original Message-----\nFrom: {_mailbox(parent.sender)}\n"
            f"Sent: {parent.sent:%d %B %Y %H:%M}\nTo: {_mailbox(parent.to)}\n"
            f"Subject: {parent.subject}\n\n{_plain_body(parent)}"
        )
    quoted = "\n".join(f"> {line}".rstrip() for line in _plain_body(parent).splitlines())
    return f"{_attribution(parent)}\n{quoted}"


def _html_body(letter: Letter) -> str:
    parts = [_paragraphs(_prose(letter)), letter.sender.signature()]
    if letter.parent:
        parts.append(
            f'<div class="gmail_quote"><div>{html.escape(_attribution(letter.parent))}</div>\n'
            f"<blockquote>{_paragraphs(_plain_body(letter.parent))}</blockquote></div>"
        )
    return "\n".join(["<html><body>", *parts, "</body></html>"])


def _paragraphs(text: str) -> str:
    paragraphs = (html.escape(part).replace("\n", "<br>") for part in text.split("\n\n"))
    return "\n".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


def _attribution(letter: Letter) -> str:
    return f"On {letter.sent:%a, %d %b %Y at %H:%M}, {_mailbox(letter.sender)} wrote:"


def write_demo_files(folder: Path, today: date) -> list[Path]:
    """Write a mailbox that ends on `today`, and a contacts CSV. Returns them in that order."""
    folder.mkdir(parents=True, exist_ok=True)
    mailbox, spreadsheet = folder / "Demo mail.mbox", folder / "Demo contacts.csv"
    cast = load_cast()
    _write_mailbox(mailbox, load_letters(cast, today))
    _write_spreadsheet(spreadsheet, cast.values())
    return [mailbox, spreadsheet]


def _write_mailbox(path: Path, letters: list[Letter]) -> None:
    with path.open("wb") as file:
        # Takeout lists the newest first.
        for letter in sorted(letters, key=lambda letter: letter.sent, reverse=True):
            stamp, year = letter.sent.ctime().rsplit(" ", 1)
            file.write(f"From {thread_number(letter)}@xxx {stamp} +0000 {year}\n".encode())
            BytesGenerator(file, mangle_from_=True).flatten(compose(letter))
            file.write(b"\n")


def _write_spreadsheet(path: Path, people: Iterable[Person]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "email", "phone", "job title", "company"])
        for person in people:
            if person.csv_title is not None:
                # A row without a title is a name taken down in passing, and has no phone either.
                phone = person.phone if person.csv_title else ""
                writer.writerow(
                    [person.name, person.address, phone, person.csv_title, person.company]
                )
