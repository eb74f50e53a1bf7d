"""The names, commands and environment of an AppContainer. Any system can test these."""

import hashlib
import re
from collections.abc import Mapping

ALL_CONTAINERS = "S-1-15-2-1"
READ, CHANGE = "RX", "M"

# An allowing entry for all containers, in SDDL: read and execute, as a mask or as generic rights.
_OPEN_TO_CONTAINERS = re.compile(r"\(A;[A-Z]*;(?:0x1200a9|GXGR|FA);;;AC\)")


def container_name(workspace: str) -> str:
    """One for each workspace, so that what is granted to one child is of no use to another."""
    digest = hashlib.sha256(workspace.casefold().encode(errors="surrogatepass")).hexdigest()
    return f"crm-desktop.agent.{digest[:32]}"


def is_open_to_containers(sddl: str) -> bool:
    return bool(_OPEN_TO_CONTAINERS.search(sddl))


def grant_command(system_root: str, path: str, sid: str, rights: str, *, deep: bool) -> list[str]:
    """It replaces what that SID had been granted."""
    entry = f"*{sid}:{'(OI)(CI)' if deep else ''}({rights})"
    return [rf"{system_root}\System32\icacls.exe", path, "/grant:r", entry, "/Q"]


def environment_block(variables: Mapping[str, str]) -> str:
    """Winsock needs SYSTEMROOT to load, and no container starts without LOCALAPPDATA."""
    return "".join(f"{name}={variables[name]}\0" for name in ("LOCALAPPDATA", "SYSTEMROOT")) + "\0"
