"""Starts a process in its container and its Job at once, which `subprocess` cannot do."""

import _winapi
import ctypes
import msvcrt
import os
import subprocess
import sys
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from crm_desktop.system.sandbox.policy import SandboxPolicy
from crm_desktop.system.sandbox.windows.container import prepare_container
from crm_desktop.system.sandbox.windows.names import environment_block
from crm_desktop.system.win32.calls import close_handle, declare, job_for_one
from crm_desktop.system.win32.structures import (
    ProcessInformation,
    SecurityCapabilities,
    StartupInfoEx,
)

assert sys.platform == "win32"

_HANDLE_LIST, _SECURITY_CAPABILITIES, _JOB_LIST = 0x20002, 0x20009, 0x2000D
_UNICODE_ENVIRONMENT, _EXTENDED_STARTUP_INFO = 0x400, 0x80000
# Detached, since a console would be a second process in the Job.
_FLAGS = (
    _UNICODE_ENVIRONMENT
    | _EXTENDED_STARTUP_INFO
    | subprocess.DETACHED_PROCESS
    | subprocess.BELOW_NORMAL_PRIORITY_CLASS
)

_begin_list = declare("kernel32", "InitializeProcThreadAttributeList", "puup", check=False)
_add_to_list = declare("kernel32", "UpdateProcThreadAttribute", "puzpzpp")
_end_list = declare("kernel32", "DeleteProcThreadAttributeList", "p", check=False)
_create_process = declare("kernel32", "CreateProcessW", "spppiupspp")
_end_job = declare("kernel32", "TerminateJobObject", "pu")
_suspend = declare("ntdll", "NtSuspendProcess", "p", "l", check=False)
_resume = declare("ntdll", "NtResumeProcess", "p", "l", check=False)


class ContainedProcess:
    """As much of `Popen` as the host uses."""

    def __init__(
        self, command: list[str], workspace: Path, policy: SandboxPolicy, confined: bool
    ) -> None:
        with ExitStack() as lifetime, ExitStack() as starting:
            self._job = job_for_one(policy.memory_bytes)
            lifetime.callback(close_handle, self._job)
            self.stdin, theirs_in = _pipe("wb", starting)
            self.stdout, theirs_out = _pipe("rb", starting)
            self.stderr, theirs_error = _pipe("rb", starting)
            handles = (ctypes.c_void_p * 3)(theirs_in, theirs_out, theirs_error)
            attributes: dict[int, Any] = {
                _HANDLE_LIST: handles,
                _JOB_LIST: ctypes.c_void_p(self._job),
            }
            if confined:
                sid = prepare_container(policy, workspace, lifetime)
                attributes[_SECURITY_CAPABILITIES] = SecurityCapabilities(container_sid=sid)
            started = _start(command, workspace, handles, _attribute_list(attributes, starting))
            self.pid: int = started.process_id
            self._handle: int = started.process
            lifetime.callback(close_handle, self._handle)
            weakref.finalize(self, lifetime.pop_all().close)

    def poll(self) -> int | None:
        if _winapi.WaitForSingleObject(self._handle, 0) != _winapi.WAIT_OBJECT_0:
            return None
        return _winapi.GetExitCodeProcess(self._handle)

    def wait(self) -> None:
        _winapi.WaitForSingleObject(self._handle, _winapi.INFINITE)

    def kill(self) -> None:
        _end_job(self._job, 1)

    def pause(self) -> None:
        _suspend(self._handle)

    def resume(self) -> None:
        _resume(self._handle)


def _pipe(our_mode: str, starting: ExitStack) -> tuple[IO[bytes], int]:
    """Our end, and the handle of the child's, which is closed here once the child has it."""
    reading, writing = os.pipe()
    ours, theirs = (reading, writing) if our_mode == "rb" else (writing, reading)
    starting.callback(os.close, theirs)
    os.set_inheritable(theirs, True)
    return os.fdopen(ours, our_mode, buffering=0), msvcrt.get_osfhandle(theirs)


def _attribute_list(attributes: Mapping[int, Any], starting: ExitStack) -> Any:
    """It points at the values, which must outlive it."""
    size = ctypes.c_size_t()
    _begin_list(None, len(attributes), 0, ctypes.byref(size))  # It fails, and says the size.
    listed = ctypes.create_string_buffer(size.value)
    if not _begin_list(listed, len(attributes), 0, ctypes.byref(size)):
        raise ctypes.WinError(ctypes.get_last_error())
    starting.callback(_end_list, listed)
    for key, value in attributes.items():
        _add_to_list(listed, 0, key, ctypes.byref(value), ctypes.sizeof(value), None, None)
    return listed


def _start(command: list[str], folder: Path, handles: Any, attributes: Any) -> ProcessInformation:
    startup = StartupInfoEx(
        size=ctypes.sizeof(StartupInfoEx),
        flags=subprocess.STARTF_USESTDHANDLES,
        standard_handles=handles,
        attributes=ctypes.addressof(attributes),
    )
    line = ctypes.create_unicode_buffer(subprocess.list2cmdline(command))
    variables = ctypes.create_unicode_buffer(environment_block(os.environ))
    started = ProcessInformation()
    results = ctypes.byref(startup), ctypes.byref(started)
    _create_process(command[0], line, None, None, True, _FLAGS, variables, str(folder), *results)
    close_handle(started.thread)
    return started
