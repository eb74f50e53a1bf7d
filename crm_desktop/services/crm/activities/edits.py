"""Writes activities: the user's edits, and batches from files, calendars and team agents.

Each of the user's edits returns its undo label.
"""

from collections.abc import Collection
from datetime import date, datetime
from uuid import UUID

from crm_desktop.db.tables.activities import activities, activity_links
from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.domain.records import Ref
from crm_desktop.domain.values import BadValue
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.storing import (
    activity_of,
    add_links,
    differences,
    linked_id,
    parts_of,
    row_of,
    write_activities,
)


def add_activity(store: Store, activity: Activity, refs: Collection[Ref] = ()) -> str:
    activity = activity.checked()
    with writing(store, _label("Add", activity)) as change:
        _check_records(change, activity, refs)
        write_activities(change, [(activity, refs)])
    return change.label


def edit_activity(
    store: Store, before: Activity, after: Activity, refs: Collection[Ref] | None = None
) -> str:
    """Writes only what differs, so that a change made elsewhere meanwhile stands."""
    after = after.checked()
    with writing(store, _label("Edit", after)) as change:
        stored = _stored(change, before.id)
        change.update(activities, {before.id: differences(row_of(before), after)})
        if refs is not None:
            _check_records(change, after, refs)
            add_links(change, [(stored, refs)])
            kept, links = {ref.id for ref in refs}, parts_of(change, activity_links, [before.id])
            change.delete(activity_links, [r["id"] for r in links if linked_id(r) not in kept])
    return change.label


def set_done(store: Store, task_id: UUID, *, done: bool) -> str:
    with writing(store, "") as change:
        change.label = _label("Complete" if done else "Reopen", _stored(change, task_id))
        change.update(activities, {task_id: {"done_at": change.at if done else None}})
    return change.label


def postpone_task(store: Store, task_id: UUID, day: date) -> str:
    """Its reminder moves to that day too, at the same time on the clock."""
    with writing(store, "") as change:
        task = _stored(change, task_id)
        change.label = _label("Snooze", task)
        clock = task.remind_at.astimezone().time() if task.remind_at else None
        remind_at = None if clock is None else datetime.combine(day, clock).astimezone()
        change.update(activities, {task_id: {"due_on": day, "remind_at": remind_at}})
    return change.label


def remind_again(store: Store, task_id: UUID, at: datetime) -> str:
    with writing(store, "") as change:
        change.label = _label("Snooze", _stored(change, task_id))
        change.update(activities, {task_id: {"remind_at": at}})
    return change.label


def delete_activity(store: Store, activity_id: UUID) -> str:
    with writing(store, "") as change:
        change.label = _label("Delete", _stored(change, activity_id))
        change.delete(activities, [activity_id])
    return change.label


def _stored(change: Change, activity_id: UUID) -> Activity:
    return activity_of(change.row(activities, activity_id, "That has been deleted."))


def _check_records(change: Change, activity: Activity, refs: Collection[Ref]) -> None:
    if not refs and activity.kind in (ActivityKind.NOTE, ActivityKind.CALL):
        raise BadValue(f"Choose the contact, company or deal that this {activity.kind} is about.")
    for ref in refs:
        change.row(table_of(ref.kind), ref.id, f"That {ref.kind.noun} no longer exists.")


def _label(verb: str, activity: Activity) -> str:
    """A note's text stays out of it, since labels outlive what they name."""
    return f"{verb} {activity.kind}" + (f" “{activity.subject[:60]}”" if activity.subject else "")
