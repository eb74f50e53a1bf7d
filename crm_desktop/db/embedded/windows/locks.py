"""File locks on Windows: a file opened without sharing, the only lock that a child can inherit."""

import _winapi
import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self

from crm_desktop.system.win32.calls import close_handle, declare

assert sys.platform == "win32"

_SHARE_NOTHING, _SHARE_READING = 0, 1
_OPEN_ALWAYS, _SHARING_VIOLATION = 4, 32
_INVALID_HANDLE = ctypes.c_size_t(-1).value
_POLL_SECONDS = 0.05

_create_file = declare("kernel32", "CreateFileW", "suupuup", "z", check=False)


class FileLock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._handle: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def share(self) -> None:
        while not self._open(_SHARE_READING):
            time.sleep(_POLL_SECONDS)

    def take(self) -> None:
        while not self.try_take():
            time.sleep(_POLL_SECONDS)

    def try_take(self) -> bool:
        return self._open(_SHARE_NOTHING)

    def unlock(self) -> None:
        self.close()

    def close(self) -> None:
        if self._handle is not None:
            close_handle(self._handle)
            self._handle = None

    def for_child(self) -> dict[str, Any]:
        """Options for `Popen`, with which the child holds the lock too."""
        assert self._handle is not None
        os.set_handle_inheritable(self._handle, True)
        startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [self._handle]})
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        return {"startupinfo": startup, "creationflags": flags}

    def _open(self, sharing: int) -> bool:
        self.close()
        handle = _create_file(
            str(self._path), _winapi.GENERIC_READ, sharing, None, _OPEN_ALWAYS, 0, None
        )
        if handle != _INVALID_HANDLE:
            self._handle = handle
        elif (error := ctypes.get_last_error()) != _SHARING_VIOLATION:
            raise ctypes.WinError(error)
        return self._handle is not None
