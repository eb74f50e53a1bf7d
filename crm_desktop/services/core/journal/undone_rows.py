"""Keeps the rows that the undoing of an import takes out, so that it can be redone."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Table, delete, select, text, update

from crm_desktop.db.bulk import among, array_text, batches
from crm_desktop.db.tables.journal import change_sets, undone_rows

_KEPT = undone_rows.c


def keep_rows(connection: Connection, undo_id: UUID, table: Table, ids: Collection[UUID]) -> None:
    copy = text(f"""
        INSERT INTO undone_rows (undo_id, table_name, row_id, content)
        SELECT :undo, '{table.name}', id, to_jsonb(doomed.*) FROM {table.name} AS doomed
        WHERE id = ANY(CAST(:ids AS uuid[])) ON CONFLICT DO NOTHING
    """)
    connection.execute(copy, {"undo": undo_id, "ids": array_text(ids)})


def kept_rows(
    connection: Connection, undo_id: UUID, table: Table
) -> Iterator[list[dict[str, Any]]]:
    """In batches. A column that was added to the table since is left to its default."""
    ours = _KEPT.undo_id == undo_id, _KEPT.table_name == table.name
    if not (sample := connection.scalar(select(_KEPT.content).where(*ours).limit(1))):
        return
    names = ", ".join(f'kept."{column.name}"' for column in table.c if column.name in sample)
    query = text(f"""
        SELECT {names} FROM undone_rows, jsonb_populate_record(NULL::{table.name}, content) AS kept
        WHERE undo_id = :undo AND undone_rows.table_name = '{table.name}'
          AND undone_rows.row_id = ANY(CAST(:ids AS uuid[]))
    """)
    for ids in batches(connection.scalars(select(_KEPT.row_id).where(*ours)).all()):
        rows = connection.execute(query, {"undo": undo_id, "ids": array_text(ids)})
        yield list(map(dict, rows.mappings()))


def discard_kept_rows(connection: Connection, *which: ColumnElement[bool]) -> int:
    """Of all undos, or of these change sets, which can then no longer be redone."""
    holding = select(_KEPT.undo_id).where(_KEPT.undo_id == change_sets.c.id).exists()
    ended = update(change_sets).where(change_sets.c.reverts.is_not(None), holding, *which)
    ids = connection.scalars(ended.values(step=None).returning(change_sets.c.id)).all()
    return connection.execute(delete(undone_rows).where(among(_KEPT.undo_id, ids))).rowcount
