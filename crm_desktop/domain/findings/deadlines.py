"""The day by which a promise is due, from its English words and the day it was written.

Unlike a task's title, a promise often names days that are not its deadline: "I'm away on Monday
but will send the notes from Friday's call by the 12th".
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from crm_desktop.domain.findings.messages import plain_line

_WEEKDAYS = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_NUMBERS = "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"
_COUNTS = {"a": 1, "an": 1, "the": 1} | {word: n for n, word in enumerate(_NUMBERS, 1)}
_FRIDAY = 4
_FURTHEST = timedelta(days=300)  # a day without a year that is further off lies in the past

_WEEKDAY = (
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues?|weds?|thu(?:rs?)?|fri|mon"
    r"|(?:(?<=on )|(?<=by ))(?:sat|sun)"
)
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?:19|20)\d\d"
_TH = "(?:st|nd|rd|th)"
_CLOCK = r"(?:noon|midday|midnight|lunch(?:time)?|\d{1,2}(?::\d\d)? ?[ap]\.?m|\d{1,2}:\d\d)"
_DATES = (
    r"(?P<iso>\d{4}-\d\d-\d\d)",
    rf"(?P<month>{_MONTH})\.? (?:the )?(?P<day>\d\d?){_TH}?(?:,? (?P<year>{_YEAR}))?",
    rf"(?P<day2>\d\d?)(?:{_TH}|\.)? (?:of )?(?P<month2>{_MONTH})(?:,? (?P<year2>{_YEAR}))?",
    r"(?:(?<=by )|(?<=on )|(?<=til )|(?<=fore )|(?<=than )|(?<=day )|(?<=day, ))"
    r"(?P<numeric>\d\d?/\d\d?|\d\d?\.\d\d)(?:[./](?:20)?\d\d)?(?! ?[ap]\.?m)",
    rf"the (?P<nth>\d\d?){_TH}"
    r"(?= ?(?:$|[^\w\s]|(?:at|by|or|and|so|with|when|to|in|for|as|about)\b))",
)
_RELATIVE = (
    r"(?P<overmorrow>day after tomorrow)",
    r"(?P<tomorrow>tomm?orr?ow|tmrw?|tmw|tomoz|in the morning|overnight(?!\s\w))",
    r"(?P<today>today|tonight|tonite|this (?:morning|afternoon|evening|pm))",
    rf"(?:(?P<which>this coming|this|next week,?(?: on| by)?|next) )?(?P<weekday>{_WEEKDAY})"
    r"(?P<of_next>,? (?:of )?next week)?",
    r"(?:end of|close of) (?:the |this |(?P<next_end>next) )?"
    rf"(?P<end>(?:work )?week|month|quarter|year|{_MONTH})|eo(?P<short_end>[wmqy])"
    r"|(?P<named_end>week|month|quarter|year)(?:'s)?[ -]end",
    rf"(?:with)?in (?:the next )?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) "
    r"(?P<working>business |working )?(?P<unit>min(?:ute)?|hour|hr|day|week|month)s?",
    # These mean today unless a day is named too.
    rf"(?P<hour>eod|cob|eob|(?:end|close) of (?:the )?(?:business|day|play)|(?:by|before) {_CLOCK}"
    r"|after lunch)",
)
_TIME = re.compile(rf"(?<![\w@/.-])(?:{'|'.join(_DATES + _RELATIVE)})(?![\w@%]|'s|[./-]\w)")
_PERIOD = re.compile(r"\b(?:(?:this|next) (?:week|month)|weekend|shortly|soon|asap)\b")
_PROMISE = re.compile(r"'ll\b|\b(?:will|shall|ill|let me|going to|gonna)\b")
_DEADLINE = re.compile(r"\b(?:by|before|than|until|till|latest(?: on)?|due)(?: the| on)? $")
# After these, a day is what the promise is about.
_SUBJECT = re.compile(
    r"\b(?:last|from|since|about|regarding|for|of|after|every|our|your|discussed|dated|effective"
    r"|(?:per|from) (?:our|the) \w+) $"
)
_NEW_CLAUSE = re.compile(r"\b(?:so|because|since|as|which|when|once|and (?:we|you) can)\b")
_BACK_REFERENCE = re.compile(
    r"\b(?:then|that (?:same )?(?:day|morning|afternoon|evening)|after(?:wards?)?)(?: ?\W|$)"
)
_LEADING = re.compile(r"\W*(?:\w+\W+){0,3}")


def names_a_time(text: str) -> bool:
    text = text.lower()
    return bool(_TIME.search(text) or _PERIOD.search(text))


def due_day(quote: str, written_on: date) -> date | None:
    """None unless the promise names one day: "next week" and "soon" name none."""
    text = plain_line(quote).lower()
    promises = [match.start() for match in _PROMISE.finditer(text) if not _is_about_being(match)]
    start = promises[0] if promises else 0
    named = list(_named_days(text, written_on))
    within = [
        (match, day)
        for match, day in named
        if match.start() >= start
        and (_is_deadline(match) or not _NEW_CLAUSE.search(text, start, match.start()))
    ]
    earlier = [
        (match, day)
        for match, day in named
        if match.start() < start and _carries_over(text, match, start)
    ]
    candidates = within or earlier[-1:]
    candidates = [pair for pair in candidates if not pair[0]["hour"]] or candidates
    if not candidates:
        return None
    match, day = next((pair for pair in candidates if _is_deadline(pair[0])), candidates[0])
    # In "Thursday the 15th" the date decides, and in "today or tomorrow" the later day.
    for other, other_day in candidates:
        between = text[match.end() : other.start()].strip(" ,(")
        is_date_of = match["weekday"] and between in ("", "the") and not other["weekday"]
        if other.start() >= match.end() and (is_date_of or between in ("or", "or early")):
            match, day = other, other_day
    return day


def _is_about_being(promise: re.Match[str]) -> bool:
    return promise.string.startswith(
        (" be out", " be away", " be back", " be in ", " be off", " be on ", " be travel"),
        promise.end(),
    )


def _is_deadline(match: re.Match[str]) -> bool:
    return bool(_DEADLINE.search(match.string, 0, match.start()))


def _carries_over(text: str, match: re.Match[str], promise: int) -> bool:
    """Whether a day named before the promise is its day: "On Monday I will", "and will then"."""
    is_leading = _LEADING.fullmatch(text, 0, match.start()) and promise - match.end() < 14
    is_fronted = is_leading and not re.search(r"\b(?:but|so|and)\b", text[match.end() : promise])
    return bool(is_fronted or _BACK_REFERENCE.search(text, promise))


def _named_days(text: str, today: date) -> Iterator[tuple[re.Match[str], date]]:
    for match in _TIME.finditer(text):
        lead = text[: match.start()]
        if not _SUBJECT.search(lead) or lead.endswith(("end of ", "business of ")):
            with suppress(ValueError, OverflowError):  # such as 31 June
                day = _date(match, today) or _relative(match, today)
                if day and day >= today:
                    yield match, day


def _date(match: re.Match[str], today: date) -> date | None:
    if match["iso"]:
        return date.fromisoformat(match["iso"])
    if name := match["month"] or match["month2"]:
        month, day = _MONTHS.index(name[:3]) + 1, int(match["day"] or match["day2"])
        year = match["year"] or match["year2"]
        return date(int(year), month, day) if year else _nearest([(month, day)], today)
    if match["numeric"]:
        first, second = map(int, re.split("[./]", match["numeric"]))
        return _nearest([(first, second), (second, first)], today)
    if match["nth"]:
        day = int(match["nth"])
        return _nearest([(today.month, day), (today.month % 12 + 1, day)], today)
    return None


def _nearest(readings: list[tuple[int, int]], today: date) -> date | None:
    """The first of these months and days to come. The sender's order of the two is unknown."""
    days = []
    for month, day in readings:
        with suppress(ValueError):
            days.append(date(today.year + ((month, day) < (today.month, today.day)), month, day))
    return min((day for day in days if day - today <= _FURTHEST), default=None)


