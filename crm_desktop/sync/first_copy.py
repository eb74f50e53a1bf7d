"""Fills an empty database from a full one as a restore would: rows first, indexes afterwards."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple
from uuid import UUID

import psycopg
from sqlalchemy import Table

from crm_desktop.db.bulk import driver
from crm_desktop.db.catalog import drop_indexes_and_keys
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.base import tables_stored
from crm_desktop.db.tables.behaviour import Storage
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.services.core.database_health import HAS_RECORDS
from crm_desktop.services.core.store import Store, announce
from crm_desktop.sync.hub import BEGIN, LOCK, Hub
from crm_desktop.sync.staging import (
    AS_ARRIVED,
    SHARED,
    Raw,
    columns_of,
    copy_in,
    copy_out,
    ids_literal,
    spool,
)

Files = dict[Table, IO[bytes]]


class _Journal(NamedTuple):
    is_used: bool  # the database has records, or has purged some
    sets: list[UUID]
    deleting: list[UUID]  # the change sets that deleted something


_TABLES = (*SHARED, *tables_stored(Storage.DERIVED))
_ALL = (*_TABLES, change_sets, changes)
_ONE_MOMENT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
_JOURNAL = f"""
    SELECT {HAS_RECORDS} OR EXISTS (SELECT FROM tombstones), ARRAY(SELECT id FROM change_sets),
           ARRAY(SELECT DISTINCT change_set_id FROM changes WHERE action = 'delete')
"""


def copy_to_hub(store: Store, hub: Hub) -> int:
    """Copies this CRM to the hub, if that is empty. Returns how many change sets were copied."""
    with _files(store.location.data_dir) as files:
        target = _Journal(*hub.read(_JOURNAL)[0])
        with store.transaction() as connection:
            driver(connection).execute(_ONE_MOMENT)
            count = _read(driver(connection), target, files)
        if not count:
            return 0
        with hub.transaction():
            return count if _write(hub.open(), target, files) else 0


def copy_from_hub(store: Store, hub: Hub) -> int:
    with _files(store.location.data_dir) as files:
        with store.transaction() as connection:
            target = _journal_of(driver(connection))
        hub.ask(BEGIN + _ONE_MOMENT)
        count = _read(hub.open(), target, files)
        hub.ask("COMMIT")
        with store.transaction() as connection:
            announce(connection, *(table.name for table in _ALL))
            return count if count and _write(driver(connection), target, files) else 0


@contextmanager
def _files(folder: Path) -> Iterator[Files]:
    with ExitStack() as opened:
        yield {table: opened.enter_context(spool(folder)) for table in _ALL}


def _journal_of(database: Raw) -> _Journal:
    (found,) = database.execute(_JOURNAL)
    return _Journal(*found)


def _read(source: Raw, target: _Journal, files: Files) -> int:
    sets = _journal_of(source).sets
    was_emptied = not set(target.deleting) <= set(sets)
    if target.is_used or was_emptied:
        return 0
    for table in _filled(source, _ALL):
        copy_out(source, _query(table, target.sets), files[table])
    return len(sets)


def _query(table: Table, held: list[UUID]) -> str:
    names = _columns(table)
    if table is change_sets:
        names = [AS_ARRIVED.get(name, name) for name in names]
    new = {
        change_sets: "id <> ALL({}) ORDER BY seq",
        changes: "change_set_id <> ALL({}) ORDER BY id",
    }
    condition = new.get(table, "true").format(ids_literal(held))
    return f"SELECT {', '.join(names)} FROM {table.name} WHERE {condition}"


def _columns(table: Table) -> list[str]:
    return columns_of(table, *(column.name for column in table.c if column.identity))


def _write(target: Raw, expected: _Journal, files: Files) -> bool:
    target.execute(f"{LOCK} SET LOCAL maintenance_work_mem = '256MB'")
    found = _journal_of(target)
    if found.is_used or set(found.sets) != set(expected.sets):
        return False
    _lock_tables(target)
    filled = [table for table in _ALL if files[table].tell()]
    scaffolding = drop_indexes_and_keys(target, (table.name for table in _ALL))
    occupied = _filled(target, _TABLES)
    for table in filled:
        _fill(target, table, files[table], is_occupied=table in occupied)
    target.execute("".join(scaffolding))
    target.execute(
        f"SET LOCAL default_statistics_target = 20; ANALYZE {', '.join(t.name for t in filled)}"
    )
    return True


def _lock_tables(target: Raw) -> None:
    """All at once or not at all, since waiting with some in hand could deadlock a reader."""
    names = ", ".join(metadata.tables)
    while True:
        try:
            target.execute(f"SAVEPOINT free; LOCK {names} NOWAIT; RELEASE free")
            return
        except psycopg.errors.LockNotAvailable:
            target.execute("ROLLBACK TO free; RELEASE free; SELECT pg_sleep(0.02)")


def _fill(target: Raw, table: Table, file: IO[bytes], *, is_occupied: bool) -> None:
    """An empty CRM may still have settings and views. They stay, unless the copy has its own."""
    names = ", ".join(_columns(table))
    if is_occupied:
        target.execute(f"CREATE TEMP TABLE aside AS TABLE {table.name}; DELETE FROM {table.name}")
    copy_in(target, f"{table.name} ({names})", file)
    if is_occupied:
        target.execute(f"""
            INSERT INTO {table.name} ({names}) SELECT {names} FROM aside ON CONFLICT DO NOTHING;
            DROP TABLE aside
        """)


def _filled(database: Raw, tables: tuple[Table, ...]) -> list[Table]:
    probes = ", ".join(f"EXISTS (SELECT FROM {table.name})" for table in tables)
    (found,) = database.execute(f"SELECT {probes}")
    return [table for table, has_rows in zip(tables, found, strict=True) if has_rows]
