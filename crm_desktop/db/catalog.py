"""Whole-schema operations: list, lock and unindex the tables.

They ask the server's catalog, since before a migration it differs from `metadata`.
"""

from collections.abc import Iterable
from typing import Any

import psycopg
from psycopg import sql
from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, text
from sqlalchemy.exc import OperationalError

from crm_desktop import CrmError
from crm_desktop.db.bulk import driver
from crm_desktop.db.engine import SCHEMA
from crm_desktop.db.locks import AdvisoryLock, hold_until_commit
from crm_desktop.system.progress import ProgressCallback, ignore_progress

VERSION_TABLE = "alembic_version"

# Each try gives up long before Postgres would end someone's query to break a deadlock.
_TRY_MS = 250
_TRIES = 480

_COLUMNS = text(f"""
    SELECT relname::text, array_agg(attname::text ORDER BY attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = '{SCHEMA}'::regnamespace AND relkind = 'r' AND relname <> '{VERSION_TABLE}'
      AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY relname ORDER BY relname
""")
# A hosted server may have other defaults for these.
_FOR_COPY = """
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 1
"""

_INDEXES_AND_KEYS = """
    SELECT format('DROP INDEX %%s;', CAST(indexrelid AS regclass)),
           pg_get_indexdef(indexrelid) || ';'
    FROM pg_index WHERE NOT indisunique AND indrelid = ANY(CAST(%(tables)s AS regclass[]))
    UNION ALL
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I;', CAST(conrelid AS regclass), conname),
           format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s;', CAST(conrelid AS regclass), conname,
                  pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(CAST(%(tables)s AS regclass[]))
"""


def stored_columns(connection: Connection) -> dict[str, list[str]]:
    """By table, without those that the server computes."""
    return {row[0]: row[1] for row in connection.execute(_COLUMNS)}


def revision_of(connection: Connection) -> str | None:
    if connection.scalar(text(f"SELECT to_regclass('{SCHEMA}.{VERSION_TABLE}')")) is None:
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision


def prepare_for_copy(connection: Connection) -> None:
    connection.exec_driver_sql(_FOR_COPY)


def names(items: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, items))


def run_on(connection: Connection, statement: str, tables: Iterable[str]) -> None:
    written = sql.SQL(statement).format(names(tables)).as_string(driver(connection))
    connection.exec_driver_sql(written)


def lock_everything(connection: Connection, report: ProgressCallback = ignore_progress) -> None:
    """Takes every table lock and advisory lock, until the transaction ends."""
    for _ in range(_TRIES):
        try:
            with connection.begin_nested():  # A failed try lets go of all that it took.
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {_TRY_MS}")
                hold_until_commit(connection, *AdvisoryLock)
                run_on(connection, "LOCK TABLE {}", [VERSION_TABLE, *stored_columns(connection)])
                connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            return
        except OperationalError as error:
            if not isinstance(error.orig, LockNotAvailable):
                raise
            report("Waiting for other work to finish…", 0)
    raise CrmError("The CRM is busy with other work, such as an import. Try again afterwards.")


def drop_indexes_and_keys(pg: psycopg.Connection[Any], tables: Iterable[str]) -> list[str]:
    """Drops the foreign keys and plain indexes, and returns the statements that put them back.

    Tables can then be filled in any order, and each index and key is checked in one pass.
    """
    parts = pg.execute(_INDEXES_AND_KEYS, {"tables": list(tables)}).fetchall()
    pg.execute("".join(drop for drop, _ in parts))
    return [put_back for _, put_back in parts]
