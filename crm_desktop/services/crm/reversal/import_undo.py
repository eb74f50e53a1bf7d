"""Undo of an import: keeps the messages, meetings and contacts that other imports also need."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Table, func, select, union

from crm_desktop.db.bulk import AnySelect, among
from crm_desktop.db.tables.activities import activities, activity_guests
from crm_desktop.db.tables.importing import activity_sources
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.mail import message_parties, messages, own_addresses
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.crm.mail.rows import PartyRole

_BY_MEETING_ID = activities, activity_sources


class SharedMeetings:
    """Which meetings of one file or account others hold too. Each goes with its last holder."""

    def __init__(self, connection: Connection, change_set_ids: Collection[UUID]) -> None:
        self._connection, self._set_ids = connection, change_set_ids
        ours = among(change_sets.c.id, change_set_ids)
        reliance = (
            select(func.unnest(changes.c.row_ids), change_sets.c.seq)
            .join_from(changes, change_sets)
            .where(changes.c.action == "rely", changes.c.table_name == activities.name)
            .order_by(change_sets.c.seq)
        )
        self._relied_on = set(connection.scalars(reliance.where(ours)))
        by_others = connection.execute(reliance.where(~ours, ~change_sets.c.reverted))
        self._last_held: dict[UUID, int] = {row[0]: row[1] for row in by_others}

    def is_held(self, table: Table, row: Mapping[Any, Any], *, since: int = 0) -> bool:
        """Whether another holds this meeting, or part of one, after the change set `since`."""
        if table not in (*_BY_MEETING_ID, activity_guests):
            return False
        return self._last_held.get(row.get("activity_id", row["id"]), 0) > since

    def people_met(self, table: Table, ids: Collection[UUID]) -> Collection[UUID]:
        """Those of these rows that are guests of a meeting which we made, and which stays."""
        if table is not contacts or not self._last_held:
            return ()
        guest, email = activity_guests.c, contact_emails.c
        query = (
            select(email.contact_id)
            .join(activity_guests, guest.address == email.value)
            .where(among(email.contact_id, ids), among(guest.created_in, self._set_ids))
            .where(among(guest.activity_id, self._last_held))
        )
        return self._connection.scalars(query).all()

    def inherited(self, table: Table) -> list[UUID]:
        """Unedited rows that survived their own import's undo because this one relied on them."""
        if table not in _BY_MEETING_ID or not self._relied_on:
            return []
        query = (
            select(table.c.id, table.c.stamps)
            .join(change_sets, change_sets.c.id == table.c.created_in)
            .where(change_sets.c.reverted, among(table.c.id, self._relied_on))
        )
        return [
            row.id
            for row in self._connection.execute(query)
            if all(stamp.get("owner") != Actor.HUMAN for stamp in row.stamps.values())
        ]


def needed_by_later_mail(
    connection: Connection,
    table: Table,
    ids: Sequence[UUID],
    change_set_ids: Collection[UUID],
    began_at: datetime,
) -> Sequence[UUID]:
    """The rows of an import that its undo keeps, since later mail would have made them too."""
    added_later = select(messages.c.id).where(
        messages.c.created_at > began_at, ~among(messages.c.created_in, change_set_ids)
    )
    later = added_later.union_all(_relied_on_by_others(change_set_ids))
    if table is own_addresses:
        return ids if connection.scalar(later.limit(1)) else []
    if table is not contacts:
        return []
    written_to = (
        select(contact_emails.c.contact_id)
        .join(message_parties, message_parties.c.address == contact_emails.c.value)
        .where(
            among(contact_emails.c.contact_id, ids), message_parties.c.role == PartyRole.WRITTEN_TO
        )
        .where(message_parties.c.message_id.in_(later))
    )
    return connection.scalars(written_to.distinct()).all()


def messages_to_remove(connection: Connection, change_set_ids: Collection[UUID]) -> Sequence[UUID]:
    """The messages to delete: those that no other standing import holds."""
    ours = among(change_sets.c.id, change_set_ids)
    orphaned = (
        select(messages.c.id)
        .join(change_sets, change_sets.c.id == messages.c.created_in)
        .where(change_sets.c.reverted, messages.c.id.in_(_journalled("rely", ours)))
    )
    held = union(_journalled("create", ours), orphaned).subquery()
    return connection.scalars(select(held).except_(_relied_on_by_others(change_set_ids))).all()


def _relied_on_by_others(change_set_ids: Collection[UUID]) -> AnySelect:
    return _journalled("rely", ~change_sets.c.reverted & ~among(change_sets.c.id, change_set_ids))


def _journalled(action: str, by: ColumnElement[bool]) -> AnySelect:
    return (
        select(func.unnest(changes.c.row_ids))
        .join_from(changes, change_sets)
        .where(by, changes.c.action == action, changes.c.table_name == messages.name)
        .correlate(None)
    )
