"""Which messages have been read for findings. To forget a reading is to ask for another."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, func, select, text

from crm_desktop.db.bulk import among, array_text, batches
from crm_desktop.db.tables.findings import message_readings
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.findings.correspondents import FIRST_MESSAGES
from crm_desktop.services.core.journal.change import Change

_FIRST = text(f"""
    SELECT first.message_id FROM unnest(CAST(:addresses AS text[])) AS given (address), LATERAL (
        SELECT message_id FROM message_parties WHERE address = given.address
        ORDER BY sent_at, message_id LIMIT {FIRST_MESSAGES}
    ) AS first
""")


def count_unread(connection: Connection) -> int:
    stored, read = (
        select(func.count()).select_from(table).scalar_subquery()
        for table in (messages, message_readings)
    )
    return connection.scalar(select(stored - read)) or 0


def read_again(change: Change, message_ids: Collection[UUID]) -> None:
    """Has the threads of these messages read again."""
    for ids in batches(message_ids):
        _forget(change, among(message_readings.c.message_id, ids))


def read_again_after_removal(
    change: Change, thread_ids: Collection[UUID], addresses: Collection[str]
) -> None:
    """For what is left of these threads, and the messages that are now these people's first."""
    for ids in batches(thread_ids):
        left = select(messages.c.id).where(among(messages.c.thread_id, ids))
        _forget(change, message_readings.c.message_id.in_(left))
    first = change.connection.scalars(_FIRST, {"addresses": array_text(addresses)})
    read_again(change, set(first))


def _forget(change: Change, which: ColumnElement[bool]) -> None:
    ids = change.connection.scalars(select(message_readings.c.id).where(which)).all()
    change.delete(message_readings, ids, restorable=False)
