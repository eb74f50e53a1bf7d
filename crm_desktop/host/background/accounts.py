"""The job that fetches mail and calendar accounts.

Each account has a thread, which waits for changes and makes small fetches itself. Large ones go to
a short-lived worker process, so that their memory is given back.
"""

import logging
import threading
import time
from contextlib import closing, suppress
from uuid import UUID

from crm_desktop import CrmError
from crm_desktop.accounts.fetching import fetch, fetch_job, open_fetcher
from crm_desktop.accounts.provider import AccountFetcher, FetchIncomplete, NeedsWorkerProcess
from crm_desktop.domain.service_errors import ServiceError, TemporaryError
from crm_desktop.host.job import BackgroundJob
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import Account, list_accounts
from crm_desktop.services.features.accounts.connecting import forget_disconnected, secret_of
from crm_desktop.services.features.accounts.fetch_lock import (
    CHECK_WANTED,
    AccountBusy,
    FetchSuperseded,
    save_fetch_error,
)
from crm_desktop.system import worker

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE, _AFTER_FAULT = 2.0, 60.0, 300.0
_POLL_SECONDS = 5
_GRACE_SECONDS = 2


class AccountFetchJob(BackgroundJob):
    tables = frozenset({"accounts", CHECK_WANTED})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._watchers: dict[UUID, AccountWatcher] = {}
        self._check_wanted = False

    def notice(self, tables: frozenset[str] | None) -> None:
        self._check_wanted |= CHECK_WANTED in (tables or ())
        super().notice(tables)

    def step(self) -> None:
        """Restarts the watcher of each account that has changed."""
        afresh, self._check_wanted = self._check_wanted, False
        wanted = {account.id: account for account in list_accounts(self.store)}
        self._stop_watchers(
            [k for k, w in self._watchers.items() if afresh or w.account != wanted.get(k)]
        )
        for key in wanted.keys() - self._watchers.keys():
            self._watchers[key] = AccountWatcher(self.store, wanted[key])
            self._watchers[key].start()
        forget_disconnected(self.store)

    def rest(self) -> None:
        self._stop_watchers(list(self._watchers))

    def _stop_watchers(self, keys: list[UUID]) -> None:
        leaving = [self._watchers.pop(key) for key in keys]
        for watcher in leaving:
            watcher.stop()
        for watcher in leaving:
            watcher.join(_GRACE_SECONDS)  # One that is still connecting ends by itself.


class AccountWatcher(threading.Thread):
    def __init__(self, store: Store, account: Account) -> None:
        super().__init__(name="account", daemon=True)
        self.store, self.account = store, account
        self._stopping = threading.Event()
        self._source: AccountFetcher | None = None
        self._worker = worker.WorkerProcess()
        self._pause = _FIRST_PAUSE

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._watch()
            except Exception as error:
                if not self._stopping.is_set():
                    self._sleep(self._recover_from(error))

    def stop(self) -> None:
        self._stopping.set()
        if source := self._source:
            source.interrupt()
        self._worker.stop()  # Each page is a transaction, so nothing is left half done.

    def _watch(self) -> None:
        self._source = source = open_fetcher(self.store, self.account)
        with closing(source):
            while not self._stopping.is_set():
                try:
                    if not fetch(self.account, source, only_light_work=True).finished:
                        self._fetch_in_worker()
                        return  # The connection has sat unused, and the secret may be new.
                except NeedsWorkerProcess:
                    self._fetch_in_worker()
                    source.wait()  # Some calendars differ at each download.
                    return
                except FetchIncomplete as incomplete:
                    save_fetch_error(self.store, self.account, str(incomplete))
                except AccountBusy:
                    self._sleep(_FIRST_PAUSE)
                    continue
                source.wait()
                self._pause = _FIRST_PAUSE

    def _fetch_in_worker(self) -> None:
        location, secret = self.store.location, secret_of(self.account)
        try:
            error = self._worker.call(location.data_dir, fetch_job, location, self.account, secret)
        except worker.WorkerFailed as failure:
            raise TemporaryError(f"{failure} It will be tried again.") from failure
        if error:
            raise error

    def _recover_from(self, error: Exception) -> float:
        """Notes the cause, and returns how long to wait. Each failure in a row doubles that."""
        pause, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        cause = str(error)
        if isinstance(error, TemporaryError):
            pause = max(pause, error.retry_after)
        elif isinstance(error, ServiceError):
            pause = _AFTER_FAULT
        elif not isinstance(error, CrmError):
            log.exception("An account could not be fetched")
            cause = "Something went wrong. It will be tried again; see the log."
            pause = _AFTER_FAULT
        if not isinstance(error, FetchSuperseded):
            with suppress(CrmError):
                save_fetch_error(self.store, self.account, cause)
        return pause

    def _sleep(self, seconds: float) -> None:
        """Sleeps by the wall clock, which unlike a timer goes on while a laptop sleeps."""
        until = time.time() + seconds
        while 0 < (left := until - time.time()) <= seconds:
            if self._stopping.wait(min(left, _POLL_SECONDS)):
                return
