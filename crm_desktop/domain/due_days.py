"""The day that a task's title names: "Send quote next Tuesday", "File VAT by 7 May"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache

from crm_desktop.domain.text import fold
from crm_desktop.domain.typed_dates import read_date
from crm_desktop.domain.values import BadValue

_NUMBER_WORDS = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_COUNTS = {"a": 1, "a couple of": 2} | {word: n for n, word in enumerate(_NUMBER_WORDS, 1)}
_SYNONYMS = {"tonight": "today", "eod": "today", "tmrw": "tomorrow", "eom": "end of month"}
_SYNONYMS |= {"eow": "end of week", "eoq": "end of quarter"}
_SHORT_DAYS = "tues?|thu(?:rs?)?|fri"
_ALSO_WORDS = "mon|wed|sat|sun"  # days only after a word such as "on"
_DEADLINES = "by", "before", "due", "until"
_LEADS = *_DEADLINES, "on", "this", "next"
# After these, the day is what the task is about.
_SUBJECTS = "last", "from", "since", "about", "re", "of", "black", "cyber", "good", "usa"
_FRIDAY = 4


def due_day_in(title: str, locale: str, today: date) -> date | None:
    """A deadline if there is one, else the last day named. Days that are past do not count."""
    found = [pair for pair in _days_in(fold(title[:300]), locale, today) if pair[1] >= today]
    deadlines = [day for lead, day in found if lead in _DEADLINES]
    return deadlines[-1] if deadlines else found[-1][1] if found else None


def _days_in(text: str, locale: str, today: date) -> Iterator[tuple[str, date]]:
    for match in _pattern(locale).finditer(text):
        lead = "".join(text[: match.start()].removesuffix("the ").split()[-1:]).rstrip(":")
        if lead not in _SUBJECTS and (lead in _LEADS or not match["doubtful"]):
            with suppress(BadValue):
                yield lead, _read(match, locale, today)


def _read(match: re.Match[str], locale: str, today: date) -> date:
    phrase, monday = _SYNONYMS.get(match[0], match[0]), today - timedelta(today.weekday())
    if weekday := match["weekday"] or match["after_next"]:
        coming = read_date(weekday, locale, today)
        if match["after_next"] or match["of_next_week"] or match["in_next_week"]:
            return monday + timedelta(7 + coming.weekday())
        return today if match["this"] and coming.weekday() == today.weekday() else coming
    if match["unit"]:
        phrase = f"in {_COUNTS.get(match['count'], match['count'])} {match['unit']}"
    elif phrase == "next week":
        return monday + timedelta(7)
    elif phrase == "day after tomorrow":
        return today + timedelta(2)
    elif phrase.startswith("end of") and phrase.endswith("week"):
        return max(today, monday + timedelta(_FRIDAY + 7 * ("next" in phrase)))
    return read_date(phrase, locale, today)


@cache
def _pattern(locale: str) -> re.Pattern[str]:
    days = f"{_names(locale, 'days', 'wide')}|{_SHORT_DAYS}"
    months = f"{_names(locale, 'months', 'wide')}|{_names('en', 'months', 'abbreviated')}|sept"
    number, year = r"\d{1,2}(?:st|nd|rd|th|\.)?", r"(?:,? \d{4})?"
    phrases = (
        rf"next (?P<after_next>{days}|{_ALSO_WORDS})",
        rf"(?:(?P<this>this )|(?P<in_next_week>next week,? (?:on )?))?(?P<weekday>{days})"
        r"(?P<of_next_week> next week)?",
        rf"(?:with)?in (?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s?",
        r"end of (?:the |this |next )?(?:week|month|quarter|year)|next (?:week|month)",
        rf"day after tomorrow|today|tomorrow|{'|'.join(_SYNONYMS)}",
        rf"{number} (?:of )?(?:{months}){year}|(?:{months}) {number}{year}|\d{{4}}-\d\d-\d\d",
        rf"(?P<doubtful>{_ALSO_WORDS}|\d{{1,2}}[./]\d{{1,2}}(?:[./]\d{{2,4}})?)",
    )
    # Not "Monday.com", "friday@acme.example", "Tuesday's call" or "by 2.5%".
    return re.compile(rf"(?<![\w@./-])(?:{'|'.join(phrases)})(?![\w@'’%]|[./-]\w)")


def _names(locale: str, what: str, width: str) -> str:
    from babel import Locale

    tables = (getattr(Locale.parse(each), what)["format"][width] for each in (locale, "en"))
    return "|".join(re.escape(fold(name)) for table in tables for name in table.values())
