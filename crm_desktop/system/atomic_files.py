"""Atomic file writes, and the removal of temporary files that a crash left behind."""

import glob
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crm_desktop import CrmError

# Postgres takes its room 16 MB at a time, and gives back what it could not fill.
_LEAST_FREE_BYTES = 32 << 20
_ABANDONED_SECONDS = 3600


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a temporary file to write, which replaces `path` once it is safely on disk."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device is written as it is
            yield path
            return
        target = path.resolve()
        remove_stale_temp_files(target.parent, f".{glob.escape(target.name)}")
        draft = target.with_name(f".{target.name}{temp_file_suffix()}")
        try:
            draft.touch(0o600)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CrmError(f"Cannot write {path}: {error.strerror}.") from error


def temp_file_suffix() -> str:
    """The suffix of this process's temporary files, by which stale ones are found later."""
    return f".{os.getpid()}.part"


def remove_stale_temp_files(folder: Path, names: str = ".*") -> None:
    """Removes the temporary files of processes that were killed."""
    with suppress(OSError):
        for draft in folder.glob(f"{names}.*.part"):
            maker = draft.stem.rpartition(".")[2]
            if maker.isdecimal() and not _may_be_running(int(maker), draft):
                with suppress(OSError):
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def is_disk_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < _LEAST_FREE_BYTES
    except OSError:
        return False


def _may_be_running(pid: int, draft: Path) -> bool:
    if sys.platform == "win32":  # There, to signal a process is to end it.
        return time.time() - draft.stat().st_mtime < _ABANDONED_SECONDS
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:  # It is another account's, and the draft may be too.
        return draft.stat().st_uid != os.geteuid()
    return True
