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
from crm_desktop.importers.content_lines import ContentComponent, ContentProperty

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


class IcalZones:
    """Resolves the time zones of one file, since two files can define one name differently."""

    def __init__(self, definitions: list[ContentComponent], stated: str, fallback: tzinfo) -> None:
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
        return (
            _zone_by_name(name)
            or _zone_by_definition(self._definitions.get(name))
            or _zone_by_display_name(name)
        )


@cache
def _zone_keys() -> dict[str, str]:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    known = {key: key for key in sorted(available_timezones())}
    windows = {name: key for name, key in WINDOWS_TO_OLSON.items() if key in known}
    return {name.lower(): key for name, key in (known | windows).items()}


def _zone_by_name(name: str) -> tzinfo | None:
    """Finds a zone by IANA or Windows name, after a prefix like "/mozilla.org/20070129_1/"."""
    parts = name.lower().split("/")
    keys = (_zone_keys().get("/".join(parts[start:])) for start in range(len(parts)))
    key = next(filter(None, keys), None)
    return ZoneInfo(key) if key else None


def _zone_by_definition(zone: ContentComponent | None) -> tzinfo | None:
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


def _observance(child: ContentComponent) -> Iterator[str]:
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


def _zone_by_display_name(name: str) -> tzinfo | None:
    """Finds a zone, with its summer time, from a name like "(UTC+10:00) Canberra, Sydney"."""
    if not (stated := _OFFSET.search(name)):
        return next(_zones_of_places(name), None)
    offset = timedelta(hours=int(stated[2]), minutes=int(stated[3] or 0))
    offset = -offset if stated[1] == "-" else offset
    fitting = (zone for zone in _zones_of_places(name) if _standard_offset(zone) == offset)
    return next(fitting, None) or timezone(offset)


def _zones_of_places(name: str) -> Iterator[tzinfo]:
    for part in re.split(r"[(),:]", name.lower()):
        place = part.strip()
        if place in ("utc", "gmt"):
            continue
        if key := _zone_keys().get(f"{place.removesuffix(' time')} standard time"):
            yield ZoneInfo(key)
        city = f"/{place.replace(' ', '_')}"
        yield from (ZoneInfo(key) for known, key in _zone_keys().items() if known.endswith(city))


def _standard_offset(zone: tzinfo) -> timedelta:
    seasons = (datetime(2025, month, 1, tzinfo=zone) for month in (1, 7))
    return min(season.utcoffset() or timedelta() for season in seasons)


class IcalTime(NamedTuple):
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
        """An id for an occurrence that is the same on every device, whatever its zone."""
        if self.all_day:
            return f"{self.at:%Y%m%d}"
        return f"{self.at:%Y%m%dT%H%M%S}" if self.is_floating else f"{self.utc:%Y%m%dT%H%M%SZ}"

    def on(self, day: date) -> "IcalTime":
        return IcalTime(datetime.combine(day, self.at.timetz()), self.all_day, self.is_floating)

    def like(self, start: "IcalTime") -> "IcalTime":
        """Converts to the zone and form of a series' start, which its exceptions often lack."""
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
    """Refuses a far-off year: it is slow to convert between zones, and may overflow."""
    if at.year not in _YEARS:
        raise OverflowError
    return at


def read_time(component: ContentComponent, name: str, zones: IcalZones) -> IcalTime | None:
    found = component.first(name)
    return periods(found, zones)[0][0] if found else None


def periods(found: ContentProperty, zones: IcalZones) -> list[tuple[IcalTime, timedelta | None]]:
    """Each start in a list, with its length if it states one."""
    zone, value = found.parameter("TZID"), found.value
    if spilled := _SPILLED_ZONE.match(value):
        zone, value = f"{zone}:{spilled[1]}", value[spilled.end() :]
    return [_period(text, zone, zones) for text in value.strip(", ").split(",")]


def _period(text: str, zone: str, zones: IcalZones) -> tuple[IcalTime, timedelta | None]:
    first, _, last = text.partition("/")
    if not last or "T" not in first:
        return parse_ical_time(text, zone, zones), None
    start = parse_ical_time(first, zone, zones)
    if "P" in last:
        return start, parse_duration(last)
    return start, parse_ical_time(last, zone, zones).utc - start.utc


def parse_ical_time(text: str, zone: str, zones: IcalZones) -> IcalTime:
    text = text.strip().upper()
    try:
        if len(text) <= len("2027-01-31"):
            return IcalTime(start_of_all_day(date.fromisoformat(text.rstrip("Z"))), all_day=True)
        at = datetime.fromisoformat(text)
    except ValueError:
        raise BadValue(f"{quoted(text)} is not a date or time, such as 20270131T090000.") from None
    if at.tzinfo:
        return IcalTime(at)
    return IcalTime(at.replace(tzinfo=zones.of(zone) if zone else zones.default), False, not zone)


def parse_duration(text: str) -> timedelta:
    from icalendar import vDuration

    try:
        length: timedelta = vDuration.from_ical(text.strip().upper())  # type: ignore[no-untyped-call]
    except ValueError:
        raise BadValue(f"{quoted(text)} is not a duration, such as PT30M.") from None
    return length
