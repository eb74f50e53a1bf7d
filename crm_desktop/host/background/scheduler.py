"""Starts the background jobs, each on its own thread, and the pool of research dispatchers."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from crm_desktop.host.background.accounts import AccountKeeper
from crm_desktop.host.background.maintenance import ClockWatch, DailyBackups, Housekeeper
from crm_desktop.host.background.research_schedule import Scheduler
from crm_desktop.host.background.sync import HubKeeper, Syncer
from crm_desktop.host.background.team_agents import TEAM_DUTIES
from crm_desktop.host.job import Duty, Worker
from crm_desktop.host.research.dispatcher import SlowDispatcher
from crm_desktop.services.core.store import Store

log = logging.getLogger(__name__)

DUTIES: tuple[type[Duty], ...] = (
    Syncer,
    HubKeeper,
    DailyBackups,
    Housekeeper,
    AccountKeeper,
    Scheduler,
    ClockWatch,
    SlowDispatcher,
    *TEAM_DUTIES,
)


@contextmanager
def on_duty(store: Store, dispatcher: Worker) -> Iterator[None]:
    workers: list[Worker] = [dispatcher, *(job(store) for job in DUTIES)]

    def notice(tables: frozenset[str] | None) -> None:
        for worker in workers:
            try:
                worker.notice(tables)
            except Exception:  # It would end the listener, so no job would hear of changes.
                log.exception("A background job failed to take note of a change")

    with ExitStack() as running:
        running.enter_context(store.listening(notice))
        for worker in workers:
            thread = threading.Thread(target=worker.run_forever, name=type(worker).__name__)
            thread.start()
            running.callback(thread.join)
        for worker in workers:  # All are told to stop before any is waited for.
            running.callback(worker.stop)
        yield
