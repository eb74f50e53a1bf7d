"""The PostgreSQL programs: inside an installed app, or fetched once per user into the cache."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.db.embedded.locks import FileLock
from crm_desktop.system.helper_programs import HELPER_CWD, IS_FROZEN, HelperProgram, helper_command
from crm_desktop.system.paths import bundled, cache_dir

MAJOR_VERSION = 18
DOWNLOAD_FAILED = 3  # The fetcher's exit status when the network, not the disk, is to blame.
_POSTGRES = "Library/bin/postgres.exe" if sys.platform == "win32" else "bin/postgres"


def ensure_binaries(progress: Callable[[str], None]) -> Path:
    """Return the folder that holds `postgres`, fetching it first if need be."""
    if IS_FROZEN:
        return bundled("postgresql") / "bin"
    prefix = cache_dir().resolve() / f"postgresql-{MAJOR_VERSION}"
    if not _is_complete(prefix):
        progress("Downloading the database engine (about 45 MB, only this once)…")
        try:
            _fetch_once(prefix)
        except OSError as error:
            raise CrmError(f"Cannot install PostgreSQL in {prefix}: {error.strerror}.") from error
    return (prefix / _POSTGRES).parent


def _fetch_once(prefix: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")) as lock:
        lock.take()
        if not _is_complete(prefix):
            _run_download(prefix, lock)
            _install_marker(prefix).write_bytes(os.fsencode(prefix))


def _run_download(prefix: Path, lock: FileLock) -> None:
    # A process of its own hands the solver's memory back. It shares the lock in case we die first.
    fetcher = subprocess.run(
        helper_command(HelperProgram.FETCHER, prefix),
        cwd=HELPER_CWD,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        **lock.for_child(),
    )
    reason = fetcher.stderr.strip().rpartition("\n")[2].strip() or "it was interrupted"
    if fetcher.returncode == DOWNLOAD_FAILED:
        raise CrmError(
            "Could not download PostgreSQL from conda-forge. The first start needs the internet: "
            f"check your connection and try again. ({reason})"
        )
    if fetcher.returncode != 0:
        raise CrmError(f"Cannot install PostgreSQL in {prefix}: {reason}")


def _is_complete(prefix: Path) -> bool:
    """The programs have their own path built in, so a cache that has moved does not count."""
    try:
        installed_at = _install_marker(prefix).read_bytes()
    except OSError:
        return False
    return installed_at == os.fsencode(prefix) and (prefix / _POSTGRES).exists()


def _install_marker(prefix: Path) -> Path:
    return prefix / "installed-at"
