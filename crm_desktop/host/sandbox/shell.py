"""Runs one bash command in a sandbox of its own, which is proved first and is gone afterwards."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from crm_desktop.host.sandbox.launch import launch
from crm_desktop.host.sandbox.policy import SandboxLimits, WorkspaceQuota, shell_policy_for
from crm_desktop.host.sandbox.process import ChildProcess
from crm_desktop.system.sandbox import TOO_MANY_PROCESSES

MOST_SECONDS = 10.0
MOST_OUTPUT = 16_000
# Memory is capped per process, so the two caps multiply.
LIMITS = SandboxLimits(memory_bytes=128 << 20, processes=12)


class _Ended(Exception):
    """The text is for the model."""


def run_shell(
    workspace: Path,
    command: str,
    is_stopped: Callable[[], bool] = lambda: False,
    limits: SandboxLimits = LIMITS,
) -> str:
    """Returns the command's output, and how it ended if it failed."""
    workspace = workspace.resolve()
    quota = WorkspaceQuota(workspace, limits.workspace_bytes)
    try:
        policy = shell_policy_for(workspace, limits, has_room=quota.had_room)
        process, confinement = launch(workspace, None, policy)
    except OSError as error:
        return f"[The shell could not be started: {error.strerror}.]"
    deadline, output = time.monotonic() + MOST_SECONDS, bytearray()

    def check() -> None:
        if is_stopped():
            raise _Ended("Stopped.")
        if time.monotonic() > deadline:
            raise _Ended(f"Stopped after {MOST_SECONDS:g} seconds.")
        if len(output) > MOST_OUTPUT:
            raise _Ended("Stopped for printing too much.")
        if quota.exceeded():
            raise _Ended("Stopped for filling the workspace.")

    try:
        if not confinement.proved:
            raise _Ended(f"The shell stays off. {confinement.detail}")
        process.resume()
        process.write(f"{json.dumps(command)}\n".encode(), check)
        while chunk := process.read(check):
            output += chunk
        ending = _ending(process, limits)
    except _Ended as ended:
        ending = str(ended)
    finally:
        process.kill()
        process.close_pipes()
    text = output[:MOST_OUTPUT].decode(errors="replace")
    return f"{text}\n[{ending}]".lstrip() if ending else text or "[It printed nothing.]"


def _ending(process: ChildProcess, limits: SandboxLimits) -> str:
    status = process.exit_status()
    if status == -TOO_MANY_PROCESSES:
        return f"Stopped for starting too many processes. {limits.processes} may run at once."
    return f"Exit status {status}." if status else ""
