"""Writes a seeded, realistic founder's mailbox, as Google Takeout would export it.

python -m benchmarks.mailbox /tmp/mail.mbox --messages 100000 --people 10000
"""

import argparse
import base64
import binascii
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, formataddr
from itertools import accumulate
from pathlib import Path

from tests.support.generators.people import Person, Prose, invent_people

FOUNDER = "founder@startup.example"

_OWNER = Person("Sam Rivera", FOUNDER, "Founder & CEO", "Startup", "+1 415 555 0100")
_START = datetime(2022, 1, 3, tzinfo=UTC)
_SPAN = timedelta(days=3 * 365)
_BULK_SHARE = 0.10
_HTML_ONLY_SHARE = 0.15
_PLAIN_ONLY_SHARE = 0.10
_ATTACHMENT_SHARE = 0.05
_QUOTED_LINES = 40


@dataclass
class _Message:
    number: int
    at: datetime
    sender: Person
    to: Person
    subject: str
    text: str
    cc: list[Person] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    attribution: str = ""
    history: str = ""  # the message that this one answers
    bulk: bool = False

    @property
    def id(self) -> str:
        return f"<{self.number:012x}@{self.sender.domain}>"

    @property
    def plain(self) -> str:
        if not self.history:
            return self.text
        quoted = self.history.replace("\n", "\n> ")
        return f"{self.text}\n\n{self.attribution}\n> {quoted}"

    @property
    def html(self) -> str:
        html = f'<div dir="ltr">{_divs(self.text)}</div>'
        if self.history:
            html += (
                f'<br><div class="gmail_quote"><div class="gmail_attr">{_divs(self.attribution)}'
                '</div><blockquote class="gmail_quote" style="margin:0 0 0 .8ex;border-left:1px '
                f'solid #ccc;padding-left:1ex">{_divs(self.history)}</blockquote></div>'
            )
        return html


def write_mailbox(
    path: Path, *, messages: int, people: int, seed: int, maildir: bool = False
) -> None:
    """With two messages or more a person, the founder writes to everyone and everyone replies."""
    rng = random.Random(seed)
    mail = _Correspondence(rng, messages, people).messages()
    rendered = ((message, _render(message, rng)) for message in mail)
    (_write_maildir if maildir else _write_mbox)(path, rendered)


class _Correspondence:
    def __init__(self, rng: random.Random, messages: int, people: int) -> None:
        self._rng = rng
        self._total = messages
        self._written = 0
        self._prose = Prose(rng)
        self._people = invent_people(rng, people)
        self._popularity = list(accumulate(1 / rank for rank in range(1, people + 1)))
        self._bulk_chance = _BULK_SHARE * messages / max(1, messages - 2 * people)

    def messages(self) -> Iterator[_Message]:
        unmet = self._people[::-1]
        while left := self._total - self._written:
            spare = left - 2 * len(unmet)  # beyond the exchange that each stranger is still owed
            if unmet and (spare <= 0 or self._rng.random() < 3 * len(unmet) / left):
                yield from self._thread(unmet.pop(), min(left, 2), founder_starts=True)
                continue
            length = min(spare, 1 + int(self._rng.expovariate(0.4)))
            if self._rng.random() < self._bulk_chance:
                yield from (self._newsletter() for _ in range(length))
            else:
                yield from self._thread(self._someone(), length, self._rng.random() < 0.4)

    def _someone(self) -> Person:
        return self._rng.choices(self._people, cum_weights=self._popularity)[0]

    def _thread(self, person: Person, length: int, founder_starts: bool) -> Iterator[_Message]:
        sender, to = (_OWNER, person) if founder_starts else (person, _OWNER)
        cc = [self._someone() for _ in range(self._rng.choice((0, 0, 0, 0, 1, 2)))]
        subject, previous = self._prose.subject(), None
        for _ in range(length):
            text = f"Hi {to.first_name},\n\n{self._prose.paragraphs(1, 3)}\n\n{sender.signature}"
            message = self._next(sender, to, f"Re: {subject}" if previous else subject, text)
            message.cc = cc
            if previous:
                _answer(message, previous)
            yield message
            sender, to, previous = to, sender, message

    def _newsletter(self) -> _Message:
        issuer = Person("The Weekly", f"news@weekly{self._rng.randrange(40)}.example", "", "", "")
        message = self._next(issuer, _OWNER, self._prose.subject(), self._prose.paragraphs(8, 20))
        message.bulk = True
        return message

    def _next(self, sender: Person, to: Person, subject: str, text: str) -> _Message:
        self._written += 1
        at = (_START + _SPAN * (self._written / self._total)).replace(microsecond=0)
        return _Message(self._written, at, sender, to, subject, text)


def _answer(message: _Message, previous: _Message) -> None:
    author = previous.sender
    message.references = [*previous.references, previous.id]
    message.history = "\n".join(previous.plain.split("\n")[:_QUOTED_LINES])
    message.attribution = (
        f"On {previous.at:%a, %b %d, %Y at %H:%M} {author.name} <{author.address}> wrote:"
    )


