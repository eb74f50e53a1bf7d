"""A client of the embedded server: it starts the server if need be, and restarts it if it dies."""

import contextlib
import logging
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from crm_desktop import CrmError
from crm_desktop.db.embedded.binaries import ensure_binaries
from crm_desktop.db.embedded.cluster import Cluster, is_up, log_size, start_failure
from crm_desktop.db.embedded.locks import FileLock, is_held
from crm_desktop.system.helper_programs import HELPER_CWD, HelperProgram, helper_command
from crm_desktop.system.logs import LOG_FOLDER
from crm_desktop.system.paths import private_subfolder

POLL_SECONDS = 0.004
WATCH_SECONDS = 0.25
RETRY_SECONDS = 2
SLOW_START_SECONDS = 3
START_TIMEOUT_SECONDS = 600  # Recovery may have a whole import to replay.
STOP_TIMEOUT_SECONDS = 60
START_ATTEMPTS = 2  # A supervisor that ends early may simply have been killed.

log = logging.getLogger(__name__)

_HOLD_SECONDS = 10  # By then the app has a hold of its own.


class EmbeddedServer:
    """Keeps the data folder's server running until `release()`, or until this process ends."""

    def __init__(self, cluster: Cluster, bin_dir: Path) -> None:
        self.bin_dir = bin_dir
        self._cluster = cluster
        self._clients = FileLock(cluster.clients_lock)
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._released = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="postgres-watch", daemon=True)

    @property
    def conninfo(self) -> str:
        return self._cluster.conninfo

    @classmethod
    def attach(cls, data_dir: Path, progress: Callable[[str], None]) -> Self:
        """Join the server, first fetching, creating, recovering or starting it as needed."""
        _forget_libpq_environment()
        private_subfolder(data_dir, LOG_FOLDER)
        try:
            server = cls(Cluster(data_dir.resolve()), ensure_binaries(progress))
            server._attach(progress)
        except OSError as error:
            raise CrmError(f"Cannot open the database in {data_dir}: {error.strerror}.") from error
        return server

    def release(self) -> None:
        """Let go of the server. The last client to do so waits until it has stopped."""
        if self._released.is_set():
            return
        self._released.set()
        if self._watcher.is_alive():
            self._watcher.join()
        # With the data folder deleted there is no lock file, and the server stops by itself.
        with self._clients, contextlib.suppress(FileNotFoundError):
            self._detach()

    def _attach(self, progress: Callable[[str], None]) -> None:
        try:
            with FileLock(self._cluster.attach_lock) as lock:
                lock.take()
                self._clients.share()
                if not is_held(self._cluster.supervisor_lock):
                    self._cluster.address.choose()
            self._cluster.address.prepare()
            self._await_server(progress)
        except BaseException:
            self._clients.close()
            raise
        self._watcher.start()

    def _detach(self) -> None:
        with FileLock(self._cluster.attach_lock) as lock:
            lock.take()
            was_last = self._clients.try_take()
            self._clients.unlock()
            if was_last:
                self._await_shutdown()

    def _await_server(self, progress: Callable[[str], None]) -> None:
        cluster, began = self._cluster, time.monotonic()
        log_start = log_size(cluster)
        explained = not cluster.exists()
        if explained:
            progress("Creating your database…")
        attempts = int(self._start_supervisor_if_missing())
        while not is_up(cluster):
            time.sleep(POLL_SECONDS)
            waited = time.monotonic() - began
            if waited > SLOW_START_SECONDS and not explained:
                progress("Checking your database, which can take a moment after a crash…")
                explained = True
            if attempts < START_ATTEMPTS:
                attempts += self._start_supervisor_if_missing()
            elif not is_held(cluster.supervisor_lock):
                raise start_failure(cluster, log_start)
            if waited > START_TIMEOUT_SECONDS:
                raise start_failure(cluster, log_start)

    def _await_shutdown(self) -> None:
        deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
        while is_held(self._cluster.supervisor_lock):
            if time.monotonic() > deadline:
                return
            time.sleep(POLL_SECONDS)
        if self._supervisor:
            self._supervisor.wait()

    def _watch(self) -> None:
        """Bring the server back, at the same address, whenever it has died."""
        pause: float = WATCH_SECONDS
        while not self._released.wait(pause):
            try:
                restarted = self._cluster.exists() and self._start_supervisor_if_missing()
            except (OSError, CrmError):
                log.exception("The database could not be restarted")
                restarted = True
            pause = RETRY_SECONDS if restarted else WATCH_SECONDS

    def _start_supervisor_if_missing(self) -> bool:
        with FileLock(self._cluster.supervisor_lock) as lock:
            if not lock.try_take():
                return False
            self._cluster.address.prepare()
            self._supervisor = _start_supervisor(self._cluster, self.bin_dir, lock)
            return True


def _start_supervisor(cluster: Cluster, bin_dir: Path, lock: FileLock) -> subprocess.Popen[bytes]:
    """The supervisor inherits its lock, but neither our pipes nor our terminal's Ctrl+C."""
    supervisor = subprocess.Popen(
        helper_command(HelperProgram.SUPERVISOR, cluster.data_dir, bin_dir),
        cwd=HELPER_CWD,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        **lock.for_child(),
    )
    threading.Thread(target=supervisor.wait, name="postgres-reap", daemon=True).start()
    return supervisor


def _forget_libpq_environment() -> None:
    """No connection string can override the likes of PGSERVICE and PGTZ, so they have to go."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]


@contextmanager
def start_server_early(data_dir: Path) -> Iterator[None]:
    over = threading.Event()

    def hold() -> None:
        with suppress(CrmError):  # The app meets the same error, and explains it.
            server = EmbeddedServer.attach(data_dir, lambda _: None)
            over.wait(_HOLD_SECONDS)
            server.release()

    holder = threading.Thread(target=hold, name="postgres-head-start")
    holder.start()
    try:
        yield
    finally:
        over.set()
        holder.join()
