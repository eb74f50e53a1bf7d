"""Counts of what the database holds, and maintenance of its planner statistics and indexes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import func, select, text
from sqlalchemy.exc import ProgrammingError

from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.services.core.store import Store

# A CRM without any of these is empty.
CONTENT_TABLES = "contacts", "companies", "deals", "messages", "activities"
HAS_RECORDS = " OR ".join(f"EXISTS (SELECT FROM {name})" for name in CONTENT_TABLES)
_WORTH_STATISTICS = 128

# Tables whose size has outgrown the planner's statistics. A server that lives for one command
# never reaches its autovacuum.
_STALE_STATISTICS = text("""
    SELECT relname FROM pg_class
    WHERE relnamespace = CAST(current_schema() AS regnamespace) AND relkind = 'r'
      AND pg_relation_size(oid) > 8192 * (1.2 * relpages + 10)
""")
_PENDING_LISTS = text("""
    SELECT gin_clean_pending_list(index.oid) FROM pg_class AS index JOIN pg_am ON pg_am.oid = relam
    WHERE amname = 'gin' AND relnamespace = CAST(current_schema() AS regnamespace)
""")


@dataclass(frozen=True)
class DatabaseCounts:
    server_version: str
    contacts: int
    companies: int
    messages: int


def read_database_counts(store: Store) -> DatabaseCounts:
    counts = (
        select(func.count()).select_from(t).scalar_subquery()
        for t in (contacts, companies, messages)
    )
    with store.transaction() as connection:
        return DatabaseCounts(
            *connection.execute(select(func.current_setting("server_version"), *counts)).one()
        )


def is_empty(store: Store) -> bool:
    with store.transaction() as connection:
        return not connection.scalar(text(f"SELECT {HAS_RECORDS}"))


def refresh_statistics(store: Store) -> None:
    with store.transaction() as connection:
        if tables := connection.scalars(_STALE_STATISTICS).all():
            connection.execute(text("SET LOCAL default_statistics_target = 20"))
            connection.execute(text(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}"))


def refresh_if_doubled(store: Store, before: int, now: int) -> None:
    """Refreshes statistics when a growing row count has passed a power of two."""
    if now >= _WORTH_STATISTICS and now.bit_length() > before.bit_length():
        refresh_statistics(store)


def tidy_after_bulk_work(store: Store) -> None:
    _merge_pending_lists(store)
    refresh_statistics(store)


@contextmanager
def merging_indexes_in_background(store: Store) -> Iterator[None]:
    """Merges the GIN indexes' pending entries on a second connection while the block runs."""
    with ThreadPoolExecutor(1) as pool:
        merged = pool.submit(_merge_pending_lists, store)
        yield
        merged.result()


def _merge_pending_lists(store: Store) -> None:
    """Until the next vacuum, every search would also scan the indexes' unsorted new entries."""
    with suppress(ProgrammingError), store.transaction() as connection:  # needs the tables' owner
        connection.execute(_PENDING_LISTS)
