"""What a row says of a note, task, call or meeting, as an activity."""

import re
from datetime import UTC, datetime, time, timedelta

from crm_desktop.domain.activities import start_of_all_day
from crm_desktop.domain.incoming import Attendee, IncomingActivity
from crm_desktop.domain.spreadsheet import read_guest
from crm_desktop.domain.text import fold
from crm_desktop.domain.values import BadValue
from crm_desktop.intake.mail.html_text import html_to_text
from crm_desktop.intake.tables.cells import name_and_address
from crm_desktop.intake.tables.omissions import Why
from crm_desktop.intake.tables.records import Links, Omit, Said, first
from crm_desktop.intake.tables.systems import System
from crm_desktop.intake.tables.targets import RowKind

_TYPES = {
    "call": "call|anruf|appel|llamada|phone",
    "meeting": "meeting|event|lunch|termin|reunion",
    "note": "note|notiz|nota|e-?mail",
    "task": "task|to-?do|deadline",
}
_OF_A_TASK = {"due_on", "done_at"}
_MARKUP = re.compile(r"</(?:p|div|span|b|a|li|strong)>|<br ?/?>")


def as_activity(
    rows: RowKind, system: System, said: Said, links: Links, where: str, omit: Omit
) -> IncomingActivity:
    kind = _kind(said, system) if rows is RowKind.ACTIVITIES else rows.removesuffix("s")
    if kind != "call" and "body" not in said and "subject" not in said:
        raise BadValue("it has neither a subject nor a text")
    if kind != "task" and "due_on" in said and "at" not in said:
        # Other CRMs call the day of a call its due date.
        said["at"] = datetime.combine(said.pop("due_on"), time()).astimezone(UTC)
    if not system.is_literal:
        _settle_times(said)
    unused = said.keys() & ({"at_time", "ends_at_time"} | (set() if kind == "task" else _OF_A_TASK))
    for key in unused | (said.keys() & {"created_at"} if "at" in said else set()):
        omit(key, Why.NO_FIELD)
    guests = {text: _guest(text) for text in said.get("guests", ())}
    activity = IncomingActivity(
        kind,
        where,
        first(said.get("id", ())),
        subject=said.get("subject", ""),
        body=_body(said, system, [text for text, guest in guests.items() if not guest]),
        at=said.get("at") or said.get("created_at"),
        ends_at=said.get("ends_at"),
        remind_at=said.get("remind_at"),
        all_day=said.get("all_day", False),
        location=said.get("location"),
        cancelled=said.get("cancelled", False),
        parent=said.get("parent"),
        attendees=tuple(filter(None, guests.values())),
        about=tuple(dict.fromkeys(one for mentions in links.values() for one in mentions)),
    )
    if kind == "task":
        activity.due_on, activity.done_at = said.get("due_on"), said.get("done_at")
        activity.done = bool(said.get("done") or activity.done_at)
    return activity


def _settle_times(said: Said) -> None:
    """Outlook gives the day and the time of day in two columns."""
    if "at" not in said:
        return
    start = said["at"].astimezone().date()
    end = said["ends_at"].astimezone().date() if "ends_at" in said else start
    for key, day in (("at", start), ("ends_at", end)):
        if (clock := said.pop(f"{key}_time", None)) is not None:
            said[key] = datetime.combine(day, clock).astimezone(UTC)
    if said.get("all_day"):
        said["at"] = start_of_all_day(start)
        said["ends_at"] = start_of_all_day(max(end, start + timedelta(days=1)))


def _guest(text: str) -> Attendee | None:
    name, address = name_and_address(text)
    return read_guest(text) or (Attendee(address, name or "") if address else None)


def _kind(said: Said, system: System) -> str:
    stated = fold(said.get("type", ""))
    if stated == "email" and system.is_literal:
        raise BadValue("mail is imported from its mailbox, not from an export")
    kind = next((kind for kind, form in _TYPES.items() if re.search(form, stated)), None)
    if said.get("done") is False and kind != "meeting" and not system.is_literal:
        return "task"  # a call that is yet to be made
    return kind or ("task" if "done" in said or "due_on" in said else "note")


def _body(said: Said, system: System, guests_without_address: list[str]) -> str:
    body = said.get("body", "")
    if not system.is_literal and _MARKUP.search(body):
        body = html_to_text(body).strip()
    extras = (f"{key.label}: {value}" for key, value in said.items() if type(key) is not str)
    guests = f"Guests: {'; '.join(guests_without_address)}" if guests_without_address else ""
    return "\n".join(filter(None, (body, guests, *extras)))
