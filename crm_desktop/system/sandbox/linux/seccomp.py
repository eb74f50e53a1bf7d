"""Compiles the allowed calls to a seccomp filter, in classic BPF, and installs it."""

import ctypes
import errno
import os
import struct
import sys
from typing import NamedTuple

from crm_desktop.system.sandbox.linux import syscalls

# A call's number on x86-64 and on aarch64, which lacks the oldest calls.
NUMBERS: dict[str, tuple[int, int | None]] = {
    # Memory
    "brk": (12, 214),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "mremap": (25, 216),
    "munmap": (11, 215),
    "madvise": (28, 233),
    "futex": (202, 98),
    # Descriptors that are already open
    "read": (0, 63),
    "readv": (19, 65),
    "pread64": (17, 67),
    "write": (1, 64),
    "writev": (20, 66),
    "pwrite64": (18, 68),
    "lseek": (8, 62),
    "close": (3, 57),
    "dup": (32, 23),
    "dup2": (33, None),
    "dup3": (292, 24),
    "fstat": (5, 80),
    "fsync": (74, 82),
    "fdatasync": (75, 83),
    "ftruncate": (77, 46),
    "getdents64": (217, 61),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    "poll": (7, None),
    "ppoll": (271, 73),
    "select": (23, None),
    "pselect6": (270, 72),
    # Paths, where Landlock decides
    "open": (2, None),
    "openat": (257, 56),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "rmdir": (84, None),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    # Paths, where nothing is opened or changed
    "stat": (4, None),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "getcwd": (79, 17),
    "chdir": (80, 49),
    # Time and chance
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "gettimeofday": (96, 169),
    "clock_nanosleep": (230, 115),
    "nanosleep": (35, 101),
    "setitimer": (38, 103),
    "alarm": (37, None),
    "pause": (34, None),
    "getrandom": (318, 278),
    # The process itself
    "getpid": (39, 172),
    "gettid": (186, 178),
    "getppid": (110, 173),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "getrusage": (98, 165),
    "uname": (63, 160),
    "sched_yield": (24, 124),
    "prlimit64": (302, 261),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "kill": (62, 129),
    "tgkill": (234, 131),
    "exit": (60, 93),
    "exit_group": (231, 94),
}

# What bash and the usual text tools need as well.
SHELL_NUMBERS: dict[str, tuple[int, int | None]] = {
    "clone": (56, 220),
    "vfork": (58, None),
    "execve": (59, 221),
    "wait4": (61, 260),
    "pipe": (22, None),
    "pipe2": (293, 59),
    "arch_prctl": (158, None),
    "set_tid_address": (218, 96),
    "set_robust_list": (273, 99),
    "rt_sigsuspend": (130, 133),
    "getpgrp": (111, None),
    "getpgid": (121, 155),
    "getgroups": (115, 158),
    "fchdir": (81, 50),
    "fadvise64": (221, 223),
    "sysinfo": (99, 179),
}


class ArgumentCondition(NamedTuple):
    """The call is allowed only if this argument, under this mask, is one of these values."""

    argument: int
    values: tuple[int, ...]
    mask: int = 0xFFFFFFFF


_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_SETFL, _F_DUPFD_CLOEXEC = 0, 1, 2, 3, 4, 1030
_TCGETS, _FIONBIO, _FIONCLEX, _FIOCLEX = 0x5401, 0x5421, 0x5450, 0x5451
# The flags of fork and posix_spawn. Others would make a thread, a namespace or an untraced process.
_FORK, _SPAWN = 0x01200011, 0x4111


def conditions(own_pid: int) -> dict[str, ArgumentCondition]:
    # Before its third version, Landlock lets O_TRUNC empty a file that is not opened for writing.
    writing = (os.O_WRONLY, os.O_RDWR)
    open_modes = (os.O_RDONLY, *writing, *(mode | os.O_TRUNC for mode in writing))
    return {
        "open": ArgumentCondition(1, open_modes, mask=os.O_WRONLY | os.O_RDWR | os.O_TRUNC),
        "openat": ArgumentCondition(2, open_modes, mask=os.O_WRONLY | os.O_RDWR | os.O_TRUNC),
        # Other commands lock files, set their flags, or have the kernel signal another process.
        "fcntl": ArgumentCondition(
            1, (_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_SETFL, _F_DUPFD_CLOEXEC)
        ),
        "ioctl": ArgumentCondition(1, (_TCGETS, _FIONBIO, _FIONCLEX, _FIOCLEX)),
        "clone": ArgumentCondition(0, (_FORK, _SPAWN)),
        "kill": ArgumentCondition(0, (own_pid,)),
        "tgkill": ArgumentCondition(0, (own_pid,)),
        "prlimit64": ArgumentCondition(0, (0, own_pid)),
    }


assert sys.platform == "linux"


class _Architecture(NamedTuple):
    audit_id: int
    column: int  # of NUMBERS


_ARCHITECTURES = {"x86_64": _Architecture(0xC000003E, 0), "aarch64": _Architecture(0xC00000B7, 1)}

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16  # in struct seccomp_data
_FILTER_MODE = 2
_FIRST_RECENT_CALL = 424


def apply(*, for_shell: bool = False) -> None:
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or sys.maxsize < 2**32:
        raise OSError(errno.ENOTSUP, "it needs 64-bit Python on x86-64 or aarch64")
    program = compile_filter(machine, os.getpid(), for_shell=for_shell)
    code = ctypes.create_string_buffer(b"".join(program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    syscalls.prctl(syscalls.PR_SET_SECCOMP, _FILTER_MODE, header)


def compile_filter(machine: str, own_pid: int, *, for_shell: bool = False) -> list[bytes]:
    architecture = _ARCHITECTURES[machine]
    program = [
        # Another architecture's calls have other numbers, and would slip through.
        _instruction(_LOAD, _ARCHITECTURE_AT),
        _instruction(_IF_EQUAL, architecture.audit_id, then_skip=1),
        _instruction(_RETURN, _KILL),
        _instruction(_LOAD, _NUMBER_AT),
    ]
    conditional = conditions(own_pid)
    for name, numbers in (NUMBERS | SHELL_NUMBERS if for_shell else NUMBERS).items():
        if (number := numbers[architecture.column]) is not None:
            verdict = _verdict(conditional.get(name))
            program += [_instruction(_IF_EQUAL, number, else_skip=len(verdict)), *verdict]
    return [
        *program,
        # Told that a recent call does not exist, the C library falls back on an older one.
        _instruction(_IF_AT_LEAST, _FIRST_RECENT_CALL, else_skip=1),
        _instruction(_RETURN, _FAIL | errno.ENOSYS),
        _instruction(_RETURN, _FAIL | errno.EPERM),
    ]


def _verdict(condition: ArgumentCondition | None) -> list[bytes]:
    if condition is None:
        return [_instruction(_RETURN, _ALLOW)]
    return [
        _instruction(_LOAD, _ARGUMENTS_AT + 8 * condition.argument),
        _instruction(_AND, condition.mask),
        *(
            _instruction(_IF_EQUAL, value, then_skip=len(condition.values) - index)
            for index, value in enumerate(condition.values)
        ),
        _instruction(_RETURN, _FAIL | errno.EPERM),
        _instruction(_RETURN, _ALLOW),
    ]


def _instruction(operation: int, operand: int, *, then_skip: int = 0, else_skip: int = 0) -> bytes:
    return struct.pack("HBBI", operation, then_skip, else_skip, operand)
