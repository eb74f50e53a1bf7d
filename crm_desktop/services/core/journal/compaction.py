"""Journal compaction: removes the agents' obsolete bookkeeping, and keeps all history.

A change set is routine if an agent made it, and it wrote only what no timeline, undo or import
reads back. It is obsolete once each row that it names is gone, or is named by a later one. Sync
sends rows as they are now, so a device that missed it only needs to hear which rows were deleted:
their ids move to the newest of the obsolete sets, which stays.
"""

from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, delete, select, text

from crm_desktop.db.bulk import among, batches
from crm_desktop.db.locks import AdvisoryLock
from crm_desktop.db.tables.base import behaviours
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.services.core.hub_link import is_hub, read_link
from crm_desktop.services.core.store import Store

MOST_GONE = 100_000  # ids of deleted rows, for each table

_BATCH = 500
_TABLES = tuple(sorted(table.name for table, behaviour in behaviours() if behaviour.compacted))
IS_ROUTINE = f"""(actor IN ('agent', 'team_agent') AND NOT EXISTS (
    SELECT FROM changes WHERE change_set_id = change_sets.id AND table_name NOT IN {_TABLES}
))"""
_IS_THERE = " OR ".join(
    f"table_name = '{name}' AND EXISTS (SELECT FROM {name} WHERE id = row_id)" for name in _TABLES
)
_OBSOLETE = text(f"""
    WITH latest AS (
        SELECT DISTINCT ON (table_name, row_id) table_name, row_id, change_set_id
        FROM changes JOIN change_sets ON change_sets.id = change_set_id, unnest(row_ids) AS row_id
        WHERE table_name IN {_TABLES} ORDER BY table_name, row_id, seq DESC
    )
    SELECT id FROM change_sets WHERE at < :before AND {IS_ROUTINE}
        AND (NOT :is_hub OR EXISTS (SELECT FROM changes WHERE change_set_id = change_sets.id))
    EXCEPT SELECT change_set_id FROM latest WHERE {_IS_THERE}
""")
_FOLD = text(f"""
    WITH taken AS (
        DELETE FROM changes WHERE change_set_id = ANY(CAST(:ids AS uuid[]))
        RETURNING change_set_id, action, table_name, row_ids
    ),
    gone AS (
        SELECT table_name, row_id,
               row_number() OVER (PARTITION BY table_name ORDER BY seq DESC, place) AS age
        FROM taken JOIN change_sets ON change_sets.id = change_set_id,
             unnest(row_ids) WITH ORDINALITY AS named (row_id, place)
        WHERE action = 'delete' AND NOT ({_IS_THERE})
    )
    INSERT INTO changes (change_set_id, action, table_name, row_ids)
    SELECT :survivor, 'delete', table_name, array_agg(row_id ORDER BY age) FROM gone
    WHERE age <= :most GROUP BY table_name
""")


def compact_journal(store: Store, before: datetime) -> Iterator[int]:
    """Yields how many change sets each transaction emptied. Others can write between them."""
    with store.transaction() as connection:
        obsolete = connection.scalars(_OBSOLETE, {"before": before, "is_hub": is_hub(connection)})
        in_order = _removable(connection, list(obsolete))
    survivor = in_order[:1]
    for ids in batches(in_order[1:], _BATCH):
        with store.transaction(AdvisoryLock.WRITE) as connection:
            if folded := _removable(connection, survivor + ids):
                _fold(connection, folded)
        survivor = folded[-1:]
        yield len(folded[1:])


def _removable(connection: Connection, ids: list[UUID]) -> list[UUID]:
    """Oldest first. A linked device keeps its unsynced sets, and the one that is its cursor."""
    sets = change_sets.c
    query = select(sets.id).where(among(sets.id, ids)).order_by(sets.seq)
    if link := read_link(connection):
        query = query.where(sets.synced, sets.id.is_distinct_from(link.set_id))
    return list(connection.scalars(query))


def _fold(connection: Connection, ids: list[UUID]) -> None:
    *leaving, survivor = ids
    connection.execute(_FOLD, {"ids": ids, "survivor": survivor, "most": MOST_GONE})
    # A hub keeps the emptied sets: any of them may be the sync cursor of an offline device.
    if not is_hub(connection):
        connection.execute(delete(change_sets).where(among(change_sets.c.id, leaving)))
