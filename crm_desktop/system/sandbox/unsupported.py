"""Operating systems that have no sandbox yet."""

from crm_desktop.system.sandbox.policy import SandboxPolicy, SandboxUnavailable


def restrain(policy: SandboxPolicy, parent_pid: int) -> None:
    """Nothing is capped here, and the child ends when it finds its input closed."""


def confine(policy: SandboxPolicy) -> None:
    raise SandboxUnavailable("there is no sandbox for this operating system yet")


def looks_confined(pid: int) -> bool:
    return False
