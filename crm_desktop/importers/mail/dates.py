"""Parses mail dates, and decides when a message was sent."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from typing import NamedTuple

from crm_desktop.domain.mail import UNDATED
from crm_desktop.domain.text import fold
from crm_desktop.importers.mail.mime import Headers

_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # anything before comes from a clock that was not set
# This code is no older, so a clock that shows an earlier time is behind.
_EARLIEST_NOW = datetime(2027, 1, 1, tzinfo=UTC)
_MOST_BEHIND = timedelta(days=5 * 366)
_LONGEST_DATE = 200

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH_NUMBERS = {name: f"{number:02}" for number, name in enumerate(_MONTHS, 1)}
_USUAL = re.compile(
    r"\s*(?:\w+, +)?(?P<day>\d\d?) (?P<month>\w{3}) (?P<year>\d{4}) (?P<time>\d\d:\d\d:\d\d)"
    r" (?P<zone>[-+]\d{4})"
)
_MBOX = re.compile(
    r"\w{3} (?P<month>\w{3}) +(?P<day>\d\d?) (?P<time>\d\d:\d\d:\d\d)(?: (?P<zone>[-+]\d{4}))?"
    r" (?P<year>\d{4})$"
)
_ZONE_HOURS = {"CET": 1, "MET": 1, "MEZ": 1, "BST": 1, "CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2}
_ZONE_HOURS |= {"EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AET": 10, "AEST": 10}
_ZONE_HOURS |= {"AEDT": 11, "NZST": 12, "NZDT": 13, "WEST": 1, "SAST": 2, "AST": -4, "ADT": -3}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "HST": -10}
_ENGLISH_FILLERS = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "GMT", "UTC"}
_LANGUAGES = "en de fr es pt it nl sv da nb pl tr ru"
_COMMENT = re.compile(r"\(.*")
# dateutil reads "GMT+2" as POSIX does, two hours behind. Mail programs mean ahead.
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC?) ?(?=[-+]\d)")
_DOTTED_TIME = re.compile(r"(?<=\d{4} )(\d\d?)\.(\d\d)\.(\d\d)\b")
_DOTTED_DATE = re.compile(r"(?<![\d.])\d\d?\.\d\d?\.\d\d")
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,")
_WORD = re.compile(r"(?<![^\W\d])[^\W\d]{2,}\.?")
_YEAR_UNKNOWN = datetime(1, 1, 1, tzinfo=UTC)


class SentTime(NamedTuple):
    sent_at: datetime
    others: tuple[datetime, ...]  # what another copy, or an earlier version, may be dated by
    is_guess: bool


def sent_time(headers: Headers, filed_at: str, *, is_own: bool = False) -> SentTime:
    """The time that the sender claims, but no later than the message's receipt.

    A time in the future is forged, or else this computer's clock is behind. It is accepted if the
    receiving server or the mailbox confirms it.
    """
    header = headers.get("date", "")
    usual = _parse_common(header)
    claimed = usual or parse_date(header)
    received = parse_date(headers.get("received", "").rpartition(";")[2])
    filed = parse_date(filed_at)
    stated = min(claimed, received) if claimed and received else claimed or received
    now = datetime.now(UTC)
    latest = max(now, _EARLIEST_NOW)
    if stated and stated > latest:
        is_confirmed = received or (filed > latest if filed else is_own)
        stated = stated if is_confirmed and stated <= latest + _MOST_BEHIND else None
    at = stated or filed or (now if claimed or received else UNDATED)
    if at > latest + _MOST_BEHIND:
        at = now
    others = {claimed, received, filed, None if usual else _parse_with_stdlib(header)} - {at}
    return SentTime(at, tuple(filter(None, others)), is_guess=not stated)


def utc_offset(header: str) -> int | None:
    """The sender's zone in minutes, from a Date header. "-0000" says that it is not known."""
    match = _USUAL.match(header)
    if match and match["zone"] != "-0000":
        zone = match["zone"]
        minutes = (int(zone[1:3]) * 60 + int(zone[3:])) * (-1 if zone[0] == "-" else 1)
        return minutes if abs(minutes) < 24 * 60 else None
    with suppress(ValueError, OverflowError, IndexError):
        offset = parsedate_to_datetime(header[:_LONGEST_DATE]).utcoffset()
        return None if offset is None else offset // timedelta(minutes=1)
    return None


def parse_date(text: str) -> datetime | None:
    """An instant in UTC, from a mail, mbox, ISO or Unix date. A missing zone means UTC."""
    if not text:
        return None
    if instant := _parse_common(text):
        return instant
    text = text.strip()[:_LONGEST_DATE]
    for read in (_parse_numeric, _parse_loosely):
        with suppress(ValueError, ArithmeticError, OSError, IndexError):
            return _in_utc(read(text))
    return _parse_with_stdlib(text)


def _parse_common(text: str) -> datetime | None:
    """Fast path for the two commonest forms, several times as fast as a library."""
    match = _USUAL.match(text) or _MBOX.match(text)
    if not match or match["month"] not in _MONTH_NUMBERS:
        return None
    day = f"{match['year']}-{_MONTH_NUMBERS[match['month']]}-{match['day'].zfill(2)}"
    try:
        return _in_utc(datetime.fromisoformat(f"{day}T{match['time']}{match['zone'] or 'Z'}"))
    except (ValueError, OverflowError):
        return None


def _parse_numeric(text: str) -> datetime:
    if text.isdigit():
        return datetime.fromtimestamp(int(text), UTC)
    return datetime.fromisoformat(text)


def _parse_loosely(text: str) -> datetime:
    from dateutil import parser

    text = _BEFORE_OFFSET.sub(" ", _COMMENT.sub("", _CJK_DATE.sub(r"\1-\2-\3 ", text)))
    text = _WORD.sub(_in_english, _WEEKDAY.sub("", _DOTTED_TIME.sub(r"\1:\2:\3", text)))
    instant: datetime = parser.parse(
        text,
        default=_YEAR_UNKNOWN,
        dayfirst=bool(_DOTTED_DATE.search(text)),
        tzinfos=lambda name, offset: offset or 3600 * _ZONE_HOURS.get(name, 0),
    )
    return instant


def _in_english(word: re.Match[str]) -> str:
    """Translates a month to English, keeps a zone, AM or PM, and drops any other word."""
    name = word[0].rstrip(".")
    if name.upper() in ("AM", "PM", *_ZONE_HOURS):
        return name.upper()
    if name in _MONTHS or name in _ENGLISH_FILLERS:  # which spares loading the other languages
        return name
    return _months().get(fold(name), " ")


@cache
def _months() -> dict[str, str]:
    from babel.dates import get_month_names

    return {
        fold(name).rstrip("."): _MONTHS[number - 1]
        for language in reversed(_LANGUAGES.split())
        for width in ("abbreviated", "wide")
        for number, full in get_month_names(width, locale=language).items()
        for name in (full[:3], full)
    } | {"mrz": "Mar"}


def _parse_with_stdlib(text: str) -> datetime | None:
    """Parses with email.utils, which ignores "PM" and most ways to write a zone."""
    try:
        return _in_utc(parsedate_to_datetime(text[:_LONGEST_DATE]))
    except (ValueError, OverflowError, IndexError):
        return None


def _in_utc(instant: datetime) -> datetime | None:
    instant = instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    return instant if instant >= _EARLIEST else None
