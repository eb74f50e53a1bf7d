"""A worker that gives way to the window must not be ahead of it by proxy, in Postgres."""

import os
import sys
from contextlib import suppress

from sqlalchemy import Engine, event

from crm_desktop.db.engine import PgConnection


def share_priority(engine: Engine) -> None:
    """Gives each backend this process's niceness, so that a worker's queries yield to the window.

    Only for a server on this computer.
    """
    event.listen(engine, "connect", _renice)


def _renice(connection: PgConnection, _: object) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # It may have ended, or be another account's.
            own = os.getpriority(os.PRIO_PROCESS, 0)
            if own > os.getpriority(os.PRIO_PROCESS, connection.info.backend_pid):
                os.setpriority(os.PRIO_PROCESS, connection.info.backend_pid, own)
