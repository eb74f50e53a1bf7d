"""Keeps the index of meanings up to date, in a process of its own and only on mains power."""

import logging
import time

from crm_desktop.host.job import BackgroundJob
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.features.text_search.encoders import ensure_encoder
from crm_desktop.services.features.text_search.indexing import (
    INDEXED_TABLES,
    IndexState,
    build_index,
    index_status,
    is_on_battery,
)
from crm_desktop.services.opening import open_store
from crm_desktop.system import worker

log = logging.getLogger(__name__)

# The start of the window comes first, and so does an import that is still bringing mail.
_QUIET_SECONDS = 10
_AFTER_FAILURE_SECONDS = 3600


class SearchIndexJob(BackgroundJob):
    tables = INDEXED_TABLES

    def __init__(self, store: Store, quiet_seconds: float = _QUIET_SECONDS) -> None:
        super().__init__(store)
        self._quiet_seconds = quiet_seconds
        self._due: float | None = time.monotonic() + quiet_seconds
        self._worker = worker.WorkerProcess()

    def notice(self, tables: frozenset[str] | None) -> None:
        if tables is None or tables & self.tables:
            self._due = time.monotonic() + self._quiet_seconds
        super().notice(tables)

    def step(self) -> float | None:
        if self._due is None or is_on_battery():
            return None
        if (wait := self._due - time.monotonic()) > 0:
            return wait
        self._due = None
        status = index_status(self.store)
        if status.total and status.state is not IndexState.READY:
            self._index()
        return None

    def stop(self) -> None:
        super().stop()
        self._worker.stop()

    def _index(self) -> None:
        location, wait = self.store.location, 0
        try:
            if self._worker.call(location.data_dir, _index_until_unplugged, location):
                return
        except worker.WorkerFailed as error:
            if not self.stopping.is_set():
                log.warning("The index of meanings was not built: %s", error)
            wait = _AFTER_FAILURE_SECONDS
        self._due = time.monotonic() + wait


def _index_until_unplugged(channel: worker.WorkerChannel, location: Location) -> bool:
    """Returns whether it finished."""
    with open_store(location) as store:
        ensure_encoder(store)
        build_index(store, should_stop=lambda: channel.is_cancelled() or is_on_battery())
    return not is_on_battery()
