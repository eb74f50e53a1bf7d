"""Cached query plans for small, frequent reads, which take longer to plan than to run."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from crm_desktop.db.bulk import driver

# A plan is kept while its tables grow, so it may use only what stays cheap at any size.
_SETTINGS = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "max_parallel_workers_per_gather": "0",
}
_BEGIN = "".join(f"SET LOCAL {name} = {value};" for name, value in _SETTINGS.items())
_END = "".join(f"SET LOCAL {name} TO DEFAULT;" for name in _SETTINGS)


@contextmanager
def cached_plans(connection: Connection) -> Iterator[None]:
    """Within this, each statement uses index scans, and is planned once for the connection.

    The plan knows no parameter's value, so what a partial index needs must be a literal in the SQL.
    """
    pg = driver(connection)
    pg.execute(_BEGIN, prepare=False)
    # Behind a pooler, the next transaction may meet a session that has not prepared it.
    pg.prepare_threshold = None if getattr(pg, "is_pooled", True) else 0
    try:
        yield
    finally:
        pg.prepare_threshold = None
    pg.execute(_END)
