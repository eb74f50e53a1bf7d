"""Progress reports and cancellation for long, all-or-nothing work."""

from collections.abc import Callable

# Called with a status and the fraction done. It raises WorkCancelled to cancel.
Report = Callable[[str, float], None]


class Stopped(Exception):
    """Raised by a progress callback to cancel the work."""


def silent(status: str, fraction: float) -> None:
    pass


def share(report: Report, start: float, end: float) -> Report:
    """A callback for one step, which maps its 0 to 1 onto `start` to `end` of the whole."""
    return lambda status, fraction: report(status, start + fraction * (end - start))
