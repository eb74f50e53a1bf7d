"""What a row says of a note, task, call or meeting, as an activity."""

import re
from datetime import UTC, datetime, time

from crm_desktop.domain.incoming import IncomingActivity
from crm_desktop.domain.spreadsheet import read_guest
from crm_desktop.domain.text import fold
from crm_desktop.domain.values import BadValue
from crm_desktop.intake.mail.html_text import html_to_text
from crm_desktop.intake.tables.records import Links, Said, first
from crm_desktop.intake.tables.systems import System
from crm_desktop.intake.tables.targets import RowKind

_TYPES = {
    "call": "call|anruf|appel|llamada|phone",
    "meeting": "meeting|event|lunch|termin|reunion",
    "note": "note|notiz|nota|e-?mail",
    "task": "task|to-?do|deadline",
}
_MARKUP = re.compile(r"</(?:p|div|span|b|a|li|strong)>|<br ?/?>")


def as_activity(
    rows: RowKind, system: System, said: Said, links: Links, where: str
) -> IncomingActivity:
    kind = _kind(said, system) if rows is RowKind.ACTIVITIES else rows.removesuffix("s")
    if kind != "call" and "body" not in said and "subject" not in said:
        raise BadValue("it has neither a subject nor a text")
    activity = IncomingActivity(
        kind,
        where,
        first(said.get("id", ())),
        subject=said.get("subject", ""),
        body=_body(said, system),
        at=said.get("at") or said.get("created_at"),
        ends_at=said.get("ends_at"),
        remind_at=said.get("remind_at"),
        all_day=said.get("all_day", False),
        location=said.get("location"),
        cancelled=said.get("cancelled", False),
        parent=said.get("parent"),
        attendees=tuple(filter(None, map(read_guest, said.get("guests", ())))),
        about=tuple(dict.fromkeys(one for mentions in links.values() for one in mentions)),
    )
    if kind == "task":
        activity.due_on, activity.done_at = said.get("due_on"), said.get("done_at")
        activity.done = bool(said.get("done") or activity.done_at)
    elif "due_on" in said and "at" not in said:  # other CRMs call the day of a call its due date
        activity.at = datetime.combine(said["due_on"], time()).astimezone(UTC)
    return activity


def _kind(said: Said, system: System) -> str:
    stated = fold(said.get("type", ""))
    if stated == "email" and system.is_literal:
        raise BadValue("mail is imported from its mailbox, not from an export")
    kind = next((kind for kind, form in _TYPES.items() if re.search(form, stated)), None)
    if said.get("done") is False and kind != "meeting" and not system.is_literal:
        return "task"  # a call that is yet to be made
    return kind or ("task" if "done" in said or "due_on" in said else "note")


def _body(said: Said, system: System) -> str:
    body = said.get("body", "")
    if not system.is_literal and _MARKUP.search(body):
        body = html_to_text(body).strip()
    extras = (f"{key.label}: {value}" for key, value in said.items() if type(key) is not str)
    return "\n".join(filter(None, (body, *extras)))
