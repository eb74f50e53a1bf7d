"""The system libraries that Qt's wheels need on Linux but do not bring.

The set-up scripts use this before anything is installed, so it needs only the standard library.
"""

import ctypes
import os
import shlex
import shutil
import sys
from typing import NamedTuple


class SystemLibrary(NamedTuple):
    soname: str
    debian_package: str
    arch_package: str


_ALWAYS = (
    SystemLibrary("libEGL.so.1", "libegl1", "libglvnd"),
    SystemLibrary("libGL.so.1", "libgl1", "libglvnd"),
    SystemLibrary("libX11.so.6", "libx11-6", "libx11"),
    SystemLibrary("libdbus-1.so.3", "libdbus-1-3", "dbus"),
    SystemLibrary("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
    SystemLibrary("libfreetype.so.6", "libfreetype6", "freetype2"),
    SystemLibrary("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
    SystemLibrary("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
)

_BY_PLATFORM = {
    "xcb": (
        SystemLibrary("libX11-xcb.so.1", "libx11-xcb1", "libx11"),
        SystemLibrary("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
        SystemLibrary("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
        SystemLibrary("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
        SystemLibrary("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
        SystemLibrary("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
        SystemLibrary("libxcb-render.so.0", "libxcb-render0", "libxcb"),
        SystemLibrary("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
        SystemLibrary("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
        SystemLibrary("libxcb-shm.so.0", "libxcb-shm0", "libxcb"),
        SystemLibrary("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
        SystemLibrary("libxcb-util.so.1", "libxcb-util1", "xcb-util"),
        SystemLibrary("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
        SystemLibrary("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
        SystemLibrary("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
    ),
    "wayland": (
        SystemLibrary("libwayland-client.so.0", "libwayland-client0", "wayland"),
        SystemLibrary("libwayland-cursor.so.0", "libwayland-cursor0", "wayland"),
    ),
}


def missing_libraries_advice() -> str | None:
    """What the window lacks on this computer and how to get it, or None if it lacks nothing."""
    missing = missing_libraries()
    if not missing:
        return None
    names = ", ".join(library.soname for library in missing)
    problem = f"The window needs system libraries that are not installed: {names}."
    command = install_command(missing)
    if command is None:
        return f"{problem} Install them with your system's package manager."
    sudo = "sudo " if sys.platform != "win32" and os.geteuid() else ""
    return f"{problem} Install them with:\n  {sudo}{shlex.join(command)}"


def missing_libraries() -> list[SystemLibrary]:
    if sys.platform != "linux":
        return []
    needed = _ALWAYS + _BY_PLATFORM.get(_qt_platform(), ())
    return [library for library in needed if not _loads(library.soname)]


def debian_packages() -> set[str]:
    """All that the window needs, on any desktop."""
    groups = _ALWAYS, *_BY_PLATFORM.values()
    return {library.debian_package for group in groups for library in group}


def install_command(libraries: list[SystemLibrary]) -> list[str] | None:
    """The command for root to run, if this system's package manager is one that we know."""
    if shutil.which("apt-get"):
        return ["apt-get", "install", "-y", *(each.debian_package for each in libraries)]
    if shutil.which("dnf"):
        return ["dnf", "install", "-y", *(f"{each.soname}()(64bit)" for each in libraries)]
    if shutil.which("pacman"):
        packages = sorted({each.arch_package for each in libraries})
        return ["pacman", "-S", "--needed", "--noconfirm", *packages]
    return None


def _qt_platform() -> str:
    """The platform plugin that Qt will try first."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return next((name for name in _BY_PLATFORM if chosen.startswith(name)), chosen)
    if os.environ.get("WAYLAND_DISPLAY"):
        return "wayland"
    return "xcb" if os.environ.get("DISPLAY") else "offscreen"


def _loads(soname: str) -> bool:
    try:
        ctypes.CDLL(soname)
    except OSError:
        return False
    return True
