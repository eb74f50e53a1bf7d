"""Operating systems that have no sandbox yet."""

from crm_desktop.system.sandbox.policy import Policy, Unavailable


def restrain(policy: Policy, parent_pid: int) -> None:
    """Nothing is capped here, and the child ends when it finds its input closed."""


def confine(policy: Policy) -> None:
    raise Unavailable("there is no sandbox for this operating system yet")


def looks_confined(pid: int) -> bool:
    return False
