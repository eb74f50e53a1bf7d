"""Brings a database up to this version's schema."""

from collections.abc import Callable

from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError, OperationalError

from crm_desktop import CrmError
from crm_desktop.db.catalog import lock_everything, revision_of
from crm_desktop.db.engine import SCHEMA
from crm_desktop.db.locks import AdvisoryLock, hold_until_commit
from crm_desktop.db.tables import metadata
from crm_desktop.system.paths import bundled


def migrate(
    connection: Connection, progress: Callable[[str], None], back_up: Callable[[Connection], object]
) -> None:
    """Runs in the one transaction, so a crash leaves the old schema whole."""
    try:
        if _is_current(connection):
            return
        hold_until_commit(connection, AdvisoryLock.MIGRATION)
        if _is_current(connection):  # Another process came first.
            return
        if revision_of(connection):
            progress("Backing up your data, to upgrade it…")
            lock_everything(connection)
            back_up(connection)
            progress("Upgrading your data…")
        else:
            progress("Preparing the tables…")
        upgrade(connection)
    except OperationalError:
        raise
    except DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise CrmError(f"Cannot set up the database: {cause}") from error


def known_revisions() -> list[str]:
    """They are numbered, so the usual start never pays for importing Alembic."""
    return sorted(path.name.split("_")[0] for path in bundled("migrations").glob("versions/*.py"))


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    if connection.scalar(text(f"SELECT 1 FROM pg_namespace WHERE nspname = '{SCHEMA}'")) is None:
        connection.execute(text(f"CREATE SCHEMA {SCHEMA}"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    command.upgrade(config, revision)


def run_scripts(connection: Connection, after: str, up_to: str) -> None:
    """Migrates whichever schema comes first in the search path, and records no revision."""
    from alembic.migration import MigrationContext
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(bundled("migrations"))).iterate_revisions(up_to, after)
    context = MigrationContext.configure(connection, opts={"target_metadata": metadata})
    with Operations.context(context):
        for script in reversed(list(scripts)):
            script.module.upgrade()


def _is_current(connection: Connection) -> bool:
    # Rolled back, since the read's lock would stall another process that is upgrading.
    with connection.begin_nested() as savepoint:
        current, known = revision_of(connection), known_revisions()
        savepoint.rollback()
    if current and current not in known:
        raise CrmError("This CRM was saved by a newer version of CRM Desktop. Update the app.")
    return current == known[-1]
