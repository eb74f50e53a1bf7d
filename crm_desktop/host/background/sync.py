"""The sync jobs: one on each device that is linked to a hub, and one on the hub itself."""

import time
from concurrent.futures import wait
from contextlib import closing

from crm_desktop import CrmError
from crm_desktop.host.job import BackgroundJob
from crm_desktop.services.core.agent_control import note_server_seen, offer_to_run_agents
from crm_desktop.services.core.hub_link import (
    HubLink,
    SyncState,
    current_link,
    save_sync_state,
    serves_as_hub,
    sync_status,
)
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.features.catch_up import catch_up_if_needed
from crm_desktop.services.opening import open_store
from crm_desktop.sync.hub import Hub, HubListener
from crm_desktop.sync.linking import linked_conninfo
from crm_desktop.sync.rounds import SyncTooLarge, has_waiting, is_hub_unchanged, sync_once
from crm_desktop.sync.staging import SHARED
from crm_desktop.system import worker
from crm_desktop.system.threads import in_background

# Both sides are polled too: notifications do not pass a pooler, and one can be held up.
_POLL_SECONDS = 0.5
_STOP_POLL_SECONDS = 0.05
_HEARTBEAT_SECONDS = 30
_LONGEST_RETRY_SECONDS = 30
# More rows go to a worker process, since holding the GIL would stall the window.
_MOST_ROWS_HERE = 2000


class SyncJob(BackgroundJob):
    tables = frozenset({"change_sets", "device_settings", *(table.name for table in SHARED)})
    steps_until_idle = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._hub: Hub | None = None
        self._listener: HubListener | None = None
        self._hub_of = ""
        self._worker = worker.WorkerProcess()
        self._heartbeat_at = self._retry_at = 0.0
        self._retry_seconds = 1
        self._has_changes = True
        self._link: HubLink | None = None

    def notice(self, tables: frozenset[str] | None) -> None:
        if tables is None or tables & self.tables:
            self._has_changes = True
        super().notice(tables)

    def step(self) -> float | None:
        if self._is_quiet():
            return _POLL_SECONDS
        self._has_changes, self._link = False, None
        link = current_link(self.store)
        if link is None:
            self.rest()
            return None
        status = sync_status(self.store)
        if status.asks:
            return None
        left = self._retry_at - time.monotonic()
        if left > 0 and status.state in (SyncState.OFFLINE, SyncState.FAILED):
            return left
        try:
            self._sync(link)
        except CrmError:  # The status says why.
            self.rest()  # The password is read again, in case it was that.
            self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)
            self._retry_at = time.monotonic() + self._retry_seconds
            return self._retry_seconds
        self._retry_seconds, self._link = 1, link
        return _POLL_SECONDS

    def stop(self) -> None:
        super().stop()
        if hub := self._hub:
            hub.interrupt()
        self._worker.stop()

    def rest(self) -> None:
        hub, self._hub = self._hub, None
        if hub:
            hub.close()
        if self._listener:
            self._listener.close()
            self._listener = None

    def _is_quiet(self) -> bool:
        if self._has_changes or time.monotonic() >= self._heartbeat_at:
            return False
        if not self._hub or not self._link or has_waiting(self.store):
            return False
        return is_hub_unchanged(self._hub, self._link)

    def _sync(self, link: HubLink) -> None:
        if self._hub is None or self._hub_of != link.conninfo:
            self.rest()
            self._hub, self._hub_of = self._connect(link), link.conninfo
        if self._hub is None or self.stopping.is_set():
            return
        if self._listener is None:
            self._listener = HubListener(self._hub.conninfo, lambda: self.notice(None))
        greet = time.monotonic() >= self._heartbeat_at
        try:
            sync_once(self.store, self._hub, most_rows=_MOST_ROWS_HERE, greet=greet)
        except SyncTooLarge:
            self._sync_in_process(self._hub.conninfo)
        if greet:
            self._heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS

    def _connect(self, link: HubLink) -> Hub | None:
        """Connects on a thread, since neither that nor the keyring can be interrupted to quit."""

        def connect() -> Hub:
            hub = Hub(linked_conninfo(link))
            hub.open()
            if self.stopping.is_set():
                hub.close()
            return hub

        connecting = in_background(connect, "hub")
        while not wait([connecting], _STOP_POLL_SECONDS).done:
            if self.stopping.is_set():
                return None
        try:
            return connecting.result()
        except CrmError as error:
            save_sync_state(self.store, getattr(error, "state", SyncState.FAILED), str(error))
            raise

    def _sync_in_process(self, conninfo: str) -> None:
        save_sync_state(self.store, SyncState.SYNCING)
        location = self.store.location
        try:
            self._worker.call(location.data_dir, _sync_in_worker, location, conninfo)
        except worker.WorkerFailed as failure:
            # A worker that was killed could not say so itself.
            if not self.stopping.is_set() and sync_status(self.store).state is SyncState.SYNCING:
                save_sync_state(self.store, SyncState.FAILED, str(failure))
            raise


def _sync_in_worker(channel: worker.WorkerChannel, location: Location, conninfo: str) -> None:
    with open_store(location) as store, closing(Hub(conninfo)) as hub:
        sync_once(store, hub)


class HubServerJob(BackgroundJob):
    """On a hub, processes what devices push, and records a heartbeat for them to see."""

    tables = frozenset({"arrivals", "device_settings"})
    steps_until_idle = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._heartbeat_at = 0.0

    def step(self) -> float | None:
        if not serves_as_hub(self.store):
            return None
        if time.monotonic() >= self._heartbeat_at:
            offer_to_run_agents(self.store)
            note_server_seen(self.store)
            self._heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
        catch_up_if_needed(self.store)
        return _HEARTBEAT_SECONDS
