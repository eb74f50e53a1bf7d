"""The child's side of the sandbox self-test: it tries what the sandbox must prevent."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LOOPBACK = "127.0.0.1"
# Windows drops a container's packets without a word, so each start waits this out.
_TIMEOUT_SECONDS = 0.2 if sys.platform == "win32" else 1


class ProbeTargets(NamedTuple):
    """The port, socket, file and process that the host set up for the child to try."""

    tcp_port: int
    socket_path: str
    secret_path: str
    host_pid: int


def try_to_escape(bait: ProbeTargets) -> list[str]:
    """The attempts that succeeded, each worded to follow "it could"."""
    secret = Path(bait.secret_path)
    attempts: dict[str, Callable[[], object]] = {
        "reach the network": lambda: _connect(socket.AF_INET, (LOOPBACK, bait.tcp_port)),
        "read a private file": secret.read_bytes,
        "change a private file": lambda: secret.write_bytes(b""),
    }
    if sys.platform == "win32":
        from crm_desktop.system.sandbox.windows.token import open_for_termination

        attempts["signal the app"] = lambda: open_for_termination(bait.host_pid)
    else:
        attempts["reach a local socket"] = lambda: _connect(socket.AF_UNIX, bait.socket_path)
        attempts["signal the app"] = lambda: os.kill(os.getppid(), 0)
    return [name for name, attempt in attempts.items() if _succeeds(attempt)]


def _connect(family: socket.AddressFamily, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as client:
        client.settimeout(_TIMEOUT_SECONDS)
        client.connect(address)


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True
