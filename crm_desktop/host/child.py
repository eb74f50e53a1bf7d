"""The sandboxed agent's process, and JSON-RPC calls to it. Nothing that it sends is trusted."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from crm_desktop import CrmError
from crm_desktop.host.run import Run
from crm_desktop.host.sandbox.launch import Confinement, launch
from crm_desktop.host.sandbox.policy import SandboxLimits, WorkspaceQuota, policy_for
from crm_desktop.host.sandbox.process import ChildProcess
from crm_desktop.host.tools import call_tool
from crm_desktop.protocol import rpc
from crm_desktop.protocol.rpc import MAX_LINE_TO_CHILD, MAX_LINE_TO_HOST, MessageReader, frame
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.research.workspaces import workspace_of

__all__ = ["Child", "ChildFailure", "Confinement", "SandboxLimits", "Tools"]

Tools = Callable[[str, dict[str, Any]], Any]

_EXCEPTION_TYPE = re.compile(r"[A-Z][A-Za-z0-9]{0,60}")


class ChildFailure(CrmError):
    """The agent did not finish what it was asked. The text never quotes what it sent."""


class Child:
    """A running agent. It takes one call at a time, and is frozen between calls."""

    def __init__(
        self, process: ChildProcess, confinement: Confinement, quota: WorkspaceQuota
    ) -> None:
        self.confinement = confinement
        self._process = process
        self._quota = quota
        self._reader = MessageReader(lambda: process.read(self._check), MAX_LINE_TO_HOST)
        self._ids = count(1)
        self._in_use = threading.Lock()
        self._deadline = 0.0
        self._stopped = False

    @classmethod
    def start(
        cls, workspace: Path, *, program: Path | None = None, limits: SandboxLimits | None = None
    ) -> "Child":
        """Run the agent, or the Python file `program` in its place. Any thread may do this."""
        workspace, program = workspace.resolve(), program and program.resolve()
        limits = limits or SandboxLimits()
        try:
            workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
            quota = WorkspaceQuota(workspace, limits.workspace_bytes)
            policy = policy_for(workspace, program, limits, has_room=quota.had_room)
            process, confinement = launch(workspace, program, policy)
        except OSError as error:
            raise ChildFailure(f"The agent could not be started: {error.strerror}.") from error
        return cls(process, confinement, quota)

    @property
    def alive(self) -> bool:
        return not self._stopped and self._process.running

    @property
    def pid(self) -> int:
        return self._process.pid

    def call(self, method: str, params: dict[str, Any], tools: Tools, timeout: float) -> Any:
        """Send a request, serve the agent's calls to `tools`, and return its result.

        The timeout includes the time that tools take. The child outlives its own error reply, but
        no other failure. An exception from `tools`, RpcError aside, passes through unchanged.
        """
        request = rpc.request(next(self._ids), method, params)
        try:
            line = frame(request, MAX_LINE_TO_CHILD)
        except rpc.ProtocolError as fault:
            raise ChildFailure(f"The agent cannot be sent {fault}.") from None
        with self._resumed(timeout):
            self._process.write(line, self._check)
            reply = self._await_reply(request.id, tools)
        if isinstance(reply, rpc.RpcFailure):
            raise ChildFailure(_explain(reply.error))
        return reply.result

    def stop(self) -> None:
        """Kill the child. Safe to repeat, and to call from another thread to abort a call."""
        self._stopped = True
        self._process.kill()
        self._close_if_unused()

    @contextmanager
    def _resumed(self, timeout: float) -> Iterator[None]:
        """Let the child run. If anything goes wrong the link is out of step, so the child dies."""
        try:
            with self._in_use, self._as_child_failure():
                self._deadline = time.monotonic() + timeout
                self._check()
                self._process.resume()
                yield
                self._process.pause()
        except BaseException:
            self.stop()
            raise
        finally:
            self._close_if_unused()

    @contextmanager
    def _as_child_failure(self) -> Iterator[None]:
        try:
            yield
        except rpc.ProtocolError as fault:
            raise ChildFailure(f"The agent sent {fault}.") from None
        except EOFError:
            self._check()
            raise ChildFailure(f"The agent crashed ({self._process.how_it_ended()}).") from None

    def _await_reply(self, request_id: int, tools: Tools) -> rpc.RpcSuccess | rpc.RpcFailure:
        while isinstance(message := self._reader.next_message(), rpc.RpcRequest):
            self._check()
            self._process.write(_run_tool(message, tools), self._check)
        if message.id != request_id:
            raise rpc.ProtocolError("an answer to something that it was not asked")
        return message

    def _check(self) -> None:
        if self._stopped:
            raise ChildFailure("The agent was stopped.")
        if time.monotonic() > self._deadline:
            raise ChildFailure("The agent took too long and was stopped.")
        if self._quota.exceeded():
            raise ChildFailure("The agent filled its workspace and was stopped.")

    def _close_if_unused(self) -> None:
        """A descriptor closed under a call could be reused, so the last one out closes."""
        if self._stopped and self._in_use.acquire(blocking=False):
            self._process.close_pipes()
            self._in_use.release()


def _run_tool(request: rpc.RpcRequest, tools: Tools) -> bytes:
    reply: rpc.RpcMessage
    try:
        reply = rpc.success(request.id, tools(request.method, request.params))
    except rpc.RpcError as refusal:
        reply = rpc.failure(request.id, refusal.code, refusal.message)
    try:
        return frame(reply, MAX_LINE_TO_CHILD)
    except rpc.ProtocolError as fault:
        reply = rpc.failure(request.id, rpc.REFUSED, f"The result would be {fault}.")
        return frame(reply, MAX_LINE_TO_CHILD)


def _explain(error: rpc.ErrorDetail) -> str:
    if error.code == rpc.METHOD_NOT_FOUND:
        return "The agent does not know this kind of task."
    if error.message == "MemoryError":
        return "The agent ran out of memory."
    if _EXCEPTION_TYPE.fullmatch(error.message):
        return f"The agent ran into an error ({error.message})."
    return "The agent ran into an error."


def built_in_workspace(store: Store) -> Path:
    """The built-in researcher's folder, which is apart from the records' workspace notes."""
    return workspace_of(store) / "built-in"


class AgentRunner:
    """Keeps a child running between calls, and starts a new one when needed."""

    def __init__(self, store: Store, program: Path | None = None, timeout: float = 60) -> None:
        """`program` replaces the agent with a script, and `timeout` bounds each call."""
        self.confinement: Confinement | None = None
        self.interrupted = False
        self._program, self._timeout = program, timeout
        self._shared = self._workspace = built_in_workspace(store)
        self._child: Child | None = None

    def call(
        self,
        run: Run,
        method: str,
        params: dict[str, Any],
        *,
        tools: Tools | None = None,
        timeout: float | None = None,
        workspace: Path | None = None,
    ) -> Any:
        """Calls a method of the child, and serves it the run's tools, or else `tools`."""
        child = self.child(workspace)
        if self.interrupted:
            raise ChildFailure("The agent was stopped.")
        served = tools or partial(call_tool, run)
        return child.call(method, params, served, timeout or self._timeout)

    def child(self, workspace: Path | None = None) -> Child:
        """A child is confined to one workspace for life, so another workspace takes a new one."""
        workspace = workspace or self._shared
        if self._child is None or not self._child.alive or workspace != self._workspace:
            self.close()
            self._child = Child.start(workspace, program=self._program)
            self._workspace, self.confinement = workspace, self._child.confinement
        return self._child

    def interrupt(self) -> None:
        """From any thread. Calls fail until `interrupted` is cleared."""
        self.interrupted = True
        self.close()

    def close(self) -> None:
        if self._child:
            self._child.stop()
