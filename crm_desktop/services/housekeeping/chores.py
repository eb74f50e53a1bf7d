"""All of a day's housekeeping."""

from collections.abc import Iterator

from crm_desktop.services.housekeeping import files, rows
from crm_desktop.services.housekeeping.horizon import horizon
from crm_desktop.services.journal.compaction import compact_journal
from crm_desktop.services.placement import agents_run_here
from crm_desktop.services.store import Store

# These are synced, so one device drops them for all.
_WHERE_AGENTS_RUN = rows.drop_old_runs, rows.drop_old_spend
_IN_EVERY_DATABASE = compact_journal, rows.drop_old_visits, rows.drop_orphaned_turns
_IN_EVERY_FOLDER = files.drop_old_rows_to_fix, files.drop_orphaned_dossiers


def tidy(store: Store) -> Iterator[int]:
    """Works as it is iterated, a small batch at a time, and may be left off after any."""
    with store.transaction() as connection:
        before = horizon(connection)
        shared = _WHERE_AGENTS_RUN if agents_run_here(store, connection) else ()
    if before:
        for chore in (*shared, *_IN_EVERY_DATABASE, *_IN_EVERY_FOLDER):
            yield from chore(store, before)
    yield from rows.drop_undone_imports(store, before)
    yield from files.trim_dossiers(store)


def tidy_hub(hub: Store) -> Iterator[int]:
    """A hub may have no worker of its own."""
    with hub.transaction() as connection:
        before = horizon(connection)
    if before:
        yield from compact_journal(hub, before)
