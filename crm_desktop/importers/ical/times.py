"""Dates and times as a calendar writes them: UTC, zoned, floating or a whole day."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from io import StringIO
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from crm_desktop.domain.activities import start_of_all_day
from crm_desktop.domain.values import BadValue, quoted
from crm_desktop.importers.content_lines import Component, Property

_OBSERVANCE = ("DTSTART", "TZOFFSETFROM", "TZOFFSETTO", "RRULE", "RDATE")
_MOST_OBSERVANCES = 500
_TOO_LONG = re.compile(r"(?:^|[,;])[^,;]{60}")  # dateutil takes minutes over one endless date
_OFFSET = re.compile(r"(?:UTC|GMT) ?([+-])([01]?\d)[:.]?([0-5]\d)?", re.IGNORECASE)
# Clocks change on one day a year. Any other rule could take hours to follow.
_YEARLY_PART = re.compile(
    r"FREQ=YEARLY|(?:INTERVAL|UNTIL|COUNT|WKST|BYMONTH|BYDAY|BYHOUR|BYMINUTE)=[\w+-]+"
    r"|BY(?:MONTH|YEAR)DAY=[\d,-]{1,40}"
)

# An unquoted TZID such as (UTC-05:00) Eastern spills over its colon into the value.
_SPILLED_ZONE = re.compile(r"(\d\d\).*):(?=\d{8})")
_YEARS = range(1600, 3000)  # Apple dates a birthday of unknown year 1604


class Zones:
    """Those of one file, since two files can define one name differently."""

    def __init__(self, definitions: list[Component], stated: str, fallback: tzinfo) -> None:
        self._definitions = {zone.text("TZID"): zone for zone in definitions}
        self.find = cache(self._find)
        self.unknown: set[str] = set()
        self.default = (self.find(stated) if stated else None) or fallback

    def of(self, name: str) -> tzinfo:
        if (zone := self.find(name)) is None:
            self.unknown.add(name)
        return zone or self.default

    def _find(self, name: str) -> tzinfo | None:
        name = name.strip()[:200]
        return _named(name) or _defined(self._definitions.get(name)) or _displayed(name)


@cache
def _keys() -> dict[str, str]:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    known = {key: key for key in sorted(available_timezones())}
    windows = {name: key for name, key in WINDOWS_TO_OLSON.items() if key in known}
    return {name.lower(): key for name, key in (known | windows).items()}


def _named(name: str) -> tzinfo | None:
    """By its IANA or Windows name, after any prefix such as "/mozilla.org/20070129_1/"."""
    parts = name.lower().split("/")
    keys = (_keys().get("/".join(parts[start:])) for start in range(len(parts)))
    key = next(filter(None, keys), None)
    return ZoneInfo(key) if key else None


def _defined(zone: Component | None) -> tzinfo | None:
    from dateutil.tz import tzical

    if zone is None or len(zone.children) > _MOST_OBSERVANCES:
        return None
    with suppress(ValueError, TypeError, IndexError, OverflowError):
        lines = [line for child in zone.children for line in _observance(child)]
        text = "\n".join(["BEGIN:VTIMEZONE", "TZID:zone", *lines, "END:VTIMEZONE"])
        found: tzinfo = tzical(StringIO(text)).get()
        datetime(2000, 1, 1, tzinfo=found).utcoffset()  # some faults show only in use
        return found
    return None


def _observance(child: Component) -> Iterator[str]:
    yield f"BEGIN:{child.name}"
    for name in _OBSERVANCE:
        for found in child.all(name):
            value = found.text.upper().rstrip(";")
            if _TOO_LONG.search(value) or (name == "RRULE" and not _is_yearly(value)):
                raise ValueError(value)
            yield f"{name}:{value.replace('Z', '')}"
    yield f"END:{child.name}"


def _is_yearly(rule: str) -> bool:
    return all(map(_YEARLY_PART.fullmatch, rule.split(";")))


def _displayed(name: str) -> tzinfo | None:
    """From a name such as "(UTC+10:00) Canberra, Melbourne, Sydney", with its summer time."""
    if not (stated := _OFFSET.search(name)):
        return next(_places(name), None)
    offset = timedelta(hours=int(stated[2]), minutes=int(stated[3] or 0))
    offset = -offset if stated[1] == "-" else offset
    fitting = (zone for zone in _places(name) if _standard_offset(zone) == offset)
    return next(fitting, None) or timezone(offset)


def _places(name: str) -> Iterator[tzinfo]:
    for part in re.split(r"[(),:]", name.lower()):
        place = part.strip()
        if place in ("utc", "gmt"):
            continue
        if key := _keys().get(f"{place.removesuffix(' time')} standard time"):
            yield ZoneInfo(key)
        city = f"/{place.replace(' ', '_')}"
        yield from (ZoneInfo(key) for known, key in _keys().items() if known.endswith(city))


def _standard_offset(zone: tzinfo) -> timedelta:
    seasons = (datetime(2025, month, 1, tzinfo=zone) for month in (1, 7))
    return min(season.utcoffset() or timedelta() for season in seasons)


class Moment(NamedTuple):
    at: datetime  # in its own zone; a whole day starts at midnight UTC
    all_day: bool = False
    is_floating: bool = False

    @property
    def utc(self) -> datetime:
        return in_range(self.at).astimezone(UTC)

    @property
    def wall(self) -> datetime:
        return self.at.replace(tzinfo=None)

    @property
    def stamp(self) -> str:
        """Names an occurrence alike on every device, whatever its zone."""
        if self.all_day:
            return f"{self.at:%Y%m%d}"
        return f"{self.at:%Y%m%dT%H%M%S}" if self.is_floating else f"{self.utc:%Y%m%dT%H%M%SZ}"

    def on(self, day: date) -> "Moment":
        return Moment(datetime.combine(day, self.at.timetz()), self.all_day, self.is_floating)

    def like(self, start: "Moment") -> "Moment":
        """In the form of a series' start, which its exceptions often fail to follow."""
        if start.all_day:
            # Exchange gives the local midnight, sometimes in UTC.
            is_shifted = self.at.tzinfo is UTC and self.at.hour > 12
            return start.on(self.at.date() + timedelta(days=is_shifted))
        if self.all_day:
            return start.on(self.at.date())
        if self.is_floating:
            return start._replace(at=self.at.replace(tzinfo=start.at.tzinfo))
        return start._replace(at=self.at.astimezone(start.at.tzinfo))


