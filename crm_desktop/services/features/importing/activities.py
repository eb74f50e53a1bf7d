"""Stores the notes, tasks, calls and meetings of a file, other than a calendar's meetings."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping

from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.importing import activity_sources
from crm_desktop.domain.activities import Activity, ActivityKind, start_of_all_day
from crm_desktop.domain.duplicates.identity import is_unique_id
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.incoming import IncomingActivity
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.activities.edits import activity_of, write_activities
from crm_desktop.services.crm.activities.guests import guests_of
from crm_desktop.services.crm.mail.screening import barred_addresses
from crm_desktop.services.crm.matching.entries import own_id
from crm_desktop.services.features.importing.drafts import may_overwrite, rely_on_arrivals
from crm_desktop.services.features.importing.summary import (
    ADDED,
    DELETED_HERE,
    UNCHANGED,
    BatchSummary,
)

CANCELLED = "cancelled"
_LABELS = {"body": "Text", "at": "Date", "ends_at": "End", "due_on": "Due", "done_at": "Done"}


def activity_id(given: IncomingActivity) -> UUID:
    if given.source_id:
        return own_id(given.source_id) or derived_id("activity", given.source_id)
    at = given.at and given.at.timestamp()
    about = sorted(map(str, given.about))
    return derived_id("activity", given.kind, given.subject, given.body, at, given.due_on, about)


def activity_ids(change: Change, given: Sequence[IncomingActivity]) -> list[UUID]:
    """Their ids. Two accounts may both have a note 1, so a different note gets its own id."""
    ids = [activity_id(each) for each in given]
    numbered = {i for i, each in zip(ids, given, strict=True) if _is_numbered(each)}
    held = {row["id"]: row for row in change.rows(activities, numbered)}
    return [
        derived_id(i, each.at.timestamp() if each.at else (each.subject, each.body))
        if i in held and _is_another(each, held[i])
        else i
        for i, each in zip(ids, given, strict=True)
    ]


def _is_numbered(given: IncomingActivity) -> bool:
    source_id = given.source_id or ""
    return source_id.partition(":")[2].isdigit() and not is_unique_id(source_id)


def _is_another(given: IncomingActivity, row: RowMapping) -> bool:
    """Whether it is a different activity: text may be edited, or time moved, but hardly both."""
    texts = {key: text for key in ("subject", "body") if (text := getattr(given, key))}
    is_reworded = [
        text != row[key] and stamp_of(row, key).owner is not Actor.HUMAN
        for key, text in texts.items()
    ]
    is_moved = (
        given.at != row["at"] if given.at else given.due_on != row["due_on"] or not given.due_on
    )
    return bool(texts) and is_moved and (any(is_reworded) if given.at else all(is_reworded))


def write_imported_activities(
    change: Change, summary: BatchSummary, given: Mapping[UUID, IncomingActivity]
) -> dict[UUID, str]:
    """Creates or updates activities. Returns the outcome of each."""
    if not given:
        return {}
    held = {row["id"]: row for row in change.rows(activities, given)}
    revisions = {row["id"]: row["revision"] for row in change.rows(activity_sources, given)}
    outcomes, new, patches = {}, [], {}
    for row_id, each in given.items():
        if row_id not in held and (row_id in revisions or _is_called_off(each)):
            outcomes[row_id] = DELETED_HERE if row_id in revisions else CANCELLED
        elif row_id not in held:
            outcomes[row_id] = ADDED
            new.append(_new(change, row_id, each))
        elif each.revision < revisions.get(row_id, 0):
            outcomes[row_id] = UNCHANGED
            summary.note_outdated(row_id, each.kind.capitalize())
        else:
            patches[row_id] = _patch(change, summary, each, held[row_id])
            outcomes[row_id] = summary.outcome(row_id, is_new=False)
    write_activities(change, ((activity, ()) for activity in new))
    change.update(activities, patches)
    rely_on_arrivals(change, activities, held.values())
    stored = [*(activity.id for activity in new), *(i for i in patches if i in revisions)]
    change.put(activity_sources, [{"id": i, "revision": given[i].revision} for i in stored])
    summary.made.update(activity.kind.value for activity in new)
    return outcomes


def _is_called_off(given: IncomingActivity) -> bool:
    return given.cancelled and given.kind == ActivityKind.TASK and not given.done


def _new(change: Change, row_id: UUID, given: IncomingActivity) -> Activity:
    invited = [guest.address for guest in given.attendees]
    guests = guests_of(given, barred_addresses(change.connection, invited) if invited else ())
    stated = _stated(change, given, None)
    stated.setdefault("at", change.at)
    return Activity(id=row_id, guests=guests, **stated)


def _stated(change: Change, given: IncomingActivity, held: RowMapping | None) -> dict[str, Any]:
    """The file's values without blanks, which clear nothing. A cancelled task counts as done."""
    names = "subject", "body", "at", "ends_at", "all_day", "location", "cancelled", "due_on"
    stated = {name: getattr(given, name) for name in (*names, "remind_at", "done_at")}
    is_over = given.kind == ActivityKind.TASK and (given.done or given.cancelled)
    if is_over and not given.done_at and not (held and held["done_at"]):
        due = given.due_on and start_of_all_day(given.due_on)
        stated["done_at"] = min(due or given.at or change.at, change.at)
    return {"kind": ActivityKind(given.kind)} | {k: value for k, value in stated.items() if value}


def _patch(
    change: Change, summary: BatchSummary, given: IncomingActivity, row: RowMapping
) -> dict[str, Any]:
    record = {"id": row["id"], "name": activity_of(row).title}
    return {
        key: value
        for key, value in _stated(change, given, row).items()
        if value != row[key]
        and may_overwrite(summary, record, _LABELS.get(key, key.capitalize()), row, key, value)
    }
