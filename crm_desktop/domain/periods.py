"""Past stretches of days as people type them: "last quarter", "March 2026", "2026-03-01"."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from crm_desktop.domain.values import BadValue, quoted

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_UNIT = "week|month|quarter|year"
_CALENDAR = re.compile(rf"(this|last) ({_UNIT})")
_ROLLING = re.compile(rf"(?:last|past) (?:(\d{{1,3}}) )?(day|{_UNIT})s?")
_NAMED = re.compile(rf"(?:q([1-4])|({_MONTH}))(?: (\d{{4}}))?")
_NUMERIC = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
_RELATIVE = rf"yesterday|(?:this|last|past) (?:{_UNIT})|(?:last|past) \d{{1,3}} (?:day|{_UNIT})s"
_WITH_YEAR = rf"(?:(?:{_MONTH}|q[1-4]) )?(?:19|20)\d\d"

# Only what can hardly be a topic: "the conference in March" is about March, not from it.
PERIOD_IN_TEXT = re.compile(
    rf"(?<!\S)(?:(?P<since>since) (?P<start>{_RELATIVE}|{_WITH_YEAR}|{_MONTH})"
    rf"|(?:(?:in|during|from|over) (?:the )?)?(?P<relative>{_RELATIVE})"
    rf"|(?:in|during) (?P<dated>{_WITH_YEAR}))[?.,!]?(?!\S)",
    re.IGNORECASE,
)


class DayRange(NamedTuple):
    start: date
    end: date  # the first day after it


def read_period(text: str, today: date) -> DayRange:
    """A month or quarter without a year is the latest one that has begun."""
    phrase = " ".join(text.lower().split())
    try:
        if period := _relative(phrase, today) or _absolute(phrase, today):
            return period
    except (ValueError, OverflowError):
        pass
    raise BadValue(f'{quoted(text)} is not a date. Try {today}, {today.year} or "last quarter".')


def _relative(phrase: str, today: date) -> DayRange | None:
    if phrase in ("today", "yesterday"):
        return _span(_shifted(today, -(phrase == "yesterday"), "day"), "day")
    if calendar := _CALENDAR.fullmatch(phrase):
        which, unit = calendar.groups()
        return _span(_shifted(_start_of(today, unit), -(which == "last"), unit), unit)
    if rolling := _ROLLING.fullmatch(phrase):
        return DayRange(_shifted(today, -int(rolling[1] or 1), rolling[2]), today + timedelta(1))
    return None


def _absolute(phrase: str, today: date) -> DayRange | None:
    if named := _NAMED.fullmatch(phrase):
        quarter, name, year = named.groups()
        month = 3 * int(quarter) - 2 if quarter else _MONTHS.index(name[:3]) + 1
        start = date(int(year or today.year - (month > today.month)), month, 1)
        return _span(start, "quarter" if quarter else "month")
    if (numeric := _NUMERIC.fullmatch(phrase)) is None:
        return None
    start = date(*(int(part or 1) for part in numeric.groups()))
    return _span(start, "day" if numeric[3] else "month" if numeric[2] else "year")


def _span(start: date, unit: str) -> DayRange:
    return DayRange(start, _shifted(start, 1, unit))


def _start_of(day: date, unit: str) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return date(day.year, day.month - (day.month - 1) % _MONTHS_IN[unit], 1)


def _shifted(day: date, count: int, unit: str) -> date:
    from dateutil.relativedelta import relativedelta

    step = {"months": count * _MONTHS_IN[unit]} if unit in _MONTHS_IN else {f"{unit}s": count}
    shifted: date = day + relativedelta(**step)
    if not 1900 <= shifted.year <= 2999:
        raise ValueError(shifted)
    return shifted
