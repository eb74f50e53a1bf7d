"""The connection to the hub, its errors and its listener, and making a server a hub.

Nothing is kept in the session, so a pooler may stand between.
"""

import logging
import os
import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from uuid import UUID

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy import text

from crm_desktop import CrmError
from crm_desktop.db.engine import FOR_TRANSACTION, SCHEMA, PgConnection, connect
from crm_desktop.db.locks import AdvisoryLock, lock_statements
from crm_desktop.db.migrate import known_revisions
from crm_desktop.db.notifications import listen_for_changes
from crm_desktop.domain.ids import new_id
from crm_desktop.services.core.agent_control import LEFT_HUB
from crm_desktop.services.core.database_health import HAS_RECORDS
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.hub_link import (
    HUB_ID,
    SyncState,
    has_open_restore,
    is_hub,
    note_restore,
    read_link,
    save_link,
)
from crm_desktop.services.core.store import Location, Store
from crm_desktop.sync.staging import SHARED

log = logging.getLogger(__name__)

# SQLSTATEs, or the classes that they begin with.
_NO_CONNECTION = "08"
_TEMPORARY = _NO_CONNECTION, "57", "25P03", "55P03"  # shutting down, silent too long, lock not free
_CANNOT_WRITE = "53", "42501", "25006"  # out of resources, no privilege, read-only

# The status names the hub already.
_PREAMBLE = re.compile(r"connection to server at .*? failed: +(FATAL: +|fe_sendauth: )?")
_REMEDIES = {
    "password": "Link again with the password in the URL, or put it in ~/.pgpass or PGPASSWORD.",
    "authentication": "Check the role and its password, and link again.",
    "certificate": "If your provider has its own authority, add sslrootcert=FILE to the URL.",
    "support ssl": "Turn TLS on there or, on a network that you trust, add sslmode=disable.",
    "pg_hba": "Let this computer in, in the server's settings.",
    "does not exist": "Check the URL, and link again.",
    "no such": "Check the URL, and link again.",
    "is needed": "Upgrade the server.",
}

# A laptop that falls asleep or off the network must not keep the hub's locks, whether the hub
# is waiting for its next statement, for its rows, or for it to take the hub's.
BEGIN = f"""
    BEGIN; {FOR_TRANSACTION}
    SET LOCAL datestyle = ISO; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '2min';
    SET LOCAL idle_in_transaction_session_timeout = '30s';
    SET LOCAL tcp_keepalives_idle = 15; SET LOCAL tcp_keepalives_interval = 5;
    SET LOCAL tcp_keepalives_count = 3; SET LOCAL tcp_user_timeout = '30s';
"""
LOCK = lock_statements(AdvisoryLock.MIGRATION, AdvisoryLock.MAIL, AdvisoryLock.WRITE)

_SHARED = frozenset(table.name for table in SHARED)
_RETRY_SECONDS = 30

_SCHEMA = f"SELECT oid FROM pg_namespace WHERE nspname = '{SCHEMA}'"
_WHICH = "SELECT pg_postmaster_start_time(), current_database()"
# Each must hold, or else its fault is named.
_CHECKS = {
    "current_setting('transaction_read_only') = 'off'": "That server is read-only. Use a primary.",
    "current_setting('server_encoding') = 'UTF8'": "That database must be in the UTF8 encoding.",
    f"coalesce(has_schema_privilege(({_SCHEMA}), 'CREATE'), "
    "has_database_privilege(current_database(), 'CREATE'))": (
        f"That role may not create the schema “{SCHEMA}”. Grant it CREATE on the database."
    ),
    "has_database_privilege(current_database(), 'TEMP')": (
        "That role may not make temporary tables. Grant it TEMP on the database."
    ),
    f"""(SELECT coalesce(bool_or(relname = 'change_sets'), true) FROM pg_class
         WHERE relkind = 'r' AND relnamespace = ({_SCHEMA}))""": (
        f"The schema “{SCHEMA}” there belongs to something else. Use another database."
    ),
    "EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm')": (
        "That server lacks the pg_trgm extension. Install PostgreSQL's contrib package there."
    ),
}


class SyncHalted(CrmError):
    """A sync stopped. Carries the state and the message for the status."""

    def __init__(self, state: SyncState, message: str) -> None:
        super().__init__(message)
        self.state = state


def unreachable(error: CrmError) -> SyncHalted:
    cause = str(error).replace("the database", "the hub", 1).rstrip(".")
    cause = _PREAMBLE.sub("", cause)
    for sign, remedy in _REMEDIES.items():
        if sign in cause.lower() and "no such file" not in cause.lower():
            return SyncHalted(SyncState.FAILED, f"{cause}. {remedy}")
    return SyncHalted(SyncState.OFFLINE, f"{cause}. Your changes are kept here until it is back.")


def as_halt(error: Exception) -> SyncHalted:
    if isinstance(error, CrmError):
        return SyncHalted(getattr(error, "state", SyncState.FAILED), str(error))
    if isinstance(error, psycopg.Error):
        code = error.sqlstate or _NO_CONNECTION
        if code.startswith(_TEMPORARY):
            return SyncHalted(SyncState.OFFLINE, "The connection to the hub was lost.")
        if code.startswith(_CANNOT_WRITE):
            remedy = "Check its free space, and that the role may write."
            return SyncHalted(
                SyncState.FAILED, f"The hub says: {error.diag.message_primary}. {remedy}"
            )
    log.error("A sync failed", exc_info=error)
    return SyncHalted(
        SyncState.FAILED, f"Sync failed ({type(error).__name__}). Nothing is lost; see the log."
    )


