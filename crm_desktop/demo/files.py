"""Builds the demo's mailbox and spreadsheet from the people and threads in `resources/demo`.

They are real files, so the demo comes in by the same import as anyone's own mail.
"""

import csv
import html
import tomllib
from calendar import FRIDAY
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from email.generator import BytesGenerator
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from hashlib import sha256
from pathlib import Path
from string import Formatter
from typing import Any
from zlib import crc32

from crm_desktop.system.paths import bundled

FOUNDER_ADDRESS = "nora@kelvara.example"

# Wide enough that no Message-ID is folded, which would encode it.
_POLICY = default.clone(max_line_length=200)


@dataclass(frozen=True)
class SignatureStyle:
    text: str
    html: bool = False
    outlook: bool = False


@dataclass(frozen=True)
class DemoPerson:
    name: str
    address: str
    style: SignatureStyle
    title: str = ""
    company: str = ""
    phone: str = ""
    mobile: str = ""
    fax: str = ""
    linkedin: str = ""
    first: str = ""  # where it is not the first word of the name
    greeting: str = "Hi"
    bulk: bool = False
    csv_title: str | None = None

    @property
    def is_founder(self) -> bool:
        return self.address == FOUNDER_ADDRESS

    @property
    def first_name(self) -> str:
        return self.first or self.name.split()[0]

    @property
    def domain(self) -> str:
        return self.address.partition("@")[2]

    def signature(self) -> str:
        fields = vars(self) | {"first": self.first_name, "domain": self.domain}
        if self.style.html:
            fields = {
                key: html.escape(text) for key, text in fields.items() if isinstance(text, str)
            }
        return "\n".join(
            line.format_map(fields)
            for line in self.style.text.splitlines()
            if all(fields[key] for _, key, _, _ in Formatter().parse(line) if key)
        )


def read_demo_data(name: str) -> dict[str, Any]:
    path = bundled("resources") / "demo" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def load_people() -> dict[str, DemoPerson]:
    styles = {key: SignatureStyle(**entry) for key, entry in read_demo_data("signatures").items()}
    entries = read_demo_data("cast")
    people = {}
    for key, entry in entries.items():
        if original := entry.pop("like", None):
            entry = entries[original] | {"csv_title": None} | entry
        people[key] = DemoPerson(**entry | {"style": styles[entry["style"]]})
    return people


@dataclass(frozen=True)
class DemoMessage:
    subject: str
    label: str
    sender: DemoPerson
    to: DemoPerson
    cc: tuple[DemoPerson, ...]
    sent: datetime
    text: str
    parent: "DemoMessage | None"

    @property
    def ancestors(self) -> tuple["DemoMessage", ...]:
        """The earlier messages of the thread, oldest first."""
        return (*self.parent.ancestors, self.parent) if self.parent else ()


def load_messages(people: dict[str, DemoPerson], today: date) -> list[DemoMessage]:
    threads = read_demo_data("threads")["thread"]
    return [mail for thread in threads for mail in _thread_messages(thread, people, today)]


def _thread_messages(
    thread: dict[str, Any], people: dict[str, DemoPerson], today: date
) -> Iterator[DemoMessage]:
    founder = next(person for person in people.values() if person.is_founder)
    others = [people[key] for key in thread["with"]]
    last_writer = others[0]
    parent = None
    for entry in thread["mail"]:
        sender = people[entry["by"]]
        if sender is founder:
            to = people[entry["to"]] if "to" in entry else last_writer
        else:
            to, last_writer = founder, sender
        others = [person for person in others if person is not people.get(entry.get("drops"))]
        parent = DemoMessage(
            subject=f"Re: {thread['subject']}" if parent else thread["subject"],
            label=thread.get("label", ""),
            sender=sender,
            to=to,
            cc=tuple(person for person in others if person not in (sender, to)),
            sent=_sent(today, entry["ago"], entry["text"], parent),
            text=entry["text"],
            parent=parent,
        )
        yield parent


def _sent(today: date, days_ago: int, text: str, parent: DemoMessage | None) -> datetime:
    """A time in working hours that looks arbitrary, and is the same on every run."""
    if days_ago == 0:
        # As early as can be, so that it is already past when the demo opens.
        return datetime.combine(today, time(0, 4), UTC)
    day = today - timedelta(days_ago)
    day -= timedelta(max(0, day.weekday() - FRIDAY))
    jitter = crc32(text.encode())
    sent = datetime.combine(day, time(8), UTC) + timedelta(seconds=jitter % (8 * 3600))
    return max(sent, parent.sent + timedelta(minutes=10 + jitter % 50)) if parent else sent


