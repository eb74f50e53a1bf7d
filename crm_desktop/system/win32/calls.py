"""Typed ctypes calls to Windows, and the Job objects that limit and end child processes."""

import ctypes
import sys
from ctypes import c_int, c_long, c_size_t, c_uint32, c_void_p, c_wchar_p
from typing import Any

from crm_desktop.system.win32.structures import JobLimits

if sys.platform != "win32":
    raise ImportError("This module is for Windows.")

_TYPES = {"p": c_void_p, "s": c_wchar_p, "u": c_uint32, "z": c_size_t, "i": c_int, "l": c_long}
_UI_RESTRICTIONS, _EXTENDED_LIMITS = 4, 9
_ACTIVE_PROCESSES, _PROCESS_MEMORY, _NO_CRASH_DIALOG, _KILL_ON_CLOSE = 0x8, 0x100, 0x400, 0x2000
_NO_DESKTOP = 0xFF  # the clipboard, other programs' windows, display settings, logging off
_THIS_PROCESS = -1


def declare(library: str, name: str, arguments: str, result: str = "i", check: bool = True) -> Any:
    """Declares a function's types, without which ctypes would cut a handle or a size to 32 bits.

    Give a letter of `_TYPES` for each argument. If checked, a result of zero raises OSError.
    """
    function = getattr(ctypes.WinDLL(library, use_last_error=True), name)
    function.argtypes, function.restype = [_TYPES[each] for each in arguments], _TYPES[result]
    if check:
        function.errcheck = _raise_unless
    return function


def _raise_unless(result: Any, *_: object) -> Any:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


close_handle = declare("kernel32", "CloseHandle", "p")
local_free = declare("kernel32", "LocalFree", "p", "p", check=False)
open_process = declare("kernel32", "OpenProcess", "uiu", "p")
_create = declare("kernel32", "CreateJobObjectW", "pp", "p")
_configure = declare("kernel32", "SetInformationJobObject", "pipu")
_assign = declare("kernel32", "AssignProcessToJobObject", "pp")


def take_children_along() -> None:
    """Whatever this process starts from now on ends when it does."""
    _assign(_job(JobLimits(flags=_KILL_ON_CLOSE)), _THIS_PROCESS)


def job_for_one(memory_bytes: int) -> int:
    """A Job that holds one process, which can start no other."""
    flags = _KILL_ON_CLOSE | _ACTIVE_PROCESSES | _PROCESS_MEMORY | _NO_CRASH_DIALOG
    job = _job(JobLimits(flags=flags, active_processes=1, process_memory=memory_bytes))
    barred = ctypes.c_uint32(_NO_DESKTOP)
    _configure(job, _UI_RESTRICTIONS, ctypes.byref(barred), ctypes.sizeof(barred))
    return job


def _job(limits: JobLimits) -> int:
    job: int = _create(None, None)
    _configure(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
    return job