def _render(message: _Message, rng: random.Random) -> bytes:
    head = "\n".join([*_delivery_headers(message, rng), *_author_headers(message), ""])
    return (head.encode() + _body(message, rng)).replace(b"\n", b"\r\n")


def _delivery_headers(message: _Message, rng: random.Random) -> Iterator[str]:
    yield f"X-GM-THRID: {1_800_000_000_000_000_000 + message.number - len(message.references)}"
    if message.sender is _OWNER:
        yield "X-Gmail-Labels: Sent"
        return
    domain, received = message.sender.domain, format_datetime(message.at + timedelta(seconds=2))
    seal = base64.encodebytes(rng.randbytes(256)).decode().strip().replace("\n", "\n        ")
    yield f"X-Gmail-Labels: Inbox,Opened,Category {'Promotions' if message.bulk else 'Personal'}"
    yield f"Delivered-To: {FOUNDER}"
    yield f"Received: by mx.startup.example with SMTP id {message.number:x};\n        {received}"
    yield f"Return-Path: <{message.sender.address}>"
    yield f"Received: from mail.{domain} by mx.startup.example with ESMTPS;\n        {received}"
    yield (
        f"Authentication-Results: mx.startup.example;\n       dkim=pass header.i=@{domain};\n"
        f"       spf=pass smtp.mailfrom={domain};\n       dmarc=pass header.from={domain}"
    )
    yield f"DKIM-Signature: v=1; a=rsa-sha256; d={domain}; s=mail;\n        b={seal}"


def _author_headers(message: _Message) -> Iterator[str]:
    subject = message.subject
    if not subject.isascii():
        subject = f"=?UTF-8?B?{base64.b64encode(subject.encode()).decode()}?="
    yield "MIME-Version: 1.0"
    yield f"Date: {format_datetime(message.at)}"
    yield f"Message-ID: {message.id}"
    yield f"Subject: {subject}"
    yield f"From: {_mailboxes([message.sender])}"
    yield f"To: {_mailboxes([message.to])}"
    if message.cc:
        yield f"Cc: {_mailboxes(message.cc)}"
    if message.references:
        yield f"In-Reply-To: {message.references[-1]}"
        yield "References: " + "\n ".join(message.references)
    if message.bulk:
        yield f"List-Unsubscribe: <https://{message.sender.domain}/unsubscribe>"


def _mailboxes(people: list[Person]) -> str:
    return ", ".join(formataddr((person.name, person.address)) for person in people)


def _body(message: _Message, rng: random.Random) -> bytes:
    form = rng.random()
    if form < _HTML_ONLY_SHARE:
        body = _text_part("html", message.html)
    elif form < _HTML_ONLY_SHARE + _PLAIN_ONLY_SHARE:
        body = _text_part("plain", message.plain)
    else:
        versions = _text_part("plain", message.plain), _text_part("html", message.html)
        body = _multipart("alternative", message.number, *versions)
    if rng.random() < _ATTACHMENT_SHARE:
        return _multipart("mixed", message.number, body, _attachment(rng))
    return body


def _text_part(subtype: str, text: str) -> bytes:
    head = f'Content-Type: text/{subtype}; charset="UTF-8"\n'
    head += "Content-Transfer-Encoding: quoted-printable\n\n"
    return head.encode() + binascii.b2a_qp(text.encode()) + b"\n"


def _attachment(rng: random.Random) -> bytes:
    head = "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n"
    head += f'Content-Disposition: attachment; filename="deck-{rng.randrange(100)}.pdf"\n\n'
    return head.encode() + base64.encodebytes(rng.randbytes(rng.randrange(5_000, 60_000)))


def _multipart(subtype: str, number: int, *parts: bytes) -> bytes:
    boundary = f"{number:016x}{subtype}".encode()
    head = b'Content-Type: multipart/%s; boundary="%s"\n\n' % (subtype.encode(), boundary)
    return head + b"".join(b"--%s\n%s" % (boundary, p) for p in parts) + b"--%s--\n" % boundary


def _divs(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return "".join(f"<div>{line or '<br>'}</div>" for line in text.split("\n"))


def _write_mbox(path: Path, mail: Iterator[tuple[_Message, bytes]]) -> None:
    with path.open("wb") as file:
        for message, data in mail:
            file.write(f"From {message.number}@xxx {message.at:%a %b %d %X +0000 %Y}\r\n".encode())
            file.write(data.replace(b"\nFrom ", b"\n>From ") + b"\r\n")


def _write_maildir(path: Path, mail: Iterator[tuple[_Message, bytes]]) -> None:
    for folder in ("cur", "new", "tmp"):
        (path / folder).mkdir(parents=True, exist_ok=True)
    for message, data in mail:
        (path / "new" / f"{message.at.timestamp():.0f}.M{message.number}.bench").write_bytes(data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--people", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--maildir", action="store_true")
    write_mailbox(**vars(parser.parse_args()))
