"""Everything that grows with use, and the bound on each."""

import ctypes
import gc
import sys
from typing import NamedTuple

import psutil
from sqlalchemy import text

from crm_desktop.services.core import request_log
from crm_desktop.services.core.journal.compaction import IS_ROUTINE, MOST_GONE
from crm_desktop.services.features.housekeeping import MOST_WORKSPACE_BYTES
from crm_desktop.system.logs import MAX_LOG_BYTES

_KB, _MB = 1 << 10, 1 << 20
_ENTRIES = f"changes JOIN change_sets ON change_sets.id = change_set_id WHERE {IS_ROUTINE}"


class Size(NamedTuple):
    """Its bound is `limit`, or else `growth` times what it was halfway, and `slack` more."""

    value: float
    limit: float | None = None
    growth: float = 1.2
    slack: float = 10

    def bound(self, halfway):
        return self.limit or self.growth * halfway.value + self.slack


def measure(year):
    return {**_of_rows(year), **_of_files(year.store.location.data_dir), **_of_process(year)}


def _of_rows(year):
    def count(rows, store=year.store, what="count(*)"):
        with store.transaction() as connection:
            return float(connection.scalar(text(f"SELECT {what} FROM {rows}")) or 0)

    gone = count(f"{_ENTRIES} AND action = 'delete'", what="max(cardinality(row_ids))")
    history = count(f"change_sets WHERE NOT {IS_ROUTINE}")
    records = count("(SELECT id FROM contacts UNION SELECT id FROM companies) AS records")
    settings = count("device_settings", what="sum(length(CAST(value AS text)))")
    return {
        "journal: history, in change sets": Size(history, growth=2.1),
        "journal: routine change sets": Size(count(f"change_sets WHERE {IS_ROUTINE}")),
        "journal: routine entries": Size(count(_ENTRIES)),
        "journal: ids of deleted rows": Size(gone, MOST_GONE),
        "hub: routine entries": Size(count(_ENTRIES, year.hub)),
        "hub: change sets": Size(count("change_sets", year.hub), growth=2.5),
        "queue": Size(count("agent_tasks"), 4 * records),
        "visits": Size(count("agent_visits") + count("stage_visits"), 7 * records),
        "receipts for each fact": Size(count("evidence") / count("facts"), 3),
        "team-agent runs": Size(count("team_runs")),
        "team-agent actions": Size(count("team_actions")),
        "spending entries": Size(count("agent_spend")),
        "log of what left": Size(count("outside_requests"), request_log.MOST_KEPT),
        "device settings, KB": Size(settings / _KB, slack=1),
        "write-ahead log, MB": Size(count("pg_ls_waldir()", what="sum(size)") / _MB, 2048),
    }


def _of_files(data_dir):
    def size(pattern):
        return sum(path.stat().st_size for path in data_dir.glob(pattern) if path.is_file())

    def count(pattern):
        return len(list(data_dir.glob(pattern)))

    return {
        "workspace, KB": Size(size("workspace/**/*") / _KB, MOST_WORKSPACE_BYTES / _KB),
        "logs, KB": Size(size("logs/*") / _KB, 4 * MAX_LOG_BYTES / _KB),
        "backups": Size(count("backups*/*.crmbackup"), 14),
        "files of rows to fix": Size(count("rows-to-fix/*"), slack=1),
    }


def _of_process(year):
    year.see_every_page()
    objects = year.screen.count_objects()
    if sys.platform == "linux":  # What was freed does not count.
        ctypes.CDLL(None).malloc_trim(0)
    process = psutil.Process()
    return {
        "Qt objects": Size(objects, growth=1.1),
        "Python objects": Size(len(gc.get_objects()), growth=1.1),
        "memory, MB": Size(process.memory_info().rss / _MB, growth=1.1),
        "threads": Size(process.num_threads(), growth=1, slack=4),
        "open files": Size(process.num_fds(), growth=1, slack=8),
    }
