"""The days on which a repeating meeting falls, at a bounded cost.

This asks dateutil day by day, because recurring-ical-events lists a whole span before it returns.
"""

from collections import deque
from collections.abc import Iterator
from datetime import MAXYEAR, date, datetime, time, timedelta

from crm_desktop import CrmError
from crm_desktop.domain.values import BadValue, quoted
from crm_desktop.intake.ical.times import Moment, in_range, parse_moment
from crm_desktop.intake.ical.zones import Zones

MOST_IN_SERIES = 5_000
MOST_REPEATS = 1_000_000

_RECENT = timedelta(days=2 * 366)  # before the horizon, which is a year ahead
_CYCLE = 400  # years, after which dates and weekdays repeat
_COST_OF_FRUITLESS_SEARCH = 50_000
_TIME_PARTS = ("BYHOUR", "BYMINUTE", "BYSECOND")
_DAY_PARTS = {"FREQ", "INTERVAL", "WKST", "BYSETPOS"} | {
    f"BY{unit}" for unit in ("DAY", "MONTHDAY", "YEARDAY", "WEEKNO", "MONTH")
}


class Repeater:
    """Follows the rules of one calendar up to a horizon, within one allowance."""

    def __init__(self, where: str, zones: Zones, horizon: date) -> None:
        self._where, self._zones, self._horizon = where, zones, horizon
        self._allowance = MOST_REPEATS

    def starts(self, rule: str, first: Moment) -> list[Moment]:
        """The latest starts; one more than a series may have, if it has too many."""
        pairs = (part.partition("=") for part in "".join(rule.upper().split()).split(";"))
        parts = {name: value for name, _, value in pairs if value}
        if parts.get("FREQ") in ("HOURLY", "MINUTELY", "SECONDLY") or any(
            "," in parts.get(name, "") for name in _TIME_PARTS
        ):
            raise BadValue("It repeats more than once a day.")
        try:
            return list(deque(self._starts(parts, first), maxlen=MOST_IN_SERIES + 1))
        except (ValueError, TypeError, IndexError, KeyError, BadValue):
            raise BadValue(f"{quoted(rule)} is not a rule for repeating.") from None

    def _starts(self, parts: dict[str, str], first: Moment) -> Iterator[Moment]:
        in_range(first.at)
        count = int(parts.get("COUNT", 0))
        until = parse_moment(parts["UNTIL"], "", self._zones) if "UNTIL" in parts else None
        # The first meeting counts, even on a day that the rule does not name.
        starts = (first.on(day) for day in self._days(parts, first.at.date()))
        yield first
        for number, start in enumerate((each for each in starts if each.wall > first.wall), 2):
            if 0 < count < number or (until and _is_past(start, until)):
                return
            yield start

    def _days(self, parts: dict[str, str], first: date) -> Iterator[date]:
        from dateutil.rrule import rrulestr

        if int(parts.get("INTERVAL", 1)) < 1 or parts.get("BYSETPOS", "").count(",") > 4:
            raise ValueError
        # dateutil looks for a day such as 30 February until the year 9999, so start near it.
        shift = (MAXYEAR - max(first, self._horizon).year) // _CYCLE * _CYCLE
        rule = ";".join(f"{name}={value}" for name, value in parts.items() if name in _DAY_PARTS)
        start = datetime.combine(first.replace(year=first.year + shift), time())
        for found in rrulestr(rule, dtstart=start):
            self.spend(1)
            if (day := found.date().replace(year=found.year - shift)) > self._horizon:
                return
            yield day
        self.spend(_COST_OF_FRUITLESS_SEARCH)

    def is_recent(self, start: Moment) -> bool:
        return start.at.date() > self._horizon - _RECENT

    def spend(self, repeats: int) -> None:
        self._allowance -= repeats
        if self._allowance < 0:
            raise CrmError(f"{self._where} is over the limit of {MOST_REPEATS:,} repeats.")


def _is_past(start: Moment, until: Moment) -> bool:
    if until.at.year == MAXYEAR:  # "for ever", which overflows in another zone
        return False
    if start.all_day and until.at.second == 59:  # the end of the last day, in some zone or other
        return start.wall >= until._replace(at=until.at + timedelta(seconds=1)).like(start).wall
    return start.wall > until.like(start).wall
