"""Limits the number of a shell's processes, and has the kernel kill them all with their tracer.

It uses ptrace. RLIMIT_NPROC does not hold for root, and process groups do not die with a parent;
tracing does both, without privileges or namespaces.
"""

import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from crm_desktop.system.sandbox.linux import syscalls
from crm_desktop.system.sandbox.policy import (
    MOST_PROCESSES_IN_ALL,
    TOO_MANY_PROCESSES,
    SandboxUnavailable,
)

assert sys.platform == "linux"

_CONTINUE, _SEIZE = 7, 0x4206
_FOLLOW_FORK_VFORK_AND_CLONE, _KILL_ON_EXIT = 0b1110, 1 << 20
_EVERY_KIND_OF_CHILD = 0x40000000


def fork_under_watch(most_processes: int) -> None:
    """Returns in a new, traced process. The calling process stays behind as its tracer."""
    gate, opener = os.pipe()
    if not (first := os.fork()):
        os.close(opener)
        if not os.read(gate, 1):
            os._exit(1)
        os.close(gate)
        return
    try:
        syscalls.ptrace(_SEIZE, first, _FOLLOW_FORK_VFORK_AND_CLONE | _KILL_ON_EXIT)
    except OSError as error:
        os.close(opener)
        raise SandboxUnavailable(
            f"this system does not let processes be counted: {error}"
        ) from error
    os.write(opener, b"!")
    _watch(first, most_processes)


def _watch(first: int, most_processes: int) -> NoReturn:
    """Each new process is stopped before its first instruction, and so is counted before it."""
    living, ended = {first}, 0
    while True:
        pid, status = os.waitpid(-1, _EVERY_KIND_OF_CHILD)
        if os.WIFSTOPPED(status):
            living.add(pid)
            if len(living) > most_processes or ended > MOST_PROCESSES_IN_ALL:
                signal.raise_signal(TOO_MANY_PROCESSES)
            is_a_signal = not status >> 16  # rather than news of a fork or a stop
            with suppress(ProcessLookupError):
                syscalls.ptrace(_CONTINUE, pid, os.WSTOPSIG(status) if is_a_signal else 0)
        elif pid == first:
            code = os.waitstatus_to_exitcode(status)
            os._exit(code if code >= 0 else 128 - code)
        else:
            living.discard(pid)
            ended += 1
