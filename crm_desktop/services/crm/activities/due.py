"""Work triggered by the clock: reminders fall due, and meetings begin to count as held."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select, text, update

from crm_desktop.db.locks import AdvisoryLock, hold_until_commit
from crm_desktop.db.tables.accounts import accounts
from crm_desktop.db.tables.activities import activities, activity_guests
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.activities import ActivityKind
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store, announce
from crm_desktop.services.crm.activities.derived_columns import people_of
from crm_desktop.services.crm.activities.guests import create_contacts_from_guests
from crm_desktop.services.crm.activities.reading import LINKED, LinkedActivity, linked_of
from crm_desktop.services.crm.records.derived_columns import refresh_contact_columns

# A meeting that was being written just as it began must not slip between two checks.
_OVERLAP = timedelta(minutes=1)

_TAKE = text(f"""
    UPDATE activities AS a SET reminded_for = remind_at
    WHERE done_at IS NULL AND remind_at IS DISTINCT FROM reminded_for AND remind_at <= :now
    RETURNING {LINKED}
""")


def take_due_reminders(store: Store, now: datetime) -> list[LinkedActivity]:
    """Marks the due reminders as shown on this device, and returns them, oldest first."""
    with store.transaction() as connection:
        due = [linked_of(row) for row in connection.execute(_TAKE, {"now": now}).mappings()]
    return sorted(due, key=lambda each: each.activity.remind_at or now)


def handle_clock_set_back(store: Store, now: datetime, until: datetime) -> None:
    """Resets the reminders and last contacts between `now` and the clock's earlier `until`."""
    early = update(activities).where(activities.c.reminded_for > now).values(reminded_for=None)
    with store.transaction(AdvisoryLock.WRITE) as connection:
        connection.execute(early)
    _refresh_last_contact(store, _beginning(now, until))


def count_meetings_held(store: Store, since: datetime | None, now: datetime) -> bool:
    """Moves the last contact of whoever was met meanwhile. Returns whether anyone was."""
    began = _beginning(since - _OVERLAP if since else activities.c.created_at, now)
    _add_guests_as_contacts(store, began)
    return _refresh_last_contact(store, began)


def _beginning(after: datetime | ColumnElement[datetime], until: datetime) -> Select[UUID]:
    return select(activities.c.id).where(
        activities.c.kind.in_([ActivityKind.MEETING, ActivityKind.CALL]),
        activities.c.at <= until,
        activities.c.at > after,
    )


def _refresh_last_contact(store: Store, began: Select[UUID]) -> bool:
    with store.transaction() as connection:
        if people := people_of(connection, connection.scalars(began).all()):
            hold_until_commit(connection, AdvisoryLock.WRITE)
            refresh_contact_columns(connection, people)
            announce(connection, contacts.name, companies.name)
    return bool(people)


def _add_guests_as_contacts(store: Store, began: Select[UUID]) -> None:
    """Makes contacts of guests, in the undo group of the import that brought the meeting.

    Connected accounts do this for their own meetings.
    """
    by_account = exists().where(
        change_sets.c.id == activities.c.created_in, change_sets.c.group_id == accounts.c.id
    )
    has_guests = exists().where(activity_guests.c.activity_id == activities.c.id)
    with store.transaction() as connection:
        held = connection.scalars(began.where(has_guests, ~by_account)).all()
        by_import = _by_first_import(connection, held) if held else {}
    label = "Add the people you met"
    for group_id, meetings in by_import.items():
        with writing(store, label, Actor.IMPORT, step=None, group_id=group_id) as change:
            create_contacts_from_guests(change, meetings)


def _by_first_import(
    connection: Connection, meeting_ids: Collection[UUID]
) -> dict[UUID | None, list[UUID]]:
    """Groups meetings by the earliest standing import that made or relies on each."""
    holders = (
        select(change_sets.c.group_id, func.unnest(changes.c.row_ids))
        .join_from(changes, change_sets)
        .where(changes.c.table_name == activities.name, changes.c.action.in_(["create", "rely"]))
        .where(change_sets.c.actor == Actor.IMPORT, ~change_sets.c.reverted)
        .order_by(change_sets.c.seq)
    )
    left = set(meeting_ids)
    groups: dict[UUID | None, list[UUID]] = {}
    for group_id, meeting_id in connection.execute(holders):
        if meeting_id in left:
            left.remove(meeting_id)
            groups.setdefault(group_id, []).append(meeting_id)
    return groups | ({None: list(left)} if left else {})
