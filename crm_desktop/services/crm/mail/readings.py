"""Which messages have been read for findings. To forget a reading is to ask for another."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, func, select, text

from crm_desktop.db.bulk import among, array_text, batches
from crm_desktop.db.tables.findings import message_readings
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.findings.correspondents import FIRST_MESSAGES
from crm_desktop.services.core.hub_link import read_link
from crm_desktop.services.core.journal.change import Change

_FIRST = text(f"""
    SELECT first.message_id FROM unnest(CAST(:addresses AS text[])) AS given (address), LATERAL (
        SELECT message_id FROM message_parties WHERE address = given.address
        ORDER BY sent_at, message_id LIMIT {FIRST_MESSAGES}
    ) AS first
""")
_CONCURRENT = text("""
    WITH arrived AS (SELECT unnest(CAST(:arrived AS uuid[])) AS message_id),
    unsynced AS (
        SELECT table_name, unnest(row_ids) AS id
        FROM change_sets JOIN changes ON change_set_id = change_sets.id
        WHERE NOT synced AND action = 'create' AND table_name IN ('messages', 'message_readings')
    ),
    ours AS (
        SELECT id AS message_id FROM unsynced WHERE table_name = 'messages'
        UNION SELECT message_id FROM unsynced JOIN message_readings USING (id)
        EXCEPT TABLE arrived
    ),
    theirs AS (TABLE arrived EXCEPT SELECT id FROM unsynced)
    SELECT DISTINCT unnest(ids) FROM (
        SELECT array_agg(message_id) AS ids
        FROM (SELECT *, true AS is_ours FROM ours UNION ALL SELECT *, false FROM theirs) AS new
        JOIN message_parties USING (message_id)
        WHERE address = ANY(CAST(:addresses AS text[])) AND EXISTS (TABLE ours)
        GROUP BY address HAVING bool_or(is_ours) AND NOT bool_and(is_ours)
    ) AS with_both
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


def read_again_between(change: Change, first: datetime, last: datetime) -> None:
    """Has all that was read in this time read again."""
    _forget(change, message_readings.c.created_at.between(first, last))


def read_again_after_removal(
    change: Change, thread_ids: Collection[UUID], addresses: Collection[str]
) -> None:
    """For what is left of these threads, and the messages that are now these people's first."""
    for ids in batches(thread_ids):
        left = select(messages.c.id).where(among(messages.c.thread_id, ids))
        _forget(change, message_readings.c.message_id.in_(left))
    first = change.connection.scalars(_FIRST, {"addresses": array_text(addresses)})
    read_again(change, set(first))


def read_concurrent_mail_again(
    change: Change, arrived: Collection[UUID], addresses: Collection[str]
) -> None:
    """After a pull: each device read its own new mail with a person, and neither saw it all."""
    if arrived and read_link(change.connection):
        values = {"arrived": array_text(arrived), "addresses": array_text(addresses)}
        read_again(change, change.connection.scalars(_CONCURRENT, values).all())


def _forget(change: Change, which: ColumnElement[bool]) -> None:
    ids = change.connection.scalars(select(message_readings.c.id).where(which)).all()
    change.delete(message_readings, ids, restorable=False)
