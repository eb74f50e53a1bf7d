"""The embedded PostgreSQL server, which lives in a data folder.

Every process that needs the database is a client: start with `server.py`. One small, detached
supervisor (`supervisor.py`) runs Postgres for as long as there is a client. They coordinate through
file locks alone (`cluster.py`), which the kernel releases however a process ends, so no state can
go stale.
"""

from crm_desktop.db.embedded.server import EmbeddedServer

__all__ = ["EmbeddedServer"]
