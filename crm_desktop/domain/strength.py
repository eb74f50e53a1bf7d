"""Connection strength: how a stored score becomes a word, and the reason that goes with it.

Each day of exchange has a weight, which halves every `HALF_LIFE` days. A score is the day, counted
from 1970, on which their sum falls to one. All sums fade at the same rate, so a score and the order
of scores hold as time passes, and only the word for it depends on today.
"""

from datetime import date
from enum import StrEnum
from math import log2

from crm_desktop.domain.text import counted

HALF_LIFE = 120
EPOCH = date(1970, 1, 1)

MEETING_WEIGHT = 3  # a day of mail in one direction weighs one, if mail also goes the other way
ONE_WAY_WEIGHT = 0.4  # for all mail that is never answered, however much there is
COUNTED_DAYS = 60  # the latest of each kind, which are enough for the strongest word
MOST_GUESTS = 15

# Someone was close if their last exchange left this weight, after so many days in a span.
CLOSE_WEIGHT, CLOSE_DAYS, CLOSE_SPAN = 6, 5, 30

_MONTH = 31


class Strength(StrEnum):
    VERY_STRONG = "Very strong"
    STRONG = "Strong"
    GOOD = "Good"
    WEAK = "Weak"
    VERY_WEAK = "Very weak"


# A weekly exchange settles at a weight of about 50, a monthly one at 11, a quarterly one at 4.
_LEAST_WEIGHTS = {
    Strength.VERY_STRONG: 24,
    Strength.STRONG: 9,
    Strength.GOOD: 3.5,
    Strength.WEAK: 1,
}


def least_scores(today: date) -> dict[Strength, int]:
    """The score that each word needs today, strongest first. Any lower score is very weak."""
    day = (today - EPOCH).days
    return {word: day + round(HALF_LIFE * log2(weight)) for word, weight in _LEAST_WEIGHTS.items()}


def strength_of(score: int, today: date) -> Strength:
    reached = (word for word, least in least_scores(today).items() if score >= least)
    return next(reached, Strength.VERY_WEAK)


def strength_reason(received: int, sent: int, meetings: int, last: date, today: date) -> str:
    """Such as "42 messages both ways and 3 meetings, last in May"."""
    direction = "both ways" if received and sent else "from them" if received else "from you"
    parts = [f"{counted(received + sent, 'message')} {direction}"] if received or sent else []
    if meetings:
        parts.append(counted(meetings, "meeting"))
    when = _roughly(last, today)
    if received + sent + meetings > 1:
        when = f"{'most recently' if (today - last).days < _MONTH else 'last'} {when}"
    return f"{' and '.join(parts)}, {when}"


def rhythm(gap: int) -> str:
    """How often, for so many days between exchanges."""
    if gap <= 4:
        return "every few days"
    count, unit = (round(gap / 7), "week") if gap < 25 else (round(gap / 30), "month")
    return f"every {unit if count == 1 else counted(count, unit)}"


def _roughly(day: date, today: date) -> str:
    days = (today - day).days
    if days < 2:
        return "yesterday" if days == 1 else "today"
    if days < _MONTH:
        return f"{days} days ago"
    return f"in {day:%B}" if days < 300 else f"in {day:%B %Y}"
