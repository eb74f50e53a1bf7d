"""The sandbox's policy: the files that the child may use, its limits and its disk quota."""

import os
import sys
import sysconfig
import time
from dataclasses import dataclass
from pathlib import Path

import pydantic

import crm_desktop
from crm_desktop.system.encoder_files import installed_encoder
from crm_desktop.system.helper_programs import IS_FROZEN, frozen_files
from crm_desktop.system.sandbox import SandboxPolicy

# What the dynamic loader and the standard library read when a module is first imported.
_LINUX_FILES = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/etc/ld.so.cache",
    "/usr/share/zoneinfo",
    "/dev/urandom",
)
_MACOS_FILES = (
    "/usr/lib",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes/OS",
    "/private/var/db/dyld",
    "/usr/share/zoneinfo",
    "/dev/urandom",
    "/opt/homebrew/Cellar",
    "/usr/local/Cellar",
)
# Every container may read Windows's own folder, while python.exe lies at the top of its prefix.
_WINDOWS_FILES = () if IS_FROZEN else (sys.base_exec_prefix,)
_SYSTEM_FILES = {"darwin": _MACOS_FILES, "win32": _WINDOWS_FILES}.get(sys.platform, _LINUX_FILES)
# The system's own programs, and the loader that starts them.
_PROGRAMS = ("/bin", "/usr/bin", "/lib", "/lib64", "/usr/lib", "/usr/lib64")

_BLOCK = 4096
_SHORTEST_PAUSE = 0.05
# Measuring a workspace of many files takes at most a tenth of the host's time.
_PAUSE_PER_SECOND_MEASURED = 10


@dataclass(frozen=True)
class SandboxLimits:
    memory_bytes: int = 1 << 30
    file_bytes: int = 4 << 20
    workspace_bytes: int = 256 << 20
    processes: int = 1


def library_path() -> list[str]:
    """Where packages are installed. The rest of `sys.path` may be a checkout or the home folder."""
    if IS_FROZEN:
        return []
    installed = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return list(dict.fromkeys([*installed, str(Path(pydantic.__file__).parents[1])]))


def essential_files() -> list[str]:
    """A child that cannot read these cannot work."""
    if IS_FROZEN:
        return [sys.executable]
    return [sysconfig.__file__, pydantic.__file__, crm_desktop.__file__]


def policy_for(
    workspace: Path, program: Path | None, limits: SandboxLimits, *, has_room: bool
) -> SandboxPolicy:
    policy = SandboxPolicy([], [], ["/dev/null"], limits.memory_bytes, limits.file_bytes)
    for path in _code_paths():
        if workspace.is_relative_to(path):
            # Rules can only add, so the data folder is kept out by granting all that is beside it.
            policy.listable.append(str(path))
            policy.readable.extend(_entries_beside(workspace, within=path))
        else:
            policy.readable.append(str(path))
    if encoder := installed_encoder():
        policy.readable.append(str(encoder))
    if program:
        policy.readable.append(str(program))
    (policy.writable if has_room else policy.readable).append(str(workspace))
    return policy


def shell_policy_for(workspace: Path, limits: SandboxLimits, *, has_room: bool) -> SandboxPolicy:
    programs = [path for path in _PROGRAMS if not workspace.is_relative_to(Path(path).resolve())]
    policy = policy_for(workspace, None, limits, has_room=has_room)
    return policy._replace(runnable=programs, processes=limits.processes)


def _code_paths() -> list[Path]:
    """Never a whole prefix, since a virtual environment or ~/.local holds more than code."""
    runtime = [Path(sysconfig.get_path("stdlib")), Path(sys.base_exec_prefix, sys.platlibdir)]
    package = Path(crm_desktop.__file__).parent
    code = frozen_files() or [*runtime, *map(Path, library_path()), package]
    named: list[str | Path] = [*_SYSTEM_FILES, *code]
    paths = {Path(path).resolve() for path in named}
    home = Path("~").expanduser().resolve()
    return sorted(path for path in paths if not home.is_relative_to(path))


def _entries_beside(workspace: Path, *, within: Path) -> list[str]:
    return [
        str(entry)
        for entry in within.iterdir()
        if not entry.is_symlink() and not workspace.is_relative_to(entry)
    ]


class WorkspaceQuota:
    def __init__(self, workspace: Path, max_bytes: int) -> None:
        self._workspace = workspace
        self._max_bytes = max_bytes
        self._next_look = 0.0
        # A workspace that starts out full is given read-only, so the agent can still work.
        self.had_room = self._fits()

    def exceeded(self) -> bool:
        """Cheap enough to call often, since it only measures now and then."""
        started = time.monotonic()
        if not self.had_room or started < self._next_look:
            return False
        fits = self._fits()
        spent = time.monotonic() - started
        self._next_look = started + max(_SHORTEST_PAUSE, spent * _PAUSE_PER_SECOND_MEASURED)
        return not fits

    def _fits(self) -> bool:
        room = self._max_bytes
        folders = [str(self._workspace)]
        while folders and room >= 0:
            try:
                room -= _measure(folders.pop(), folders)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                return False  # A folder that cannot be measured could hide any amount.
        return room >= 0


def _measure(folder: str, subfolders: list[str]) -> int:
    """The size of a folder's own entries. An empty file takes room too."""
    size = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(entry.path)
            try:
                size += max(_BLOCK, entry.stat(follow_symlinks=False).st_size)
            except FileNotFoundError:
                continue
    return size
