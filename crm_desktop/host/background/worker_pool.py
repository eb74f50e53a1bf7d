"""Dispatchers side by side, for working off a long queue.

A run is a conversation in which the host, the child and Postgres take turns, so one dispatcher
never uses more than one core. A second fills the pauses of the first; a third would only wait
for the interpreter.
"""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from crm_desktop.host.background.scheduler import DUTIES
from crm_desktop.host.child import Confinement
from crm_desktop.host.research.dispatcher import Dispatcher, SlowDispatcher, Totals
from crm_desktop.services.core.store import Store, despite_restarts
from crm_desktop.system import threads as signals

_SIZE = 2


class Crew:
    """Stands in for one `Dispatcher`."""

    def __init__(self, store: Store) -> None:
        self._members = [Dispatcher(store) for _ in range(_SIZE)]
        self._slow = SlowDispatcher(store)
        self._duties = [duty(store) for duty in DUTIES if duty.steps_until_idle]

    @property
    def totals(self) -> Totals:
        each = [member.totals for member in (*self._members, self._slow)]
        return Totals(sum(t.done for t in each), sum(t.setbacks for t in each))

    @property
    def confinement(self) -> Confinement | None:
        """That of the least confined child."""
        started = filter(None, (member.confinement for member in self._members))
        return min(started, key=lambda confinement: confinement.proved, default=None)

    def run_until_idle(self, on_progress: Callable[[Totals], None] = lambda _: None) -> Totals:
        """Mail first, so that the duties plan with it; then what they queued, quick before slow."""

        def work(member: Dispatcher) -> None:
            member.run_until_idle(lambda _: on_progress(self.totals))

        self._together(work)
        for duty in self._duties:
            try:
                if not duty.stopping.is_set():
                    despite_restarts(duty.step)
            finally:
                duty.rest()
        self._together(work)
        work(self._slow)
        return self.totals

    def run_forever(self) -> None:
        self._together(Dispatcher.run_forever)

    def notice(self, tables: frozenset[str] | None) -> None:
        for member in self._members:
            member.notice(tables)

    def stop(self) -> None:
        for worker in (*self._members, self._slow, *self._duties):
            worker.stop()

    def _together(self, work: Callable[[Dispatcher], object]) -> None:
        """If one fails, all stop."""
        with ThreadPoolExecutor(_SIZE, thread_name_prefix="dispatcher") as threads:
            jobs = {threads.submit(work, member) for member in self._members}
            try:
                while jobs:
                    ended, jobs = wait(jobs, signals.LONGEST_SLEEP_SECONDS, FIRST_EXCEPTION)
                    for job in ended:
                        job.result()
            except BaseException:
                self.stop()
                raise
