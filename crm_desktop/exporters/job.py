"""Runs an export, a backup or a restore in a worker process."""

from collections.abc import Callable

from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.opening import open_store
from crm_desktop.system.progress import ProgressCallback, WorkCancelled
from crm_desktop.system.worker import WorkerChannel

ProgressWork = Callable[[Store, ProgressCallback], str]


def reporting_job(channel: WorkerChannel, location: Location, work: ProgressWork) -> str | None:
    """Returns the message to show, or None if the work was stopped."""

    def report(status: str, fraction: float) -> None:
        if channel.is_cancelled():
            raise WorkCancelled
        channel.progress((status, fraction))

    with open_store(location) as store:
        try:
            return work(store, report)
        except WorkCancelled:
            return None
