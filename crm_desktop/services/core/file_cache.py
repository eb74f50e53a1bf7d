"""The bytes of mail attachments on this computer, by content hash and under a cap.

`unread` holds those whose text is still to be read, which the cap spares. `opened` holds the
copies that other programs were given.
"""

import logging
import os
import shutil
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from sqlalchemy import Connection

from crm_desktop import CrmError
from crm_desktop.domain.files import safe_name
from crm_desktop.services.core.device_settings import device_setting
from crm_desktop.system.atomic_files import atomic_write, remove_stale_temp_files, temp_file_suffix
from crm_desktop.system.paths import private_subfolder

log = logging.getLogger(__name__)

CAP_SETTING = "file cache cap"
DEFAULT_CAP = 1 << 30
_LEAST_FREE_BYTES = 500 << 20  # The database needs the room more.
_OPENED_SECONDS = 24 * 3600


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()


def cache_cap(connection: Connection) -> int:
    return int(device_setting(connection, CAP_SETTING, DEFAULT_CAP))


class FileCache:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir, self._root = data_dir, data_dir / "files"
        self._kept, self._unread = self._root / "kept", self._root / "unread"
        self._opened = self._root / "opened"

    def add(self, digest: str, content: bytes, used_at: float, *, is_unread: bool) -> None:
        """A full or failing disk costs the cached copy, and not the import."""
        if (held := self._find(digest)) and (held.parent == self._unread or not is_unread):
            return
        path = (self._unread if is_unread else self._kept) / digest
        draft = path.with_name(f".{digest}{temp_file_suffix()}")
        try:
            self._make(path.parent)
            if shutil.disk_usage(path.parent).free < _LEAST_FREE_BYTES:
                return
            (held or draft).write_bytes(content)
            (held or draft).replace(path)
            os.utime(path, (max(used_at, 0),) * 2)
        except (OSError, CrmError) as error:
            log.warning("An attachment was not cached: %s", type(error).__name__)

    def read(self, digest: str, *, is_use: bool = False) -> bytes | None:
        """A use keeps it longer. One that a crash left incomplete is dropped."""
        with suppress(OSError):
            if path := self._find(digest):
                if digest_of(content := path.read_bytes()) == digest:
                    if is_use:
                        path.touch()
                    return content
                path.unlink()
        return None

    def mark_read(self, digests: Collection[str]) -> None:
        for path in (self._unread / each for each in digests if each.isalnum()):
            if path.exists():
                with suppress(OSError):
                    self._make(self._kept)
                    path.replace(self._kept / path.name)

    def trim(self, cap: int) -> None:
        """Those of the oldest mail go first, unless they were used since."""
        held = sorted(_sizes(self._kept))
        excess = sum(size for _, size, _ in held) - cap
        for _, size, path in held:
            if excess <= 0:
                return
            _remove(path)
            excess -= size

    def size(self) -> int:
        return sum(size for folder in (self._kept, self._unread) for _, size, _ in _sizes(folder))

    def digests(self) -> set[str]:
        folders = self._kept, self._unread, self._opened
        return {path.name for folder in folders for path in folder.glob("[!.]*")}

    def remove(self, digests: Collection[str]) -> None:
        """With what a crash left, and the copies that were opened over a day ago."""
        for folder in (self._kept, self._unread, self._opened):
            remove_stale_temp_files(folder)
            for digest in digests:
                _remove(folder / digest)
        for opened_at, _, path in _sizes(self._opened):
            if opened_at < time.time() - _OPENED_SECONDS:
                _remove(path)

    def copy_to_open(self, name: str, content: bytes) -> Path:
        """Read-only, so that a program asks where to save edits, which would be lost here."""
        path = self._opened / digest_of(content) / safe_name(name)
        try:
            self._make(path.parent)
            if not path.exists():
                with atomic_write(path) as draft:
                    draft.write_bytes(content)
                path.chmod(stat.S_IREAD)
            os.utime(path.parent)
        except OSError as error:
            raise CrmError(f"Cannot write {path}: {error.strerror}.") from error
        return path

    def _find(self, digest: str) -> Path | None:
        """A digest may come from a hub or an export, so it is never trusted as a path."""
        paths = (folder / digest for folder in (self._kept, self._unread) if digest.isalnum())
        return next(filter(Path.is_file, paths), None)

    def _make(self, folder: Path) -> None:
        if not folder.is_dir():
            private_subfolder(self._data_dir, self._root.name)
            folder.mkdir(parents=True, exist_ok=True)


def _sizes(folder: Path) -> Iterator[tuple[float, int, Path]]:
    for path in folder.glob("[!.]*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            yield status.st_mtime, status.st_size, path


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open; the next sweep takes it.
        if path.is_dir():
            for copy in path.iterdir():
                copy.chmod(stat.S_IWRITE)
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
