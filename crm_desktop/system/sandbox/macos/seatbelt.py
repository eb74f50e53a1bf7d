"""Applies a profile to this process, through the calls that sandbox-exec is made of."""

import ctypes
import os
import resource
import sys
from contextlib import suppress

from crm_desktop.system.sandbox import rlimits
from crm_desktop.system.sandbox.macos.profile import profile_for
from crm_desktop.system.sandbox.policy import NO_SHELL, SandboxPolicy, SandboxUnavailable

assert sys.platform == "darwin"

_system = ctypes.CDLL("/usr/lib/libSystem.B.dylib")


def restrain(policy: SandboxPolicy, parent_pid: int) -> None:
    """If the app dies, a frozen child is hung up on, and a running one finds its input closed."""
    if os.getppid() != parent_pid:
        raise SystemExit("The parent has already gone.")
    rlimits.cap(policy)
    with suppress(ValueError, OSError):  # macOS may refuse to cap address space.
        rlimits.lower_limit(resource.RLIMIT_AS, policy.memory_bytes)


def confine(policy: SandboxPolicy) -> None:
    if policy.is_for_shell:
        raise SandboxUnavailable(NO_SHELL)
    profile = profile_for(policy)
    pairs = [os.fsencode(part) for pair in profile.parameters.items() for part in pair]
    parameters = (ctypes.c_char_p * (len(pairs) + 1))(*pairs, None)
    complaint = ctypes.c_char_p()
    if _system.sandbox_init_with_parameters(
        profile.text.encode(), ctypes.c_uint64(0), parameters, ctypes.byref(complaint)
    ):
        reason = (complaint.value or b"").decode(errors="replace").partition("\n")[0]
        raise SandboxUnavailable(f"macOS refused its profile ({reason})")


def looks_confined(pid: int) -> bool:
    """Asks the kernel about another process. With no operation, it says if there is a profile."""
    return bool(_system.sandbox_check(pid, None, 0) == 1)
