"""The SQL that copies change sets and their rows to a staging table in the other database.

They are read by one statement, so they are consistent, and sent by one COPY, so round trips do not
grow with them. Each line is a table's name, an id, and the row as text, or null if it is gone.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from uuid import UUID

import psycopg
from sqlalchemy import Table

from crm_desktop.db.bulk import uuid_array
from crm_desktop.db.tables.base import tables_stored
from crm_desktop.db.tables.behaviour import Storage
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.services.core.journal.redaction import BLANK_IMPORT_LABEL, BLANK_LABEL

SHARED = tables_stored(Storage.SHARED)

Raw = psycopg.Connection[Any]

STAGE = "CREATE TEMP TABLE staged (table_name text, id uuid, content text) ON COMMIT DROP;"
INDEX_STAGE = "CREATE INDEX ON staged (table_name, id); ANALYZE staged (table_name, id);"
STAGED_TABLES = "SELECT array_agg(DISTINCT table_name) FROM staged"
# How a change set is stored by those who did not make it.
AS_ARRIVED = {'"step"': "CAST(NULL AS text)", '"arrived"': "true", '"synced"': "true"}

_IN_MEMORY, _CHUNK = 8 << 20, 1 << 18
_ROW_BY_NAME = " ".join(
    f"WHEN '{t.name}' THEN (SELECT CAST(t.* AS text) FROM {t.name} AS t WHERE id = named.id)"
    for t in SHARED
)


def columns_of(table: Table, *but: str) -> list[str]:
    """Those that can be written, quoted."""
    return [f'"{c.name}"' for c in table.c if c.computed is None and c.name not in but]


def ids_literal(ids: Iterable[UUID | str]) -> str:
    return f"CAST('{uuid_array(map(str, ids))}' AS uuid[])"


def extra_rows_sql(rows: Mapping[str, Collection[UUID]]) -> str:
    """Further rows for `select_changes_sql`."""
    return "".join(
        f" UNION SELECT '{name}', unnest({ids_literal(ids)})" for name, ids in rows.items()
    )


def select_changes_sql(condition: str, further: str = "") -> str:
    """Selects change sets, their rows, and the change sets that they blanked, undid or redid."""
    return f"""
        WITH chosen AS (SELECT id, reverts FROM change_sets WHERE {condition}),
        journalled AS (
            SELECT table_name, unnest(row_ids) AS id FROM changes
            WHERE change_set_id = ANY(ARRAY(SELECT id FROM chosen)) AND action <> 'rely'
        ),
        named AS (SELECT DISTINCT * FROM journalled {further}),
        undone AS (
            SELECT id, reverts FROM change_sets
            WHERE group_id = ANY(ARRAY(SELECT reverts FROM chosen WHERE reverts IS NOT NULL))
        ),
        sets AS (
            SELECT id FROM chosen UNION SELECT id FROM undone
            UNION SELECT id FROM change_sets WHERE group_id = ANY(ARRAY(SELECT reverts FROM undone))
            UNION SELECT id FROM journalled WHERE table_name = 'change_sets'
        )
        SELECT table_name, id, CASE table_name {_ROW_BY_NAME} END FROM named
        WHERE table_name <> 'change_sets'
        UNION ALL SELECT 'change_sets', id, CAST(t.* AS text) FROM change_sets AS t
        WHERE id = ANY(ARRAY(SELECT id FROM sets))
        UNION ALL SELECT 'changes', change_set_id, CAST(t.* AS text) FROM changes AS t
        WHERE change_set_id = ANY(ARRAY(SELECT id FROM sets))
        UNION ALL SELECT 'head', id, CAST(seq AS text) FROM change_sets
        WHERE seq = (SELECT max(seq) FROM change_sets)
    """


@contextmanager
def spool(folder: Path) -> Iterator[IO[bytes]]:
    """Holds rows between two databases, so that no local lock waits for the network."""
    with SpooledTemporaryFile(_IN_MEMORY, dir=str(folder)) as file:
        yield file


def copy_out(source: Raw, query: str, file: IO[bytes]) -> None:
    with source.cursor() as cursor, cursor.copy(f"COPY ({query}) TO STDOUT") as copy:
        for line in copy:
            file.write(line)


def copy_in(target: Raw, table: str, file: IO[bytes]) -> None:
    file.seek(0)
    with target.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
        while chunk := file.read(_CHUNK):
            copy.write(chunk)


def staged_rows(table: Table, condition: str = "true") -> str:
    # OFFSET 0 has each row parsed once, rather than once for each column.
    return f"""(
        SELECT (parsed).* FROM (
            SELECT CAST(content AS {table.name}) AS parsed FROM staged
            WHERE table_name = '{table.name}' AND content IS NOT NULL AND {condition} OFFSET 0
        ) AS lines
    )"""


def staged_ids(table: Table, condition: str = "true") -> str:
    return f"ARRAY(SELECT id FROM staged WHERE table_name = '{table.name}' AND {condition})"


def upsert_sql(table: Table) -> str:
    names = ", ".join(columns_of(table))
    # Whether a reminder was shown is each device's own business.
    updates = ", ".join(f"{c} = excluded.{c}" for c in columns_of(table, "id", "reminded_for"))
    return f"""
        INSERT INTO {table.name} ({names}) SELECT {names} FROM {staged_rows(table)} AS rows
        ON CONFLICT (id) DO UPDATE SET {updates};
    """


def store_journal_sql(is_own: str = "NOT held.arrived") -> str:
    """Stores staged change sets. A known one can only lose entries and its label, to a purge."""
    heads, entries = columns_of(change_sets, "seq"), ", ".join(columns_of(changes, "id"))
    return f"""
        DELETE FROM changes AS held WHERE change_set_id = ANY({staged_ids(change_sets)})
        AND NOT EXISTS (
            SELECT FROM {staged_rows(changes)} AS sent
            WHERE (sent.change_set_id, sent.action, sent.table_name, sent.row_ids[1])
                = (held.change_set_id, held.action, held.table_name, held.row_ids[1])
              AND sent.field IS NOT DISTINCT FROM held.field
              AND sent.old IS NOT DISTINCT FROM held.old AND sent.new IS NOT DISTINCT FROM held.new
        );
        UPDATE change_sets AS held
        SET synced = true,
            reverted = CASE WHEN {is_own} THEN held.reverted ELSE sent.reverted END,
            label = CASE WHEN sent.label IN ('{BLANK_LABEL}', '{BLANK_IMPORT_LABEL}')
                         THEN sent.label ELSE held.label END,
            step = CASE WHEN EXISTS (SELECT FROM changes WHERE change_set_id = held.id)
                        THEN held.step END
        FROM {staged_rows(change_sets)} AS sent WHERE held.id = sent.id;
        WITH new AS (
            INSERT INTO change_sets ({", ".join(heads)})
            SELECT {", ".join(AS_ARRIVED.get(c, c) for c in heads)}
            FROM {staged_rows(change_sets)} AS sent ORDER BY seq
            ON CONFLICT (id) DO NOTHING RETURNING id
        )
        INSERT INTO changes ({entries}) SELECT {entries} FROM {staged_rows(changes)} AS sent
        WHERE change_set_id IN (SELECT id FROM new) ORDER BY id;
    """
