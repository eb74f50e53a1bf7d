"""Runs an export, a backup or a restore in a worker process."""

from collections.abc import Callable

from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.opening import open_store
from crm_desktop.system.progress import Report, Stopped
from crm_desktop.system.worker import Channel

Work = Callable[[Store, Report], str]


def reporting_job(channel: Channel, location: Location, work: Work) -> str | None:
    """Returns the message to show, or None if the work was stopped."""

    def report(status: str, fraction: float) -> None:
        if channel.is_cancelled():
            raise Stopped
        channel.progress((status, fraction))

    with open_store(location) as store:
        try:
            return work(store, report)
        except Stopped:
            return None
