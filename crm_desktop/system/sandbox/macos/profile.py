"""A policy in Seatbelt's language. Paths go in as parameters, so none needs quoting."""

from collections.abc import Sequence
from typing import NamedTuple

from crm_desktop.system.sandbox.policy import SandboxPolicy

# For old profiles' sake, "default" leaves out the operations that are denied by name here.
_BASE = """\
(version 1)
(deny default)
(deny process-info* nvram* iokit-get-properties file-map-executable file-link)
(allow process-info-pidinfo (target self))
(allow signal (target self))
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os"))
(allow sysctl-read (sysctl-name "kern.version") (sysctl-name "kern.hostname"))
"""
_NO_LINKS = "(deny file-write-create (vnode-type SYMLINK))\n"


class SeatbeltProfile(NamedTuple):
    text: str
    parameters: dict[str, str]


def profile_for(policy: SandboxPolicy) -> SeatbeltProfile:
    """Of two rules that match, the later one decides."""
    parameters: dict[str, str] = {}

    def allow(operations: str, paths: Sequence[str], condition: str = "") -> str:
        rules = ""
        for path in paths:
            parameters[name := f"PATH_{len(parameters)}"] = path
            where = f'(subpath (param "{name}"))'
            rules += f"(allow {operations} (require-all {where}{condition}))\n"
        return rules

    rules = (
        allow("file-read* file-map-executable", policy.readable),
        allow("file-read-data", policy.listable, " (vnode-type DIRECTORY)"),
        allow("file-read* file-write-data file-write-create file-write-unlink", policy.writable),
    )
    return SeatbeltProfile("".join((_BASE, *rules, _NO_LINKS)), parameters)
