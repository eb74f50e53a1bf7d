"""Starting at login. The system's own entry is the only place where this setting is stored."""

import plistlib
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.system.paths import APP_NAME

_TITLE = "CRM Desktop"
_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def starts_at_login(command: Sequence[str]) -> bool:
    """Whether the one login entry runs this command, and not another install or data folder."""
    try:
        return _read() == _entry(command)
    except OSError:
        return False


def start_at_login(command: Sequence[str] | None) -> None:
    """None removes the entry."""
    try:
        if command:
            _write(_entry(command))
        else:
            with suppress(FileNotFoundError):
                _remove()
    except OSError as error:
        raise CrmError(f"Cannot change what starts at login: {error.strerror}.") from error


def desktop_entry(command: Sequence[str]) -> str:
    """Each argument is quoted, and then the whole value is escaped, as the specification asks.

    The entry outlives the app's removal; `TryExec` has the desktop pass over it then.
    """
    quoted = ('"' + re.sub(r'(["`$\\])', r"\\\1", part) + '"' for part in command)
    return f"""[Desktop Entry]
Type=Application
Name={_TITLE}
Icon={APP_NAME}
TryExec={_escaped(command[0])}
Exec={_escaped(" ".join(quoted)).replace("%", "%%")}
"""


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("\n", "\\n")


def launch_agent(command: Sequence[str]) -> str:
    agent = {
        "Label": APP_NAME,
        "ProgramArguments": list(command),
        "RunAtLoad": True,
        "LimitLoadToSessionType": "Aqua",
        "ProcessType": "Interactive",
    }
    return plistlib.dumps(agent).decode()


def run_value(command: Sequence[str]) -> str:
    """A source install starts through pythonw, which opens no console."""
    program = re.sub(r"(?i)\\python\.exe$", r"\\pythonw.exe", command[0])
    return subprocess.list2cmdline([program, *command[1:]])


if sys.platform == "win32":
    import winreg

    _entry = run_value

    def _read() -> str:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            return str(winreg.QueryValueEx(key, _TITLE)[0])

    def _write(entry: str) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            winreg.SetValueEx(key, _TITLE, 0, winreg.REG_SZ, entry)

    def _remove() -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            winreg.DeleteValue(key, _TITLE)

else:
    _entry = launch_agent if sys.platform == "darwin" else desktop_entry

    def _file() -> Path:
        from platformdirs import user_config_path

        if sys.platform == "darwin":
            return Path.home() / "Library" / "LaunchAgents" / f"{APP_NAME}.plist"
        return user_config_path() / "autostart" / f"{APP_NAME}.desktop"

    def _read() -> str:
        return _file().read_text("utf-8", "surrogateescape")

    def _write(entry: str) -> None:
        _file().parent.mkdir(parents=True, exist_ok=True)
        _file().write_text(entry, "utf-8", "surrogateescape")

    def _remove() -> None:
        _file().unlink()
