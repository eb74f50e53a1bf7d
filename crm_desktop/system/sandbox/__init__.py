"""The sandbox: confines a process to its code and its workspace, on each operating system.

Start with `policy.py`. Each system provides `restrain` (resource limits), `confine` (files, network
and system calls) and `looks_confined` (the host's check).
"""

import sys

from crm_desktop.system.sandbox.policy import TOO_MANY_PROCESSES, SandboxPolicy, SandboxUnavailable

if sys.platform == "linux":
    from crm_desktop.system.sandbox.linux import confine, looks_confined, restrain
elif sys.platform == "darwin":
    from crm_desktop.system.sandbox.macos.seatbelt import confine, looks_confined, restrain
elif sys.platform == "win32":
    from crm_desktop.system.sandbox.windows.token import confine, looks_confined, restrain
else:
    from crm_desktop.system.sandbox.unsupported import confine, looks_confined, restrain

__all__ = [
    "TOO_MANY_PROCESSES",
    "SandboxPolicy",
    "SandboxUnavailable",
    "confine",
    "looks_confined",
    "restrain",
]
