"""Expands the events that share a UID into one meeting for each occurrence."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import MAXYEAR, date, datetime, time, timedelta

from crm_desktop import CrmError
from crm_desktop.domain.incoming import IncomingActivity, RejectedRow, SkippedValues
from crm_desktop.domain.values import BadValue, quoted
from crm_desktop.importers.ical.events import IcalEvent, recency
from crm_desktop.importers.ical.times import IcalTime, IcalZones, in_range, parse_ical_time, periods

MOST_IN_SERIES = 5_000
MOST_REPEATS = 1_000_000

_RECENT = timedelta(days=2 * 366)  # before the horizon, which is a year ahead
_CYCLE = 400  # years, after which dates and weekdays repeat
_COST_OF_FRUITLESS_SEARCH = 50_000
_TIME_PARTS = ("BYHOUR", "BYMINUTE", "BYSECOND")
_DAY_PARTS = {"FREQ", "INTERVAL", "WKST", "BYSETPOS"} | {
    f"BY{unit}" for unit in ("DAY", "MONTHDAY", "YEARDAY", "WEEKNO", "MONTH")
}

# For a birthday of unknown year, Apple writes 1604 and Outlook 1601.
_FIRST_REAL_YEAR = 1900


class RecurrenceExpander:
    """Expands one calendar's RRULEs up to a horizon, within a limit on the total work."""

    def __init__(self, where: str, zones: IcalZones, horizon: date) -> None:
        self._where, self._zones, self._horizon = where, zones, horizon
        self._budget = MOST_REPEATS

    def starts(self, rule: str, first: IcalTime) -> list[IcalTime]:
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

    def _starts(self, parts: dict[str, str], first: IcalTime) -> Iterator[IcalTime]:
        in_range(first.at)
        count = int(parts.get("COUNT", 0))
        until = parse_ical_time(parts["UNTIL"], "", self._zones) if "UNTIL" in parts else None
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

    def is_recent(self, start: IcalTime) -> bool:
        return start.at.date() > self._horizon - _RECENT

    def spend(self, repeats: int) -> None:
        self._budget -= repeats
        if self._budget < 0:
            raise CrmError(f"{self._where} is over the limit of {MOST_REPEATS:,} repeats.")


def _is_past(start: IcalTime, until: IcalTime) -> bool:
    if until.at.year == MAXYEAR:  # "for ever", which overflows in another zone
        return False
    if start.all_day and until.at.second == 59:  # the end of the last day, in some zone or other
        return start.wall >= until._replace(at=until.at + timedelta(seconds=1)).like(start).wall
    return start.wall > until.like(start).wall


