"""The sandbox policy: what a confined process may use, on any operating system."""

from collections.abc import Sequence
from signal import SIGTERM
from typing import NamedTuple

# The signal that ends a shell which starts more processes than its policy allows.
TOO_MANY_PROCESSES = SIGTERM
# One that has ended holds its id until it is waited for, so those are capped too.
MOST_PROCESSES_IN_ALL = 1000
NO_SHELL = "only Linux can confine and count the programs of a shell"


class SandboxPolicy(NamedTuple):
    """A path stands for itself and all beneath it. Whatever is not named here is denied."""

    readable: list[str]
    listable: list[str]
    writable: list[str]
    memory_bytes: int
    file_bytes: int
    runnable: Sequence[str] = ()
    processes: int = 1

    @property
    def is_for_shell(self) -> bool:
        return self.processes > 1


class SandboxUnavailable(Exception):
    """This machine cannot confine a process. The text says why, in plain words."""
