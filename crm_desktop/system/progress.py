"""Progress reports and cancellation for long, all-or-nothing work."""

from collections.abc import Callable

# Called with a status and the fraction done. It raises WorkCancelled to cancel.
ProgressCallback = Callable[[str, float], None]


class WorkCancelled(Exception):
    """Raised by a progress callback to cancel the work."""


def ignore_progress(status: str, fraction: float) -> None:
    pass


def progress_range(report: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """A callback for one step, which maps its 0 to 1 onto `start` to `end` of the whole."""
    return lambda status, fraction: report(status, start + fraction * (end - start))
