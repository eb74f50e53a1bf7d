"""Cron schedules, in the founder's zone. An hour that is skipped or repeated counts once."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from crm_desktop.domain.manifest.schema import Trigger

# What follows the time of day in a cron line, and how it is said.
DAYS = {
    "* * *": "Every day",
    "* * 1-5": "Every weekday",
    **{f"* * {(n + 1) % 7}": f"Every {day}" for n, day in enumerate(calendar.day_name)},
    "1 * *": "On the first of each month",
}
_DAILY = re.compile(r"(\d{1,2}) (\d{1,2}) (.+)")


class SimpleSchedule(NamedTuple):
    days: str  # a key of DAYS
    hour: int
    minute: int


def parse_simple_schedule(cron: str) -> SimpleSchedule | None:
    match = _DAILY.fullmatch(cron)
    return (
        SimpleSchedule(match[3], int(match[2]), int(match[1]))
        if match and match[3] in DAYS
        else None
    )


def occurrences(trigger: Trigger, after: datetime) -> Iterator[datetime]:
    local = after.astimezone(ZoneInfo(trigger.zone or "UTC"))
    moments = (moment.astimezone(UTC) for moment in CronSim(trigger.cron or "", local))
    return (moment for moment in moments if moment > after)


def due_times(
    trigger: Trigger, after: datetime, now: datetime
) -> tuple[datetime | None, datetime | None]:
    """The last time that has come since `after`, however many were missed; and the next."""
    last = None
    for moment in occurrences(trigger, after):
        if moment > now:
            return last, moment
        last = moment
    return last, None


def schedule_faults(trigger: Trigger) -> Iterator[str]:
    try:
        ZoneInfo(trigger.zone or "UTC")
    except (KeyError, ValueError, OSError):
        yield f"“{trigger.zone}” is not a time zone such as Europe/Berlin."
    if not trigger.cron:
        yield "A schedule needs a cron line, such as “0 9 * * 1” for Mondays at nine."
    elif len(fields := trigger.cron.split()) != 5 or not _explained(trigger.cron):
        yield f"“{trigger.cron}” is not a cron line such as “0 9 * * 1”."
    elif not fields[0].isdecimal():
        yield f"“{trigger.cron}” is too often: a schedule runs at most once an hour."


def describe_schedule(trigger: Trigger) -> str:
    cron = trigger.cron or ""
    simple = parse_simple_schedule(cron)
    when = f"{DAYS[simple.days]} at {simple.hour:02}:{simple.minute:02}" if simple else ""
    return f"{when or _explained(cron) or cron} ({trigger.zone or 'your time'})"


def _explained(cron: str) -> str:
    try:
        return CronSim(cron, datetime.now(UTC)).explain()
    except (CronSimError, ValueError):
        return ""