class EventSeries:
    """A recurring event: its master, and the overrides of single occurrences."""

    def __init__(
        self, uid: str, events: list[IcalEvent], zones: IcalZones, expander: RecurrenceExpander
    ) -> None:
        self._uid, self._zones, self._expander = uid, zones, expander
        if len(events) > 1:
            events = sorted(events, key=lambda event: recency(event.component))
        # Without a master, Lotus Notes puts the dates on an override.
        masters = [e for e in events if not e.replaces] or [e for e in events if _repeats(e)]
        self._master = masters[-1] if masters else None
        self._overrides = {
            self._original(event, event.replaces).stamp: event for event in events if event.replaces
        }
        self._remarks: list[str] = []
        self._past_anniversaries = 0

    def meetings(self) -> Iterator[IncomingActivity | RejectedRow | SkippedValues]:
        master = self._master
        if master and not _repeats(master) and not self._overrides:
            if master.start.at.year < _FIRST_REAL_YEAR:
                yield SkippedValues("events", "no real year")
            else:
                yield self._meeting(master, master.start, master.length, None)
            return
        if master:
            yield from self._occurrences(master)
            yield from (
                RejectedRow(master.details.where, cause, kept=True) for cause in self._remarks
            )
        if self._past_anniversaries:
            yield SkippedValues(
                "birthdays and anniversaries", "earlier years", self._past_anniversaries
            )
        for stamp, event in self._overrides.items():
            yield self._meeting(event, event.start, event.length, stamp)

    def _original(self, event: IcalEvent, replaces: IcalTime) -> IcalTime:
        if self._master:
            return replaces.like(self._master.start)
        is_whole_day = event.start.all_day and replaces.at.time() == time()
        return replaces.like(event.start) if is_whole_day else replaces

    def _occurrences(self, master: IcalEvent) -> Iterator[IncomingActivity]:
        excluded = self._excluded(master)
        onward = self._onward_changes()
        starts, details = self._starts(master), master.details
        # Each occurrence is stored with its own copy of the guests and the text.
        self._expander.spend(
            len(starts) * (len(details.attendees) // 20 + len(details.body) // 5000)
        )
        for start, length in starts:
            stamp = start.stamp
            if start.wall in excluded:
                self._overrides.pop(stamp, None)
            elif stamp not in self._overrides:
                event = master
                if passed := bisect_left(onward, start.wall, key=lambda change: change[0].wall):
                    original, event = onward[passed - 1]
                    shift = event.start.like(master.start).wall - original.wall
                    start = start._replace(at=start.at + shift)
                yield self._meeting(event, start, length or event.length, stamp)

    def _onward_changes(self) -> list[tuple[IcalTime, IcalEvent]]:
        """The overrides that also apply to every later occurrence."""
        changes = [
            (self._original(event, event.replaces), event)
            for event in self._overrides.values()
            if event.replaces
            and (found := event.component.first("RECURRENCE-ID"))
            and found.parameter("RANGE").upper() == "THISANDFUTURE"
        ]
        return sorted(changes, key=lambda change: change[0].wall)

    def _starts(self, master: IcalEvent) -> list[tuple[IcalTime, timedelta | None]]:
        first = master.start
        starts: dict[IcalTime, timedelta | None] = {first: None}
        for rule in master.component.all("RRULE"):
            try:
                if rule.text:
                    starts.update(dict.fromkeys(self._expander.starts(rule.text, first)))
            except BadValue as fault:
                self._remarks.append(f"{fault} Its repeats were left out.")
        starts.update((start.like(first), length) for start, length in self._dates(master, "RDATE"))
        if _is_anniversary(master):
            recent = {at: length for at, length in starts.items() if self._expander.is_recent(at)}
            self._past_anniversaries, starts = len(starts) - len(recent), recent
        if len(starts) > MOST_IN_SERIES:
            self._remarks.append(f"Only its latest {MOST_IN_SERIES:,} occurrences came in.")
        return sorted(starts.items(), key=lambda item: item[0].wall)[-MOST_IN_SERIES:]

    def _excluded(self, master: IcalEvent) -> set[datetime]:
        """Wall-clock times in the series' zone."""
        first = master.start
        excluded: set[datetime] = set()
        for start, _ in self._dates(master, "EXDATE"):
            excluded.add(start.like(first).wall)
            # With no zone or the wrong one, the day or the clock still tells which is meant.
            if start.is_floating:
                excluded.add(first.on(start.at.date()).wall)
            elif start.at.tzname() != "UTC":
                excluded.add(start.wall)
        return excluded

    def _dates(self, master: IcalEvent, name: str) -> Iterator[tuple[IcalTime, timedelta | None]]:
        for found in master.component.all(name):
            try:
                yield from periods(found, self._zones) if found.text else ()
            except BadValue as fault:
                self._remarks.append(f"{name}: {fault}")

    def _meeting(
        self, event: IcalEvent, start: IcalTime, length: timedelta | None, stamp: str | None
    ) -> IncomingActivity:
        at = start.utc
        master = (self._master or event).details
        return replace(
            event.details,
            source_id=f"ical:{self._uid}:{stamp}" if stamp else f"ical:{self._uid}",
            series=self._uid if stamp else None,
            is_excerpt=not self._master or bool(self._remarks),
            at=at,
            ends_at=None if length is None else in_range(at + length),
            all_day=start.all_day,
            cancelled=event.details.cancelled or master.cancelled,
        )


def _is_anniversary(event: IcalEvent) -> bool:
    """Whether it is a birthday or the like: yearly without end, all day, with nobody invited."""
    rule = event.component.text("RRULE").upper()
    is_yearly = "FREQ=YEARLY" in rule and not re.search("COUNT=|UNTIL=(?!9999)", rule)
    is_alone = len(event.details.attendees) < 2
    return event.start.at.year < _FIRST_REAL_YEAR or (
        is_yearly and event.start.all_day and is_alone
    )


def _repeats(event: IcalEvent) -> bool:
    return bool(event.component.text("RRULE") or event.component.text("RDATE"))
