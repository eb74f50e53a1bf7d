"""Work that goes on by itself for as long as the window, or `agent run`, does."""

import logging
import threading
from typing import ClassVar, Protocol

from crm_desktop.services.core.store import Store

log = logging.getLogger(__name__)

# Timers stand still while a laptop sleeps, so no wait is trusted for longer than this.
_LONGEST_SLEEP_SECONDS = 60
_AFTER_TROUBLE_SECONDS = 5


class Worker(Protocol):
    def run_forever(self) -> None: ...
    def notice(self, tables: frozenset[str] | None) -> None: ...
    def stop(self) -> None: ...


class Duty:
    """Takes a step when one is due, or when one of its tables changes."""

    tables: ClassVar[frozenset[str]] = frozenset()
    steps_until_idle: ClassVar[bool] = False  # `agent run --until-idle` takes one step of it

    def __init__(self, store: Store) -> None:
        self.store = store
        self.stopping = threading.Event()
        self._wake = threading.Event()

    def step(self) -> float | None:
        """Does what is due, if anything. Returns the seconds until more is, if it knows."""
        raise NotImplementedError

    def rest(self) -> None:
        """Lets go of what it holds, on its own thread, once it has stopped."""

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
        """Takes the store's notifications."""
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
            return _AFTER_TROUBLE_SECONDS
