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

_POOL_SIZE = 2


class Crew:
    """Two dispatchers that act as one, for a long queue.

    In a run the host, the child and Postgres wait for each other, so one dispatcher never uses more
    than one core. A second fills its pauses; a third would only wait for the GIL.
    """

    def __init__(self, store: Store) -> None:
        self._dispatchers = [Dispatcher(store) for _ in range(_POOL_SIZE)]
        self._slow = SlowDispatcher(store)
        self._jobs = [job(store) for job in DUTIES if job.steps_until_idle]

    @property
    def totals(self) -> Totals:
        each = [dispatcher.totals for dispatcher in (*self._dispatchers, self._slow)]
        return Totals(sum(t.done for t in each), sum(t.setbacks for t in each))

    @property
    def confinement(self) -> Confinement | None:
        """That of the least confined child."""
        started = filter(None, (dispatcher.confinement for dispatcher in self._dispatchers))
        return min(started, key=lambda confinement: confinement.proved, default=None)

    def run_until_idle(self, on_progress: Callable[[Totals], None] = lambda _: None) -> Totals:
        """Reads mail first, so that the jobs plan with it; then their tasks, quick before slow."""

        def work(dispatcher: Dispatcher) -> None:
            dispatcher.run_until_idle(lambda _: on_progress(self.totals))

        self._run_on_all(work)
        for job in self._jobs:
            try:
                if not job.stopping.is_set():
                    despite_restarts(job.step)
            finally:
                job.rest()
        self._run_on_all(work)
        work(self._slow)
        return self.totals

    def run_forever(self) -> None:
        self._run_on_all(Dispatcher.run_forever)

    def notice(self, tables: frozenset[str] | None) -> None:
        for dispatcher in self._dispatchers:
            dispatcher.notice(tables)

    def stop(self) -> None:
        for worker in (*self._dispatchers, self._slow, *self._jobs):
            worker.stop()

    def _run_on_all(self, work: Callable[[Dispatcher], object]) -> None:
        """Runs `work` on every dispatcher. If one fails, all stop."""
        with ThreadPoolExecutor(_POOL_SIZE, thread_name_prefix="dispatcher") as threads:
            futures = {threads.submit(work, dispatcher) for dispatcher in self._dispatchers}
            try:
                while futures:
                    ended, futures = wait(futures, signals.LONGEST_SLEEP_SECONDS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
            except BaseException:
                self.stop()
                raise
