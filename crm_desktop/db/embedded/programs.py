"""Starting and stopping Postgres's own programs. Only the supervisor does."""

import sys

if sys.platform == "win32":
    from crm_desktop.db.embedded.windows.programs import Programs, stop_orphan
else:
    from crm_desktop.db.embedded.posix.programs import Programs, stop_orphan

__all__ = ["Programs", "stop_orphan"]