def compose(mail: DemoMessage) -> EmailMessage:
    message = EmailMessage(_POLICY)
    message["X-GM-THRID"] = str(thread_number(mail))
    message["X-Gmail-Labels"] = _labels(mail)
    message["Message-ID"] = _message_id(mail)
    message["Date"] = mail.sent
    message["Subject"] = mail.subject
    message["From"] = _address(mail.sender)
    message["To"] = _address(mail.to)
    if mail.cc:
        message["Cc"] = [_address(person) for person in mail.cc]
    if mail.parent:
        message["In-Reply-To"] = _message_id(mail.parent)
        message["References"] = " ".join(map(_message_id, mail.ancestors))
    if mail.sender.bulk:
        message["List-Unsubscribe"] = f"<mailto:unsubscribe@{mail.sender.domain}>"
    if mail.sender.style.html:
        message.set_content(_html_body(mail), subtype="html", cte="quoted-printable")
    else:
        message.set_content(_plain_body(mail), cte="8bit")
    return message


def thread_number(mail: DemoMessage) -> int:
    first = (*mail.ancestors, mail)[0]
    return int(_digest(first)[:15], 16)


def _digest(mail: DemoMessage) -> str:
    return sha256(f"{mail.subject}\n{mail.text}".encode()).hexdigest()


def _message_id(mail: DemoMessage) -> str:
    return f"<{_digest(mail)[:20]}@{mail.sender.domain}>"


def _address(person: DemoPerson) -> Address:
    return Address(person.name, addr_spec=person.address)


def _labels(mail: DemoMessage) -> str:
    if mail.label == "Spam":
        return mail.label
    folder = "Sent" if mail.sender.is_founder else "Inbox"
    return ",".join(filter(None, (folder, mail.label)))


def _text_with_greeting(mail: DemoMessage) -> str:
    """The text, with a greeting if this is the sender's first message in the thread."""
    if any(earlier.sender is mail.sender for earlier in mail.ancestors):
        return mail.text
    return f"{mail.sender.greeting} {mail.to.first_name},\n\n{mail.text}"


def _plain_body(mail: DemoMessage) -> str:
    signature = "" if mail.sender.style.html else mail.sender.signature()
    return "\n\n".join(filter(None, (_text_with_greeting(mail), signature, _plain_quote(mail))))


def _plain_quote(mail: DemoMessage) -> str:
    parent = mail.parent
    if parent is None:
        return ""
    if mail.sender.style.outlook:
        return (
            f"-----Original Message-----\nFrom: {_address(parent.sender)}\n"
            f"Sent: {parent.sent:%d %B %Y %H:%M}\nTo: {_address(parent.to)}\n"
            f"Subject: {parent.subject}\n\n{_plain_body(parent)}"
        )
    quoted = "\n".join(f"> {line}".rstrip() for line in _plain_body(parent).splitlines())
    return f"{_attribution(parent)}\n{quoted}"


def _html_body(mail: DemoMessage) -> str:
    parts = [_paragraphs(_text_with_greeting(mail)), mail.sender.signature()]
    if mail.parent:
        parts.append(
            f'<div class="gmail_quote"><div>{html.escape(_attribution(mail.parent))}</div>\n'
            f"<blockquote>{_paragraphs(_plain_body(mail.parent))}</blockquote></div>"
        )
    return "\n".join(["<html><body>", *parts, "</body></html>"])


def _paragraphs(text: str) -> str:
    paragraphs = (html.escape(part).replace("\n", "<br>") for part in text.split("\n\n"))
    return "\n".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


def _attribution(mail: DemoMessage) -> str:
    return f"On {mail.sent:%a, %d %b %Y at %H:%M}, {_address(mail.sender)} wrote:"


def write_demo_files(folder: Path, today: date) -> list[Path]:
    """Write a mailbox that ends on `today`, and a contacts CSV. Returns them in that order."""
    folder.mkdir(parents=True, exist_ok=True)
    mailbox, spreadsheet = folder / "Demo mail.mbox", folder / "Demo contacts.csv"
    people = load_people()
    _write_mailbox(mailbox, load_messages(people, today))
    _write_spreadsheet(spreadsheet, people.values())
    return [mailbox, spreadsheet]


def _write_mailbox(path: Path, mails: list[DemoMessage]) -> None:
    with path.open("wb") as file:
        # Takeout lists the newest first.
        for mail in sorted(mails, key=lambda mail: mail.sent, reverse=True):
            stamp, year = mail.sent.ctime().rsplit(" ", 1)
            file.write(f"From {thread_number(mail)}@xxx {stamp} +0000 {year}\n".encode())
            BytesGenerator(file, mangle_from_=True).flatten(compose(mail))
            file.write(b"\n")


def _write_spreadsheet(path: Path, people: Iterable[DemoPerson]) -> None:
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