class HubSnapshot(NamedTuple):
    """The hub's schema revision, id and newest change set, as read in one query."""

    revision: str | None = None
    hub_id: str | None = None
    at_cursor: UUID | None = None
    seq: int = 0  # of the newest change set
    set_id: UUID | None = None
    has_records: bool = False
    has_purge_to_finish: bool = False

    @property
    def is_up_to_date(self) -> bool:
        return self.revision == known_revisions()[-1]


def hub_snapshot_sql(cursor: int) -> str:
    return f"""
        SELECT (SELECT version_num FROM alembic_version),
               (SELECT value #>> '{{}}' FROM device_settings WHERE key = '{HUB_ID}'),
               (SELECT id FROM change_sets WHERE seq = {cursor}),
               (SELECT coalesce(max(seq), 0) FROM change_sets),
               (SELECT id FROM change_sets ORDER BY seq DESC LIMIT 1),
               {HAS_RECORDS}, EXISTS (SELECT FROM arrivals WHERE topic = 'tombstones')
    """


class Hub:
    """Connects when first used, and again after `close`."""

    def __init__(self, conninfo: str) -> None:
        self.conninfo = conninfo
        self._connection: PgConnection | None = None

    def open(self) -> PgConnection:
        if self._connection is None:
            try:
                self._connection = connect(self.conninfo)
            except CrmError as error:
                raise unreachable(error) from error
        return self._connection

    def as_store(self, device: Store) -> Store:
        """A store for working on the hub directly. Opening it makes or upgrades its tables."""
        return Store(Location(device.location.data_dir, self.conninfo), device.hooks)

    def ask(self, statements: str) -> list[tuple[Any, ...]]:
        """One round trip. Returns the rows of the last statement that has any."""
        rows = []
        for result in self.open().execute(statements).results():
            if result.description:
                rows = result.fetchall()
        return rows

    def read(self, query: str) -> list[tuple[Any, ...]]:
        """Inside a transaction, or as one of its own."""
        return self.ask(FOR_TRANSACTION + query)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Joins the open transaction, if any. After a failure, close the connection."""
        is_own = self.open().info.transaction_status == TransactionStatus.IDLE
        if is_own:
            self.ask(BEGIN)
        yield
        if is_own:
            self.ask("COMMIT")

    def survey(self, cursor: int = 0) -> HubSnapshot:
        try:
            return HubSnapshot(*self.read(hub_snapshot_sql(cursor))[0])
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
            with suppress(psycopg.errors.UndefinedTable, IndexError):
                return HubSnapshot(self.read("SELECT version_num FROM crm.alembic_version")[0][0])
        return HubSnapshot()

    def interrupt(self) -> None:
        """From any thread. Whatever waits for the network fails at once."""
        with suppress(OSError, psycopg.Error):
            if connection := self._connection:
                with socket.socket(fileno=os.dup(connection.fileno())) as end:
                    end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()


class HubListener:
    """Listens for changes on the hub. A pooler passes none on, so the hub is polled too."""

    def __init__(self, conninfo: str, on_change: Callable[[], None]) -> None:
        self._conninfo, self._on_change, self._closed = conninfo, on_change, threading.Event()
        # Connecting cannot be interrupted, so quitting leaves it behind.
        threading.Thread(target=self._listen, name="doorbell", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _listen(self) -> None:
        while not self._closed.is_set():
            with suppress(CrmError, psycopg.Error), connect(self._conninfo) as connection:
                if connection.is_pooled:
                    return
                for tables in listen_for_changes(connection, self._closed):
                    if tables and not _SHARED.isdisjoint(tables):
                        self._on_change()
            self._closed.wait(_RETRY_SECONDS)


def check_server(store: Store, hub: Hub) -> None:
    """Raises unless the server can be a hub. It changes nothing."""
    with store.transaction() as connection:
        if is_hub(connection) and not has_open_restore(connection):
            raise SyncHalted(
                SyncState.FAILED, "This database is a hub itself. Leave out --database-url."
            )
        if [tuple(connection.execute(text(_WHICH)).one())] == hub.ask(_WHICH):
            raise SyncHalted(
                SyncState.FAILED, "That URL leads to this very CRM. A hub is another database."
            )
    (results,) = hub.ask(f"SELECT {', '.join(_CHECKS)}")
    for holds, fault in zip(results, _CHECKS.values(), strict=True):
        if not holds:
            raise SyncHalted(SyncState.FAILED, fault)
    require_known(hub.survey().revision)


def require_known(revision: str | None) -> None:
    if revision and revision not in known_revisions():
        raise SyncHalted(
            SyncState.FAILED,
            "A newer version of CRM Desktop has upgraded the hub. Update this one to sync again. "
            "Until then it works as usual, and your changes wait.",
        )


def prepare_hub(store: Store, hub: Hub) -> str:
    """Makes or upgrades its tables, and returns its id."""
    with hub.as_store(store) as remote, remote.transaction(AdvisoryLock.WRITE) as connection:
        if has_open_restore(connection):  # A laptop's backup was restored there, to make a hub.
            save_link(connection, None)
            set_device_setting(connection, LEFT_HUB, None)
            note_restore(connection, is_open=False)
        if read_link(connection):
            raise SyncHalted(
                SyncState.FAILED, "That CRM is linked to a hub itself. Link to that hub."
            )
        hub_id: str = device_setting(connection, HUB_ID) or str(new_id())
        set_device_setting(connection, HUB_ID, hub_id)
    return hub_id