def in_range(at: datetime) -> datetime:
    """Further off, a time is slow to place in its zone, and at the ends no zone can show it."""
    if at.year not in _YEARS:
        raise OverflowError
    return at


def moment(component: Component, name: str, zones: Zones) -> Moment | None:
    found = component.first(name)
    return periods(found, zones)[0][0] if found else None


def periods(found: Property, zones: Zones) -> list[tuple[Moment, timedelta | None]]:
    """Each start in a list, with its length if it states one."""
    zone, value = found.parameter("TZID"), found.value
    if spilled := _SPILLED_ZONE.match(value):
        zone, value = f"{zone}:{spilled[1]}", value[spilled.end() :]
    return [_period(text, zone, zones) for text in value.strip(", ").split(",")]


def _period(text: str, zone: str, zones: Zones) -> tuple[Moment, timedelta | None]:
    first, _, last = text.partition("/")
    if not last or "T" not in first:
        return parse_moment(text, zone, zones), None
    start = parse_moment(first, zone, zones)
    if "P" in last:
        return start, parse_duration(last)
    return start, parse_moment(last, zone, zones).utc - start.utc


def parse_moment(text: str, zone: str, zones: Zones) -> Moment:
    text = text.strip().upper()
    try:
        if len(text) <= len("2027-01-31"):
            return Moment(start_of_all_day(date.fromisoformat(text.rstrip("Z"))), all_day=True)
        at = datetime.fromisoformat(text)
    except ValueError:
        raise BadValue(f"{quoted(text)} is not a date or time, such as 20270131T090000.") from None
    if at.tzinfo:
        return Moment(at)
    return Moment(at.replace(tzinfo=zones.of(zone) if zone else zones.default), False, not zone)


def parse_duration(text: str) -> timedelta:
    from icalendar import vDuration

    try:
        length: timedelta = vDuration.from_ical(text.strip().upper())  # type: ignore[no-untyped-call]
    except ValueError:
        raise BadValue(f"{quoted(text)} is not a duration, such as PT30M.") from None
    return length
