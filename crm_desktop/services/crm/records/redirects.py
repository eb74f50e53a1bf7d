"""Redirects from the id of a merged record to the record that it was merged into."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.people import redirects
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.store import Store


def resolve(connection: Connection, record_id: UUID) -> UUID:
    """The record that this one was merged into, or else itself."""
    return resolve_all(connection, [record_id])[record_id]


def resolve_all(connection: Connection, ids: Collection[UUID]) -> dict[UUID, UUID]:
    query = select(*redirects.c["id", "target_id"]).where(among(redirects.c.id, ids))
    return {i: i for i in ids} | {row.id: row.target_id for row in connection.execute(query)}


def merged_into(connection: Connection, ids: Collection[UUID]) -> list[UUID]:
    return list(connection.scalars(select(redirects.c.id).where(among(redirects.c.target_id, ids))))


def redirect(change: Change, gone_id: UUID, target_id: UUID) -> None:
    """Earlier redirects are moved on too, so that there is never a chain to follow."""
    ids = [gone_id, *merged_into(change.connection, [gone_id])]
    change.put(redirects, [{"id": each, "target_id": target_id} for each in ids])


def surviving_ids(store: Store, ids: Collection[UUID]) -> dict[UUID, UUID]:
    with store.transaction() as connection:
        return resolve_all(connection, ids)