def _relative(match: re.Match[str], today: date) -> date | None:
    if match["overmorrow"] or match["tomorrow"]:
        return today + timedelta(1 if match["tomorrow"] else 2)
    if match["today"] or match["hour"]:
        return today
    if match["weekday"]:
        return _weekday(match, today)
    if period := match["end"] or match["named_end"] or match["short_end"]:
        return _end_of(period, today, is_next=bool(match["next_end"]))
    return _after(match, today) if match["unit"] else None


def _weekday(match: re.Match[str], today: date) -> date:
    ahead = _WEEKDAYS.index(match["weekday"][:3]) - today.weekday()
    if match["of_next"] or (match["which"] or "").startswith("next"):
        return today + timedelta(ahead + 7)
    return today + timedelta(ahead % 7 or (0 if match["which"] == "this" else 7))


def _end_of(period: str, today: date, *, is_next: bool) -> date | None:
    if period[0] == "w":
        return max(today, today + timedelta(_FRIDAY - today.weekday() + 7 * is_next))
    if period[:3] in _MONTHS:
        months = (_MONTHS.index(period[:3]) + 1 - today.month) % 12
    else:
        length = {"m": 1, "q": 3, "y": 12}[period[0]]
        months = -today.month % length + length * is_next
    last: date = today + relativedelta(months=months, day=31)
    return last


def _after(match: re.Match[str], today: date) -> date:
    count, unit = _COUNTS.get(match["count"]) or int(match["count"]), match["unit"]
    if unit[0] == "h" or unit.startswith("min"):
        return today + timedelta(count // 24 if unit[0] == "h" else 0)
    if match["working"] and unit == "day":
        days = (today + timedelta(ahead) for ahead in range(1, 2 * count + 3))
        return [today, *(day for day in days if day.weekday() <= _FRIDAY)][count]
    later: date = today + relativedelta(**{f"{unit}s": count})
    return later
