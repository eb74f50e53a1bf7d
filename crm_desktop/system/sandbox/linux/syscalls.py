"""The system calls that Python does not wrap."""

import ctypes
import os
import struct

PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
PR_SET_NO_NEW_PRIVS = 38

_CAPABILITY_VERSION_3 = 0x20080522
_NO_CAPABILITIES = bytes(24)  # Effective, permitted and inheritable: 64 bits each.

_libc = ctypes.CDLL(None, use_errno=True)


def syscall(number: int, *arguments: int | bytes | None) -> int:
    return _call("syscall", number, *arguments)


def prctl(option: int, first: int, second: int | bytes = 0) -> None:
    _call("prctl", option, first, second, 0, 0)


def ptrace(request: int, pid: int, data: int) -> None:
    _call("ptrace", request, pid, 0, data)


def drop_privileges() -> None:
    """Give up all capabilities, root's too, and every means of gaining one."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), _NO_CAPABILITIES)


def _call(function: str, *arguments: int | bytes | None) -> int:
    # ctypes would pass a bare int as 32 bits, and the kernel reads whole registers.
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
