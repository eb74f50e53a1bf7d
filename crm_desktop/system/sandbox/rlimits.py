"""The resource limits that Linux and macOS share."""

import os
import resource
import sys

from crm_desktop.system.sandbox.policy import SandboxPolicy

assert sys.platform != "win32"

_NICENESS = 5
_OPEN_FILES = 64


def cap(policy: SandboxPolicy) -> None:
    os.nice(_NICENESS)
    lower_limit(resource.RLIMIT_FSIZE, policy.file_bytes)
    lower_limit(resource.RLIMIT_NOFILE, _OPEN_FILES)
    lower_limit(resource.RLIMIT_CORE, 0)  # A core dump would hold mail.


def lower_limit(limit: int, value: int) -> None:
    _, ceiling = resource.getrlimit(limit)
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(limit, (value, value))
