"""Writes an API's events as iCalendar, so that they are read by the same rules as a file."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from crm_desktop.accounts.calendars.fetcher import parse_entry
from crm_desktop.domain.incoming import Incoming

_BREAK = re.compile(r"\r\n|[\r\n]")


def read_events(events: Iterable[Iterable[str]]) -> list[Incoming]:
    """Each event is given as its lines."""
    lines = [line for event in events for line in ("BEGIN:VEVENT", *event, "END:VEVENT")]
    calendar = ("BEGIN:VCALENDAR", *(_BREAK.sub(" ", line) for line in lines), "END:VCALENDAR", "")
    return parse_entry("\r\n".join(calendar).encode(errors="replace"))


def text(name: str, value: object) -> str:
    escaped = re.sub(r"[\\;,]", r"\\\g<0>", str(value or ""))
    return f"{name}:" + _BREAK.sub(r"\\n", escaped)


def moment(name: str, at: date) -> str:
    if not isinstance(at, datetime):
        return f"{name};VALUE=DATE:{at:%Y%m%d}"
    if isinstance(at.tzinfo, ZoneInfo):  # A series keeps its hour when the clocks change.
        return f"{name};TZID={at.tzinfo.key}:{at:%Y%m%dT%H%M%S}"
    return f"{name}:{at.astimezone(UTC):%Y%m%dT%H%M%SZ}"


def person(
    role: str, address: str | None, name: str | None, answer: str = "", *, is_room: bool = False
) -> str:
    quotable = (name or "").replace("^", "^^").replace('"', "^'")
    kind = "RESOURCE" if is_room else "INDIVIDUAL"
    return f'{role};CN="{quotable}";CUTYPE={kind};PARTSTAT={answer.upper()}:mailto:{address or ""}'
