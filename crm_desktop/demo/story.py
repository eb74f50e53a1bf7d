"""The demo's threads, turned into letters with senders, recipients and dates."""

import html
import tomllib
from calendar import FRIDAY
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from string import Formatter
from typing import Any
from zlib import crc32

from crm_desktop.system.paths import bundled

FOUNDER_ADDRESS = "nora@kelvara.example"


@dataclass(frozen=True)
class Style:
    text: str
    html: bool = False
    outlook: bool = False


@dataclass(frozen=True)
class Person:
    name: str
    address: str
    style: Style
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


def read_data(name: str) -> dict[str, Any]:
    path = bundled("resources") / "demo" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def load_cast() -> dict[str, Person]:
    styles = {key: Style(**entry) for key, entry in read_data("signatures").items()}
    entries = read_data("cast")
    cast = {}
    for key, entry in entries.items():
        if original := entry.pop("like", None):
            entry = entries[original] | {"csv_title": None} | entry
        cast[key] = Person(**entry | {"style": styles[entry["style"]]})
    return cast


@dataclass(frozen=True)
class Letter:
    subject: str
    label: str
    sender: Person
    to: Person
    cc: tuple[Person, ...]
    sent: datetime
    text: str
    parent: "Letter | None"

    @property
    def ancestors(self) -> tuple["Letter", ...]:
        """The earlier letters of the thread, oldest first."""
        return (*self.parent.ancestors, self.parent) if self.parent else ()


def load_letters(cast: dict[str, Person], today: date) -> list[Letter]:
    threads = read_data("threads")["thread"]
    return [letter for thread in threads for letter in _letters(thread, cast, today)]


def _letters(thread: dict[str, Any], cast: dict[str, Person], today: date) -> Iterator[Letter]:
    founder = next(person for person in cast.values() if person.is_founder)
    others = [cast[key] for key in thread["with"]]
    last_writer = others[0]
    parent = None
    for mail in thread["mail"]:
        sender = cast[mail["by"]]
        if sender is founder:
            to = cast[mail["to"]] if "to" in mail else last_writer
        else:
            to, last_writer = founder, sender
        parent = Letter(
            subject=f"Re: {thread['subject']}" if parent else thread["subject"],
            label=thread.get("label", ""),
            sender=sender,
            to=to,
            cc=tuple(person for person in others if person not in (sender, to)),
            sent=_sent(today, mail["ago"], mail["text"], parent),
            text=mail["text"],
            parent=parent,
        )
        yield parent


def _sent(today: date, days_ago: int, text: str, parent: Letter | None) -> datetime:
    """A time in working hours that looks arbitrary, and is the same on every run."""
    if days_ago == 0:
        # As early as can be, so that it is already past when the demo opens.
        return datetime.combine(today, time(0, 4), UTC)
    day = today - timedelta(days_ago)
    day -= timedelta(max(0, day.weekday() - FRIDAY))
    jitter = crc32(text.encode())
    sent = datetime.combine(day, time(8), UTC) + timedelta(seconds=jitter % (8 * 3600))
    return max(sent, parent.sent + timedelta(minutes=10 + jitter % 50)) if parent else sent
