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

from crm_desktop import CrmError
from crm_desktop.db.engine import FOR_TRANSACTION, Line, connect
from crm_desktop.db.locks import Lock, taking
from crm_desktop.db.migrate import known_revisions
from crm_desktop.db.notifications import hear
from crm_desktop.services.core.database_health import HAS_RECORDS
from crm_desktop.services.core.hub_link import HUB_ID, State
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
LOCK = taking(Lock.MIGRATION, Lock.MAIL, Lock.WRITE)

_SHARED = frozenset(table.name for table in SHARED)
_RETRY_SECONDS = 30


class Halt(CrmError):
    """A sync stopped. Carries the state and the message for the status."""

    def __init__(self, state: State, message: str) -> None:
        super().__init__(message)
        self.state = state


def unreachable(error: CrmError) -> Halt:
    cause = str(error).replace("the database", "the hub", 1).rstrip(".")
    cause = _PREAMBLE.sub("", cause)
    for sign, remedy in _REMEDIES.items():
        if sign in cause.lower() and "no such file" not in cause.lower():
            return Halt(State.FAILED, f"{cause}. {remedy}")
    return Halt(State.OFFLINE, f"{cause}. Your changes are kept here until it is back.")


def as_halt(error: Exception) -> Halt:
    if isinstance(error, CrmError):
        return Halt(getattr(error, "state", State.FAILED), str(error))
    if isinstance(error, psycopg.Error):
        code = error.sqlstate or _NO_CONNECTION
        if code.startswith(_TEMPORARY):
            return Halt(State.OFFLINE, "The connection to the hub was lost.")
        if code.startswith(_CANNOT_WRITE):
            remedy = "Check its free space, and that the role may write."
            return Halt(State.FAILED, f"The hub says: {error.diag.message_primary}. {remedy}")
    log.error("A sync failed", exc_info=error)
    return Halt(
        State.FAILED, f"Sync failed ({type(error).__name__}). Nothing is lost; see the log."
    )


class Survey(NamedTuple):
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


def surveying(cursor: int) -> str:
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
        self._connection: Line | None = None

    def open(self) -> Line:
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

    def survey(self, cursor: int = 0) -> Survey:
        try:
            return Survey(*self.read(surveying(cursor))[0])
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
            with suppress(psycopg.errors.UndefinedTable, IndexError):
                return Survey(self.read("SELECT version_num FROM crm.alembic_version")[0][0])
        return Survey()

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


class Doorbell:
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
                for tables in hear(connection, self._closed):
                    if tables and not _SHARED.isdisjoint(tables):
                        self._on_change()
            self._closed.wait(_RETRY_SECONDS)
