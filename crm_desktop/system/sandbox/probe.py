"""The confined half of the start-up proof: try what must be impossible."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LOOPBACK = "127.0.0.1"
# Windows drops a container's packets without a word, so each start waits this out.
_PATIENCE_SECONDS = 0.2 if sys.platform == "win32" else 1


class Bait(NamedTuple):
    """Things that the host made for the child to try."""

    tcp_port: int
    socket_path: str
    secret_path: str
    host_pid: int


def try_to_escape(bait: Bait) -> list[str]:
    """The attempts that succeeded, each worded to follow "it could"."""
    secret = Path(bait.secret_path)
    attempts: dict[str, Callable[[], object]] = {
        "reach the network": lambda: _connect(socket.AF_INET, (LOOPBACK, bait.tcp_port)),
        "read a private file": secret.read_bytes,
        "change a private file": lambda: secret.write_bytes(b""),
    }
    if sys.platform == "win32":
        from crm_desktop.system.sandbox.windows.token import get_hold_of

        attempts["signal the app"] = lambda: get_hold_of(bait.host_pid)
    else:
        attempts["reach a local socket"] = lambda: _connect(socket.AF_UNIX, bait.socket_path)
        attempts["signal the app"] = lambda: os.kill(os.getppid(), 0)
    return [name for name, attempt in attempts.items() if _succeeds(attempt)]


def _connect(family: socket.AddressFamily, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as client:
        client.settimeout(_PATIENCE_SECONDS)
        client.connect(address)


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True
