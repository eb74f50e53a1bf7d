"""Fills a database as a released version left it, from the backups in `tests/released`."""

from uuid import UUID

from sqlalchemy import text

from crm_desktop.db.backup_file import reading_dump
from crm_desktop.db.bulk import driver
from crm_desktop.db.engine import make_engine
from crm_desktop.db.migrate import upgrade


def load_as_released(conninfo, backup_path):
    """Returns the id of the device that it was."""
    engine = make_engine(conninfo)
    with reading_dump(backup_path, "It") as backup, engine.begin() as connection:
        upgrade(connection, backup.manifest.revision)
        connection.execute(text("SET LOCAL session_replication_role = replica"))
        connection.execute(text(f"TRUNCATE {', '.join(backup.manifest.tables)}"))
        for table, (columns, _) in backup.manifest.tables.items():
            quoted = ", ".join(f'"{name}"' for name in columns)
            with driver(connection).cursor().copy(f"COPY {table} ({quoted}) FROM STDIN") as copy:
                for block in backup.blocks(table):
                    copy.write(block)
        for table, column in ("change_sets", "seq"), ("changes", "id"):
            counter = f"pg_get_serial_sequence('{table}', '{column}')"
            connection.execute(text(f"SELECT setval({counter}, max({column})) FROM {table}"))
    engine.dispose()
    return UUID(backup.manifest.device_id)
