"""The base class of background jobs, which run as long as the window or `agent run` does."""

import logging
import threading
from typing import ClassVar, Protocol

from crm_desktop.services.core.store import Store

log = logging.getLogger(__name__)

# Timers stand still while a laptop sleeps, so no wait is trusted for longer than this.
_LONGEST_SLEEP_SECONDS = 60
_RETRY_SECONDS = 5


class Runnable(Protocol):
    def run_forever(self) -> None: ...
    def notice(self, tables: frozenset[str] | None) -> None: ...
    def stop(self) -> None: ...


class BackgroundJob:
    """Takes a step when one is due, or when one of its tables changes."""

    tables: ClassVar[frozenset[str]] = frozenset()
    steps_until_idle: ClassVar[bool] = False  # `agent run --until-idle` takes one step of it

    def __init__(self, store: Store) -> None:
        self.store = store
        self.stopping = threading.Event()
        self._wake = threading.Event()

    def step(self) -> float | None:
        """Does what is due. Returns the seconds until the next step, if it knows."""
        raise NotImplementedError

    def rest(self) -> None:
        """Releases connections and processes. Called on the job's own thread once it stops."""

    def run_forever(self) -> None:
        try:
            while not self.stopping.is_set():
                self._wake.clear()
                wait = self._try_step()
                if not self.stopping.is_set():
                    self._wake.wait(min(wait, _LONGEST_SLEEP_SECONDS))
        finally:
            self.rest()

    def notice(self, tables: frozenset[str] | None) -> None:
        """Told which tables changed. None means that any may have."""
        if tables is None or tables & self.tables:
            self._wake.set()

    def stop(self) -> None:
        """From any thread. A step that can block for long must also be interrupted here."""
        self.stopping.set()
        self._wake.set()

    def _try_step(self) -> float:
        try:
            return _LONGEST_SLEEP_SECONDS if (wait := self.step()) is None else wait
        except Exception:
            log.exception("%s will try again", type(self).__name__)
            return _RETRY_SECONDS
