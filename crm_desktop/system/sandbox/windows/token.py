"""Checks a process's AppContainer token. On Windows, a process cannot confine itself."""

import ctypes
import sys
from contextlib import ExitStack

from crm_desktop.system.sandbox.policy import NO_SHELL, SandboxPolicy, SandboxUnavailable
from crm_desktop.system.win32.calls import close_handle, declare, open_process

assert sys.platform == "win32"

_TERMINATE, _QUERY_PROCESS, _QUERY_TOKEN = 0x1, 0x1000, 0x8
_IS_APP_CONTAINER, _CAPABILITIES = 29, 30
_THIS_PROCESS = -1

_open_token = declare("advapi32", "OpenProcessToken", "pup")
_read_token = declare("advapi32", "GetTokenInformation", "pipup")


def restrain(policy: SandboxPolicy, parent_pid: int) -> None:
    """The Job that the host made caps this process, and ends it with the host."""


def confine(policy: SandboxPolicy) -> None:
    if policy.is_for_shell:
        raise SandboxUnavailable(NO_SHELL)
    if not _is_contained(_THIS_PROCESS):
        raise SandboxUnavailable("it was not started in an AppContainer")


def looks_confined(pid: int) -> bool:
    """Asks the kernel whether another process is confined, which that process cannot forge."""
    process = open_process(_QUERY_PROCESS, False, pid)
    try:
        return _is_contained(process)
    finally:
        close_handle(process)


def open_for_termination(pid: int) -> None:
    """Raises OSError unless this process could end that one."""
    close_handle(open_process(_TERMINATE, False, pid))


def _is_contained(process: int) -> bool:
    with ExitStack() as cleanup:
        _open_token(process, _QUERY_TOKEN, ctypes.byref(token := ctypes.c_void_p()))
        cleanup.callback(close_handle, token)
        return bool(_count(token, _IS_APP_CONTAINER)) and not _count(token, _CAPABILITIES)


def _count(token: ctypes.c_void_p, kind: int) -> int:
    """Both kinds of information begin with a number: a flag, or how many entries follow."""
    answer, used = (ctypes.c_uint32 * 1024)(), ctypes.c_uint32()
    room = ctypes.sizeof(used) if kind == _IS_APP_CONTAINER else ctypes.sizeof(answer)
    _read_token(token, kind, answer, room, ctypes.byref(used))
    return int(answer[0])
