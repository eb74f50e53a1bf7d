"""Loads an export into temporary tables, where it is checked and migrated before any of it counts.

The migrations build those tables, under their usual names. Until `set_aside` renames them they
hide the CRM's own from this connection, so any service can be run on the export.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import psycopg
from sqlalchemy import Column, Connection, MetaData, Table, text
from sqlalchemy.exc import DBAPIError

from crm_desktop.db.backup_file import BackupDamaged
from crm_desktop.db.bulk import driver
from crm_desktop.db.catalog import drop_indexes_and_keys, prepare_for_copy, run_on
from crm_desktop.db.engine import FOR_TRANSACTION, SCHEMA
from crm_desktop.db.migrate import known_revisions, run_scripts
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.features.exact_copy.package import TABLES, ExportPackage, wanted_rows

_BATCH_BYTES = 2 << 20
_TEMPORARY = text(
    "SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema() AND relkind = 'r'"
)
_ACTORS = ", ".join(f"'{actor}'" for actor in Actor)
_INVALID_ROWS = "holds rows that do not fit its tables"


@cache
def staged(table: Table) -> Table:
    """The export's rows of a table, once they are set aside."""
    return Table(f"staged_{table.name}", MetaData(), *(Column(c.name, c.type) for c in table.c))


class ExportStaging:
    """The temporary tables of one export, which last no longer than their transaction."""

    def __init__(self, connection: Connection, package: ExportPackage) -> None:
        self._connection, self._driver, self._package = connection, driver(connection), package
        self._indexes: list[str] = []

    def load(self, on_progress: Callable[[float], None]) -> None:
        revision = self._package.manifest.revision
        prepare_for_copy(self._connection)
        self._driver.execute(f"SET LOCAL search_path = pg_temp, {SCHEMA}, public, extensions")
        run_scripts(self._connection, "base", revision)
        names = self._tables()
        if not self._package.tables.keys() <= set(names):
            raise BackupDamaged(self._package.name, "does not hold the tables of CRM Desktop")
        scaffolding = drop_indexes_and_keys(self._driver, names)
        self._indexes = [each for each in scaffolding if each.startswith("CREATE INDEX")]
        run_on(self._connection, "TRUNCATE {}", names)
        with self._refusing_invalid_rows():
            self._fill(on_progress)
            self._driver.execute("".join(set(scaffolding).difference(self._indexes)))
            if revision != known_revisions()[-1]:
                self.build_indexes()
                run_scripts(self._connection, revision, "head")
        self._driver.execute(FOR_TRANSACTION)
        for table in TABLES:
            self._driver.execute(
                f"DELETE FROM pg_temp.{table.name} WHERE NOT ({wanted_rows(table)})"
            )
            self._check_owners(table)

    def build_indexes(self) -> None:
        """Builds the indexes on demand, since only migrations and services need them."""
        self._driver.execute("".join(self._indexes))
        self._indexes = []

    def set_aside(self) -> None:
        """Renames the tables to `staged_*`, and drops their keys: two rows may be one."""
        for name in self._tables():
            self._driver.execute(f"""
                ALTER TABLE pg_temp.{name} DROP CONSTRAINT IF EXISTS {name}_pkey CASCADE;
                ALTER TABLE pg_temp.{name} RENAME TO staged_{name}
            """)

    def discard(self) -> None:
        self._driver.execute("DISCARD TEMP")

    def _tables(self) -> list[str]:
        return list(self._connection.scalars(_TEMPORARY))

    def _fill(self, on_progress: Callable[[float], None]) -> None:
        counts, done = self._package.manifest.tables, 0
        for name in counts:
            table = f"pg_temp.{name}"
            rows = f"jsonb_populate_recordset(CAST(NULL AS {table}), CAST(%s AS jsonb))"
            for lines in _batches(self._package.lines(name)):
                array = f"[{b','.join(lines).decode()}]"
                self._driver.execute(f"INSERT INTO {table} SELECT * FROM {rows}", [array])
                done += len(lines)
                on_progress(done / max(done, sum(counts.values())))
            self._driver.execute(f"SET LOCAL default_statistics_target = 20; ANALYZE {table}")

    def _check_owners(self, table: Table) -> None:
        unknown = f"""
            SELECT FROM pg_temp.{table.name} WHERE origin NOT IN ({_ACTORS})
            OR jsonb_typeof(stamps) <> 'object' OR stamps @? '$.* ? (@.type() != "object")' LIMIT 1
        """
        if self._driver.execute(unknown).rowcount:
            raise BackupDamaged(self._package.name, _INVALID_ROWS)

    @contextmanager
    def _refusing_invalid_rows(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, DBAPIError, UnicodeDecodeError) as raised:
            error = getattr(raised, "orig", raised)
            if isinstance(error, psycopg.DataError | psycopg.IntegrityError | UnicodeDecodeError):
                raise BackupDamaged(self._package.name, _INVALID_ROWS) from None
            raise


def _batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        if (size := size + len(line)) >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
