"""The Linux sandbox: Landlock restricts the file system, and seccomp everything else."""

import os
import resource
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from crm_desktop.system.sandbox import rlimits
from crm_desktop.system.sandbox.linux import landlock, process_limit, seccomp, syscalls
from crm_desktop.system.sandbox.policy import SandboxPolicy, SandboxUnavailable

assert sys.platform == "linux"

_CONFINED_STATUS = {"NoNewPrivs:\t1", "Seccomp:\t2", "CapPrm:\t0000000000000000"}


def restrain(policy: SandboxPolicy, parent_pid: int) -> None:
    """Cap this process and tie its life to its parent's. Every kernel can do this much."""
    syscalls.prctl(syscalls.PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:
        raise SystemExit("The parent has already gone.")
    rlimits.cap(policy)
    rlimits.lower_limit(resource.RLIMIT_AS, policy.memory_bytes)
    for limit in (resource.RLIMIT_NICE, resource.RLIMIT_RTPRIO):  # Both let it raise its priority.
        rlimits.lower_limit(limit, 0)


def confine(policy: SandboxPolicy) -> None:
    """Confine this process for good. It must have a single thread.

    Every layer that the kernel offers is applied, even when another is missing. For a
    shell, it returns in a new process.
    """
    if policy.is_for_shell:
        process_limit.fork_under_watch(policy.processes)
    layers: dict[str, Callable[[], None]] = {
        "privileges could not be dropped": syscalls.drop_privileges,
        "this system does not offer Landlock (Linux 5.13 or newer)": lambda: landlock.apply(policy),
        "this system does not offer a seccomp filter for this processor": lambda: seccomp.apply(
            for_shell=policy.is_for_shell
        ),
    }
    missing = []
    for complaint, apply in layers.items():
        try:
            apply()
        except OSError as error:
            missing.append(f"{complaint}: {error.strerror}")
    if missing:
        raise SandboxUnavailable("; ".join(missing))


def looks_confined(pid: int) -> bool:
    """Asks the kernel whether another process is confined, which that process cannot forge."""
    status = Path(f"/proc/{pid}/status").read_text(errors="replace")
    return _CONFINED_STATUS.issubset(status.splitlines())
