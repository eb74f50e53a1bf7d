"""The detached process that runs Postgres until the last client has gone.

It lives exactly as long as one postmaster. If either dies, a client starts another supervisor.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from crm_desktop.db.embedded.cluster import DATABASE, INITIAL_DATABASE, ROLE, Cluster, is_up
from crm_desktop.db.embedded.locks import FileLock
from crm_desktop.db.embedded.programs import Programs, stop_orphan
from crm_desktop.system.logs import append_to_log
from crm_desktop.system.paths import OWNER_ONLY

# ICU sorts, but pg_trgm and text search ask the C library which characters are letters.
_UNICODE_CTYPE = {"darwin": "en_US.UTF-8", "win32": "en-US"}.get(sys.platform, "C.UTF-8")

_INITDB_OPTIONS = (
    f"--username={ROLE}",
    "--encoding=UTF8",
    "--locale-provider=icu",
    "--icu-locale=und",
    "--locale=C",
    f"--lc-ctype={_UNICODE_CTYPE}",
    "--no-sync",
)
_SINGLE_USER_OPTIONS = ("--single", "-F", "-c", "exit_on_error=on", INITIAL_DATABASE)

_LAPTOP = {
    "max_connections": "60",
    "shared_buffers": "64MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "64MB",
    # An import wakes autovacuum on every table at once, and each worker has memory of its own.
    "autovacuum_max_workers": "1",
    "autovacuum_work_mem": "16MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "io_method": "sync",  # Saves the I/O worker processes, which a local SSD does not need.
    "default_toast_compression": "lz4",
    "timezone": "UTC",
    # Stop a query whose client was killed, so that it does not sit on its locks.
    "client_connection_check_interval": "2s",
}

_WRITE_AHEAD_LOG = {
    "synchronous_commit": "on",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_logical_replication_workers": "0",
    "wal_compression": "lz4",
    "wal_buffers": "8MB",
    "max_wal_size": "2GB",
    "min_wal_size": "32MB",
    "wal_recycle": "off",  # Hand the disk space back after a large import.
}

# An ERROR or a DETAIL may quote a row. For the server's log, LOG ranks above ERROR.
_LOG_WITHOUT_DATA = {
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    "log_timezone": "UTC",
}

# Postgres cannot watch a client's socket there, and not every build has lz4.
_WINDOWS = {
    "client_connection_check_interval": "0",
    "default_toast_compression": "pglz",
    "wal_compression": "pglz",
}

_FAST_SHUTDOWN_SECONDS = 15


def create_cluster(cluster: Cluster, programs: Programs) -> None:
    """Build under another name without syncing, flush once, then rename into place."""
    draft = cluster.pgdata.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(OWNER_ONLY)
    try:
        _initialise(draft, cluster, programs)
    except OSError:
        shutil.rmtree(draft, ignore_errors=True)  # On a full disk, the log needs the room.
        raise
    draft.rename(cluster.pgdata)
    if sys.platform != "win32":  # It cannot open a folder, and journals the rename by itself.
        _sync_folder(cluster.data_dir)


def _initialise(draft: Path, cluster: Cluster, programs: Programs) -> None:
    with cluster.address.authentication(draft) as options:
        programs.run("initdb", draft, *_INITDB_OPTIONS, *options)
    if DATABASE != INITIAL_DATABASE:
        create_database = f"CREATE DATABASE {DATABASE} STRATEGY file_copy"
        programs.run("postgres", draft, *_SINGLE_USER_OPTIONS, script=create_database)
    programs.run("initdb", draft, "--sync-only")


def _sync_folder(folder: Path) -> None:
    fd = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)


def server_options(cluster: Cluster) -> list[str]:
    settings = cluster.address.settings | _LAPTOP | _WRITE_AHEAD_LOG | _LOG_WITHOUT_DATA
    if sys.platform == "win32":
        settings |= _WINDOWS
    return [f"--{name}={value}" for name, value in settings.items()]


def supervise(cluster: Cluster, bin_dir: Path) -> int:
    programs = Programs(bin_dir, _wait_for_earlier_server(cluster))
    if not cluster.exists():
        create_cluster(cluster, programs)
    cluster.pgdata.chmod(OWNER_ONLY)  # Copying a folder often loosens it, and Postgres objects.
    log = programs.serve(cluster.pgdata, server_options(cluster))
    unused = threading.Event()
    threading.Thread(
        target=_stop_when_unused, args=(cluster, programs, unused), daemon=True
    ).start()
    _copy_log(log, cluster.log)
    if unused.is_set():
        cluster.address.remove()
    return programs.wait()


def _wait_for_earlier_server(cluster: Cluster) -> FileLock:
    """Wait until no Postgres process has the cluster open, then clear what one left behind.

    Postgres judges its lock files by the pid in them, which misleads it after a reboot and in a
    copy of a running folder. Our lock cannot be wrong in that way.
    """
    lock = FileLock(cluster.postgres_lock)
    if not lock.try_take():
        stop_orphan(cluster.pid_file)
        lock.take()
    cluster.pid_file.unlink(missing_ok=True)
    cluster.address.clear_leftovers()
    return lock


def _stop_when_unused(cluster: Cluster, programs: Programs, unused: threading.Event) -> None:
    # Never released: a client that arrives now waits until this process has ended.
    FileLock(cluster.clients_lock).take()
    unused.set()
    # Asked for a fast shutdown while it restarts after a crash, Postgres can wait for ever.
    # An immediate one loses nothing, and leaves the recovery to the next start.
    if is_up(cluster):
        programs.stop(cluster.pgdata, at_once=False)
        time.sleep(_FAST_SHUTDOWN_SECONDS)
    programs.stop(cluster.pgdata, at_once=True)


def _copy_log(lines: Iterable[str], log: Path) -> None:
    """Returns when the last Postgres process has closed its end of the pipe."""
    for line in lines:
        # No setting keeps the statement out of a PANIC. Its further lines begin with a tab.
        if "STATEMENT:" not in line and not line.startswith("\t"):
            append_to_log(log, line)


def main(data_dir: str, bin_dir: str) -> int:
    cluster = Cluster(Path(data_dir))
    try:
        return supervise(cluster, Path(bin_dir))
    except (OSError, subprocess.SubprocessError) as error:
        append_to_log(cluster.log, f"FATAL:  {error}\n")
        return 1


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))  # A client is waiting, so skip the interpreter's tidying up.
