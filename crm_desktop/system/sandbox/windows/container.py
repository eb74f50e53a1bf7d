"""An AppContainer, and the files that it is granted."""

import ctypes
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from crm_desktop.system.sandbox.policy import SandboxPolicy
from crm_desktop.system.sandbox.windows.names import (
    ALL_CONTAINERS,
    CHANGE,
    READ,
    container_name,
    grant_command,
    is_open_to_containers,
)
from crm_desktop.system.win32.calls import declare, local_free

if sys.platform != "win32":
    raise ImportError("This module is for Windows.")

_ALREADY_EXISTS = 0x800700B7 - (1 << 32)
_FILE_OBJECT, _ACCESS_LIST, _SDDL_REVISION = 1, 4, 1

_create = declare("userenv", "CreateAppContainerProfile", "ssspup", "l", check=False)
_derive = declare("userenv", "DeriveAppContainerSidFromAppContainerName", "sp", "l", check=False)
_delete = declare("userenv", "DeleteAppContainerProfile", "s", "l", check=False)
_free_sid = declare("advapi32", "FreeSid", "p", "p", check=False)
_spell_sid = declare("advapi32", "ConvertSidToStringSidW", "pp")
_security_of = declare("advapi32", "GetNamedSecurityInfoW", "siuppppp", "u", check=False)
_spell_security = declare(
    "advapi32", "ConvertSecurityDescriptorToStringSecurityDescriptorW", "puupp"
)


def prepare_container(
    policy: SandboxPolicy, workspace: Path, lifetime: ExitStack
) -> ctypes.c_void_p:
    """Returns its SID. The container lasts as long as `lifetime`."""
    name, sid = container_name(str(workspace)), ctypes.c_void_p()
    outcome = _create(name, "CRM Desktop", "The agent's sandbox", None, 0, ctypes.byref(sid))
    if outcome == _ALREADY_EXISTS:
        outcome = _derive(name, ctypes.byref(sid))
    else:
        lifetime.callback(_delete, name)
    if outcome < 0:
        raise ctypes.WinError(outcome)
    lifetime.callback(_free_sid, sid)
    for path in policy.readable:
        if Path(path) != workspace:
            _share_code(Path(path), deep=Path(path).is_dir())
    for path in policy.listable:
        _share_code(Path(path), deep=False)
    _spell_sid(sid, ctypes.byref(spelt := ctypes.c_wchar_p()))
    rights = CHANGE if str(workspace) in policy.writable else READ
    _grant(workspace, _taken(spelt), rights, deep=True)
    return sid


def _share_code(path: Path, *, deep: bool) -> None:
    """Once, and with every container, as Program Files is. The child reports what it lacks."""
    with suppress(OSError):
        if not is_open_to_containers(_access_list(path)):
            _grant(path, ALL_CONTAINERS, READ, deep=deep)


def _grant(path: Path, sid: str, rights: str, *, deep: bool) -> None:
    command = grant_command(os.environ["SYSTEMROOT"], str(path), sid, rights, deep=deep)
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
    )
    if done.returncode:
        raise ctypes.WinError(done.returncode)


def _access_list(path: Path) -> str:
    security, spelt = ctypes.c_void_p(), ctypes.c_wchar_p()
    unwanted = (None,) * 4
    if error := _security_of(
        str(path), _FILE_OBJECT, _ACCESS_LIST, *unwanted, ctypes.byref(security)
    ):
        raise ctypes.WinError(error)
    try:
        _spell_security(security, _SDDL_REVISION, _ACCESS_LIST, ctypes.byref(spelt), None)
    finally:
        local_free(security)
    return _taken(spelt)


def _taken(text: ctypes.c_wchar_p) -> str:
    """A string that Windows allocated."""
    value = text.value or ""
    local_free(text)
    return value
