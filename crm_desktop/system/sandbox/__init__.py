"""How a process gives up everything but its code and its workspace, on each operating system."""

import sys

from crm_desktop.system.sandbox.policy import TOO_MANY_PROCESSES, Policy, Unavailable

if sys.platform == "linux":
    from crm_desktop.system.sandbox.linux import confine, looks_confined, restrain
elif sys.platform == "darwin":
    from crm_desktop.system.sandbox.macos.seatbelt import confine, looks_confined, restrain
elif sys.platform == "win32":
    from crm_desktop.system.sandbox.windows.token import confine, looks_confined, restrain
else:
    from crm_desktop.system.sandbox.unsupported import confine, looks_confined, restrain

__all__ = ["TOO_MANY_PROCESSES", "Policy", "Unavailable", "confine", "looks_confined", "restrain"]
