"""Dumps every table to a backup file, and loads them back from one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import psycopg
from psycopg import sql
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from crm_desktop import CrmError
from crm_desktop.db.backup_file import (
    BackupDamaged,
    BackupManifest,
    BackupReader,
    BackupTooNew,
    BackupWriter,
    DumpedTable,
    reading_dump,
    writing_dump,
)
from crm_desktop.db.bulk import driver
from crm_desktop.db.catalog import (
    VERSION_TABLE,
    drop_indexes_and_keys,
    names,
    prepare_for_copy,
    revision_of,
    run_on,
    stored_columns,
)
from crm_desktop.db.engine import SCHEMA
from crm_desktop.db.migrate import known_revisions, upgrade
from crm_desktop.db.tables.base import behaviours
from crm_desktop.system.atomic_files import atomic_write
from crm_desktop.system.progress import ProgressCallback, progress_range

_REPORT_EVERY = 10_000
_SIZE = text("SELECT pg_table_size(quote_ident(:table))")

# Only ever forwards, since no rollback takes a sequence back.
_ADVANCE_SEQUENCES = text(f"""
    SELECT format('SELECT setval(%1$L, greatest(max(%2$I), nextval(%1$L))) FROM %3$I',
                  counter, column_name, table_name)
    FROM information_schema.columns,
         pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) AS counter
    WHERE table_schema = '{SCHEMA}' AND counter IS NOT NULL
""")


def dump(
    connection: Connection, path: Path, device_id: UUID, report: ProgressCallback
) -> BackupManifest:
    """Writes a backup, and verifies it before it takes its name. The data must not change."""
    if path.exists() and not path.is_file():
        raise CrmError(f"Cannot write a backup to {path}: it is not a file.")
    prepare_for_copy(connection)
    made_at, revision = datetime.now(UTC), str(revision_of(connection))
    with atomic_write(path) as draft:
        with writing_dump(draft, progress_range(report, 0.8, 0.85)) as writer:
            tables = dict(_dump_tables(connection, writer, progress_range(report, 0, 0.8)))
            manifest = BackupManifest(
                revision, made_at, str(device_id), last_change(connection), tables
            )
            writer.describe(manifest)
        with reading_dump(draft, f"The copy written to {path}") as written:
            written.verify_checksum(progress_range(report, 0.85, 0.9))
            written.check_rows(progress_range(report, 0.9, 1))
    return manifest


def last_change(connection: Connection) -> str | None:
    newest = text("SELECT id::text FROM change_sets ORDER BY seq DESC LIMIT 1")
    change_id: str | None = connection.scalar(newest)
    return change_id


def _dump_tables(
    connection: Connection, writer: BackupWriter, report: ProgressCallback
) -> Iterator[tuple[str, DumpedTable]]:
    tables = stored_columns(connection)
    left_out = {table.name for table, behaviour in behaviours() if not behaviour.backed_up}
    sizes = {table: connection.scalar(_SIZE, {"table": table}) + 1 for table in tables}
    sizes |= dict.fromkeys(left_out & tables.keys(), 1)
    done, total = 0, sum(sizes.values())
    for table, columns in tables.items():
        rows = written = 0
        source = "(SELECT {1} FROM {0} LIMIT 0)" if table in left_out else "{0} ({1})"
        statement = sql.SQL(f"COPY {source} TO STDOUT").format(names([table]), names(columns))
        with writer.table(table) as out, driver(connection).cursor().copy(statement) as lines:
            for rows, line in enumerate(lines, 1):
                written += out.write(line)
                if rows % _REPORT_EVERY == 1:
                    report("Backing up…", (done + min(written, sizes[table])) / total)
        done += sizes[table]
        yield table, DumpedTable(columns, rows)


def check_version(backup: BackupReader) -> None:
    if backup.manifest.revision not in known_revisions():
        raise BackupTooNew(backup.name)


def load(connection: Connection, backup: BackupReader, report: ProgressCallback) -> None:
    """Needs `lock_everything`. An older backup is loaded into its own schema, then migrated."""
    prepare_for_copy(connection)
    is_older = backup.manifest.revision != revision_of(connection)
    with _translating_errors(backup):
        if is_older:
            run_on(connection, "DROP TABLE {}", [VERSION_TABLE, *stored_columns(connection)])
            upgrade(connection, backup.manifest.revision)
        tables = _matching_tables(connection, backup)
        rebuilds = drop_indexes_and_keys(driver(connection), tables)
        run_on(connection, "TRUNCATE {}", tables)
        _copy_in(connection, backup, progress_range(report, 0, 0.5))
        _rebuild_indexes(connection, rebuilds, progress_range(report, 0.5, 0.95))
        for statement in connection.scalars(_ADVANCE_SEQUENCES).all():
            driver(connection).execute(statement)
        report("Finishing…", 0.95)
        run_on(connection, "ANALYZE {}", tables)
        if is_older:
            upgrade(connection)


def _matching_tables(connection: Connection, backup: BackupReader) -> list[str]:
    ours = {table: sorted(columns) for table, columns in stored_columns(connection).items()}
    if ours != {table: sorted(held.columns) for table, held in backup.manifest.tables.items()}:
        raise BackupDamaged(backup.name, "does not hold the tables of this version of CRM Desktop")
    return list(ours)


def _copy_in(connection: Connection, backup: BackupReader, report: ProgressCallback) -> None:
    done = 0
    for table, (columns, rows) in backup.manifest.tables.items():
        statement = sql.SQL("COPY {} ({}) FROM STDIN").format(names([table]), names(columns))
        with driver(connection).cursor() as cursor:
            with cursor.copy(statement) as copy:
                for block in backup.blocks(table):
                    copy.write(block)
                    done += len(block)
                    report("Restoring…", done / backup.unpacked_bytes)
            if cursor.rowcount != rows:
                raise BackupDamaged(backup.name)


def _rebuild_indexes(connection: Connection, rebuilds: list[str], report: ProgressCallback) -> None:
    for done, statement in enumerate(rebuilds):
        report("Building indexes…", done / len(rebuilds))
        driver(connection).execute(statement)


@contextmanager
def _translating_errors(backup: BackupReader) -> Iterator[None]:
    try:
        yield
    except (psycopg.Error, DBAPIError) as raised:
        error = getattr(raised, "orig", raised)
        if isinstance(error, psycopg.DataError | psycopg.IntegrityError):
            raise BackupDamaged(backup.name, "holds rows that do not fit its tables") from None
        if isinstance(error, psycopg.OperationalError):
            raise
        cause = str(error).splitlines()[0]
        raise CrmError(f"Cannot restore: {cause}. Nothing was changed.") from raised
