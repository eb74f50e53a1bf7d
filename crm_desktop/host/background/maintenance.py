"""Maintenance jobs: daily housekeeping, the daily backup, and noticing a clock change."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from crm_desktop.domain.dates import today
from crm_desktop.host.job import BackgroundJob
from crm_desktop.services.core.hub_link import SyncState, current_link, sync_status
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.features.accounts.fetch_lock import wake_up
from crm_desktop.services.features.backups.create import back_up_daily, is_daily_due
from crm_desktop.services.features.housekeeping import run_housekeeping, run_hub_housekeeping
from crm_desktop.services.opening import open_store
from crm_desktop.services.workers import reporting_job
from crm_desktop.sync.linking import linked_conninfo
from crm_desktop.system import worker

log = logging.getLogger(__name__)

_HOUSEKEEPING_DELAY_SECONDS = 120  # after start-up and the day's backup
_PAUSE_SECONDS = 0.05


_BACKUP_DELAY_SECONDS = 60  # so that start-up is not slowed
_AFTER_FAILURE_SECONDS = 3600

_JUMP_SECONDS = 30


class HousekeepingJob(BackgroundJob):
    """Deletes old data once a day, in batches so small that no one waits for it."""

    def __init__(self, store: Store, settling_seconds: float = _HOUSEKEEPING_DELAY_SECONDS) -> None:
        super().__init__(store)
        self._not_before = time.monotonic() + settling_seconds
        self._done_on: date | None = None

    def step(self) -> float | None:
        if time.monotonic() >= self._not_before and self._done_on != today():
            self._done_on = today()  # What fails can wait until tomorrow.
            for _ in self._batches():
                if self.stopping.wait(_PAUSE_SECONDS):
                    break
        return None

    def _batches(self) -> Iterator[int]:
        yield from run_housekeeping(self.store)
        link = current_link(self.store)
        if link and sync_status(self.store).state is SyncState.SYNCED:
            with open_store(Location(self.store.location.data_dir, linked_conninfo(link))) as hub:
                yield from run_hub_housekeeping(hub)


class DailyBackupJob(BackgroundJob):
    """Checks the date at each step, so a day that began during sleep gets its backup."""

    def __init__(self, store: Store, settling_seconds: float = _BACKUP_DELAY_SECONDS) -> None:
        super().__init__(store)
        self._not_before = time.monotonic() + settling_seconds
        self._worker = worker.WorkerProcess(kills=False)  # so that it removes its draft

    def step(self) -> float | None:
        if time.monotonic() >= self._not_before and is_daily_due(self.store):
            self._back_up()
            if is_daily_due(self.store) and not self.stopping.is_set():
                log.warning("The daily backup did not reach its folder")
                self._not_before = time.monotonic() + _AFTER_FAILURE_SECONDS
        return None

    def stop(self) -> None:
        super().stop()
        self._worker.stop()

    def _back_up(self) -> None:
        location = self.store.location
        with suppress(worker.WorkerFailed):  # The backup is then still due.
            self._worker.call(location.data_dir, reporting_job, location, back_up_daily)


class ClockChangeJob(BackgroundJob):
    """Wakes accounts, waiting tasks and jobs when the system clock is set back."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._offset = _wall_clock_offset()

    def step(self) -> None:
        offset = _wall_clock_offset()
        if offset < self._offset - _JUMP_SECONDS:
            wake_up(self.store)
        self._offset = offset


def _wall_clock_offset() -> float:
    return time.time() - time.monotonic()
