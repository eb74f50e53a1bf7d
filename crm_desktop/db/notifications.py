"""Change notifications: which tables each commit changed, whichever process made it."""

import threading
from collections.abc import Iterator

from crm_desktop.db.engine import SCHEMA, PgConnection
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.behaviour import is_shared

# The tables that changed, or None when changes may have been missed.
ChangedTables = frozenset[str] | None

CHANNEL = "crm_changes"
_POLL_SECONDS = 0.5
_UNJOURNALLED = frozenset(name for name, t in metadata.tables.items() if not is_shared(t))
_CHANGES_SINCE = f"""
    SELECT CAST(pg_current_snapshot() AS text),
           (SELECT coalesce(max(seq), 0) FROM {SCHEMA}.change_sets),
           ARRAY(SELECT DISTINCT table_name FROM {SCHEMA}.changes WHERE change_set_id = ANY(
               ARRAY(SELECT id FROM {SCHEMA}.change_sets WHERE seq > %s)
           ))
"""


def listen_for_changes(connection: PgConnection, stop: threading.Event) -> Iterator[ChangedTables]:
    """Yields changes by LISTEN, or by polling behind a pooler, which passes on no notifications."""
    return _polled(connection, stop) if connection.is_pooled else _notified(connection, stop)


def _notified(connection: PgConnection, stop: threading.Event) -> Iterator[ChangedTables]:
    connection.execute(f"LISTEN {CHANNEL}")
    yield None
    while not stop.is_set():
        for notice in connection.notifies(timeout=0.25):
            yield frozenset(notice.payload.split()) or None


def _polled(connection: PgConnection, stop: threading.Event) -> Iterator[ChangedTables]:
    """The journal names its tables. Any commit at all may have changed the others."""
    moment, seq = None, None
    while not stop.is_set():
        ((now, seq, tables),) = connection.execute(_CHANGES_SINCE, [seq])
        if now != moment:
            yield _UNJOURNALLED.union(tables) if moment else None
        moment = now
        stop.wait(_POLL_SECONDS)
