"""Parses a cell's date and time. Adds zones, machine formats and date order to `domain.dates`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from enum import StrEnum, auto
from functools import cache, lru_cache

from crm_desktop.domain.dates import YEARS, calendar_day, month_among, order_of, split_date
from crm_desktop.domain.text import fold
from crm_desktop.importers.tables.cells import not_a


class DateOrder(StrEnum):
    DMY = auto()
    MDY = auto()


_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_TIME = re.compile(
    r"(?:(?<=\d)t|\b)(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"|(?= ?[ap]m\b)) ?(?:(?P<half>[ap])\.? ?m\b\.?|uhr)?"
    rf" ?(?P<zone>{'|'.join(_ZONES)})? ?(?:(?P<sign>[-+])(?P<east>\d\d?):?(?P<past>\d\d)?\b)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_SERIAL = re.compile(r"[1-7]\d{4}(?:[.,]\d+)?")
_EPOCH = re.compile(r"1\d{9}(?:\d{3})?")
_COMPACT = re.compile(r"(?:19|20)\d{6}(?:T\d{6}Z?)?")
_NUMERIC = re.compile(r"(?:[^\W\d]+\W+)?(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?'?(?:\d\d){1,2}(?!\d)")


def parse_moment(text: str, order: DateOrder | None) -> date:
    """A date, or a datetime if the text has a time. `order` decides only an ambiguous date."""
    with suppress(ValueError, OverflowError, OSError):
        moment = _parse_machine_format(text) or _parse_written(fold(text[:80]), order)
        if moment.year in YEARS:
            return moment
    raise not_a(text, "a date")


def parse_date_text(text: str) -> date | None:
    """None for a bare number or a version, which only a header can make a date."""
    is_number = re.fullmatch(r"[\d.,]{1,7}|\d+|\d\.\d\d?\.\d\d", text)
    return None if is_number else parse_moment(text, None)


def parse_time(text: str) -> time:
    """A time of day with no date."""
    if clock := _TIME.fullmatch(fold(text)):
        with suppress(ValueError):
            return _time(clock)
    raise not_a(text, "a time of day")


def parse_day(text: str, order: DateOrder | None) -> date:
    moment = parse_moment(text, order)
    return moment.date() if isinstance(moment, datetime) else moment


def parse_instant(text: str, order: DateOrder | None, zone: tzinfo | None) -> datetime:
    """Without a zone from the text or its system, it is a time on this computer's clock."""
    moment = parse_moment(text, order)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    elif not moment.tzinfo:
        moment = moment.replace(tzinfo=zone)
    return moment.astimezone(UTC)


@lru_cache(maxsize=1 << 14)
def possible_orders(text: str) -> tuple[DateOrder, ...]:
    """The date orders that fit: one if the text proves it, both if it is ambiguous, else none."""
    numeric = _NUMERIC.match(text)
    if not numeric or int(numeric[1]) == int(numeric[2]):
        return ()
    day_or_month = zip(DateOrder, (numeric.group(1, 2), numeric.group(2, 1)), strict=True)
    return tuple(o for o, (d, m) in day_or_month if 0 < int(d) <= 31 and 0 < int(m) <= 12)


def _parse_machine_format(text: str) -> date | None:
    if _ISO.match(text) or _COMPACT.fullmatch(text):
        with suppress(ValueError):
            return (date if text.isdigit() else datetime).fromisoformat(text)
    if _SERIAL.fullmatch(text):  # Excel counts days
        seconds = round(float(text.replace(",", ".")) * 86400)
        return datetime.combine(date(1899, 12, 30), time()) + timedelta(seconds=seconds)
    if _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    return None


def _parse_written(text: str, order: DateOrder | None) -> date:
    clock = _TIME.search(text)
    if not clock:
        return _day(text, order)
    day = _day(f"{text[: clock.start()]} {text[clock.end() :]}", order)
    return datetime.combine(day, _time(clock))


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), tzinfo=_zone(clock))


def _zone(clock: re.Match[str]) -> tzinfo | None:
    if clock["sign"]:
        minutes = 60 * int(clock["east"]) + int(clock["past"] or 0)
        return _offset(-minutes if clock["sign"] == "-" else minutes)
    return _offset(60 * _ZONES[clock["zone"]]) if clock["zone"] else None


@cache
def _offset(minutes: int) -> tzinfo:
    return timezone(timedelta(minutes=minutes))


def _day(text: str, order: DateOrder | None) -> date:
    numbers, names = split_date(text)
    named = month_among(names)
    month = named if len(numbers) == 2 else None
    year = numbers[:1] if numbers and len(numbers[0]) == 4 else numbers[-1:]
    if len(numbers) + bool(month) != 3 or len(year[0]) == 1:  # "1.10.3" is a version
        raise ValueError(text)
    first, second = map(int, numbers[:2])
    is_month_first = second > 12 or (order is DateOrder.MDY and first <= 12)
    usual = "yMd" if first > 31 else "Mdy" if is_month_first else "dMy"
    return calendar_day(numbers, month, order_of(numbers, month, usual))
