"""The child as the operating system sees it: a process and three pipes."""

import errno
import json
import os
import re
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeVar

from crm_desktop.host.sandbox.launcher import LaunchPlan
from crm_desktop.protocol.rpc import CHUNK_SIZE
from crm_desktop.system.helper_programs import IS_FROZEN, HelperProgram, helper_command

_POLL_MILLISECONDS = 50

T = TypeVar("T")
Check = Callable[[], None]  # called repeatedly during a wait, which it ends by raising

_EXIT_GRACE_SECONDS = 1.0
_STDERR_KEPT = 4096
_EXCEPTION_TYPE = re.compile(rb"^(?:\w+\.)*(\w{1,40}(?:Error|Exception))(?::|$)", re.MULTILINE)


class ThreadedPipe:
    """Windows cannot poll a pipe, so a thread does the blocking. The child's death frees it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._thread = ThreadPoolExecutor(1, "agent-pipe")

    def read(self, check: Check) -> bytes:
        return self._await(lambda: self._file.read(CHUNK_SIZE), check)

    def write(self, data: bytes, check: Check) -> None:
        self._await(lambda: self._write_all(memoryview(data)), check)

    def close(self) -> None:
        with suppress(RuntimeError):  # It has been closed already.
            self._thread.submit(self._file.close)
        self._thread.shutdown(wait=False)

    def _write_all(self, unsent: memoryview) -> None:
        with suppress(OSError):  # The next read finds out why.
            while unsent:
                unsent = unsent[self._file.write(unsent) :]

    def _await(self, work: Callable[[], T], check: Check) -> T:
        check()
        outcome = self._thread.submit(work)
        while not wait([outcome], _POLL_MILLISECONDS / 1000).done:
            check()
        return outcome.result()


if sys.platform == "win32":
    Pipe = ThreadedPipe
else:

    class Pipe:
        def __init__(self, file: IO[bytes]) -> None:
            self.close = file.close
            self._descriptor = file.fileno()
            os.set_blocking(self._descriptor, False)
            self._poller = select.poll()
            self._poller.register(file, select.POLLOUT if file.writable() else select.POLLIN)

        def read(self, check: Check) -> bytes:
            self._wait(check)
            return os.read(self._descriptor, CHUNK_SIZE)

        def write(self, data: bytes, check: Check) -> None:
            unsent = memoryview(data)
            while unsent:
                try:
                    unsent = unsent[os.write(self._descriptor, unsent) :]
                except BlockingIOError:
                    self._wait(check)
                except BrokenPipeError:
                    return  # The next read finds out why.

        def _wait(self, check: Check) -> None:
            check()
            while not self._poller.poll(_POLL_MILLISECONDS):
                check()


if sys.platform == "win32":
    from crm_desktop.system.sandbox import SandboxPolicy
    from crm_desktop.system.sandbox.windows.spawning import ContainedProcess

    class Spawned(ContainedProcess):
        def __init__(self, plan: LaunchPlan, workspace: Path) -> None:
            command = helper_command(HelperProgram.LAUNCHER, json.dumps(plan))
            if not IS_FROZEN:  # A virtual environment's python.exe would start a second process.
                command[0] = str(Path(sys.base_exec_prefix, "python.exe"))
            try:
                super().__init__(
                    command, workspace, SandboxPolicy(**plan["policy"]), plan["confined"]
                )
            except OSError as error:
                reason = f"Windows refused ({error.strerror})"
                raise ChildProcessError(errno.ECHILD, reason) from error

else:

    class Spawned(subprocess.Popen[bytes]):
        def __init__(self, plan: LaunchPlan, workspace: Path) -> None:
            super().__init__(
                helper_command(HelperProgram.LAUNCHER, json.dumps(plan)),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=workspace,
                env={},
                # Its own group spares it the terminal's Ctrl-C. A session of its own would also be
                # scheduled apart, and its lower priority would then count for nothing.
                process_group=0,
            )

        def pause(self) -> None:
            self.send_signal(signal.SIGSTOP)

        def resume(self) -> None:
            self.send_signal(signal.SIGCONT)


class ChildProcess:
    def __init__(self, plan: LaunchPlan, workspace: Path) -> None:
        self._stderr_tail = b""
        spawned: Future[Spawned] = Future()
        self._supervisor = threading.Thread(
            target=self._supervise,
            args=(plan, workspace, spawned),
            name="agent-keeper",
            daemon=True,
        )
        self._supervisor.start()
        self._popen = spawned.result()
        self.pid = self._popen.pid
        assert self._popen.stdin and self._popen.stdout
        self._input = Pipe(self._popen.stdin)
        self._output = Pipe(self._popen.stdout)

    @property
    def running(self) -> bool:
        return self._popen.poll() is None

    def read(self, check: Check) -> bytes:
        return self._output.read(check)

    def write(self, data: bytes, check: Check) -> None:
        self._input.write(data, check)

    def pause(self) -> None:
        self._popen.pause()

    def resume(self) -> None:
        self._popen.resume()

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()

    def close_pipes(self) -> None:
        self._input.close()
        self._output.close()

    def exit_status(self) -> int | None:
        """Once its output has ended. Negative for a signal."""
        self._supervisor.join(_EXIT_GRACE_SECONDS)
        return self._popen.poll()

    def how_it_ended(self) -> str:
        """Why a pipe closed. Of stderr, which may quote mail, only an exception's type is told."""
        status = self.exit_status()
        if status is None:
            return "it closed its link"
        if status < 0:
            return signal.strsignal(-status) or f"signal {-status}"
        exception_types: list[bytes] = _EXCEPTION_TYPE.findall(self._stderr_tail)
        return exception_types[-1].decode() if exception_types else f"exit status {status}"

    def _supervise(self, plan: LaunchPlan, workspace: Path, spawned: "Future[Spawned]") -> None:
        """Spawn the child, drain its stderr and reap it.

        Linux kills the child when the *thread* that spawned it ends, so that thread must be one
        that lasts as long as the child does.
        """
        try:
            popen = Spawned(plan, workspace)
        except Exception as error:
            spawned.set_exception(error)
            return
        spawned.set_result(popen)
        assert popen.stderr
        with suppress(OSError), popen.stderr as stderr:
            while chunk := stderr.read(CHUNK_SIZE):
                self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_KEPT:]
        popen.wait()
