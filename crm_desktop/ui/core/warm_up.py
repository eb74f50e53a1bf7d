"""Warm-up: the loading and building that waits until the first page is shown."""

import gc
from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QDeadlineTimer, QObject, QTimer

from crm_desktop.ui.core.background import ThreadPool

_Step = Callable[[], object]

_POLL_MS = 20
_TIMEOUT_MS = 500  # A slow first page must not leave the window without its commands.
_BETWEEN_STEPS_MS = 1


class WarmUp(QObject):
    """Runs its steps in order, one per timer tick, so that input and painting go on."""

    def __init__(
        self, parent: QObject, is_page_shown: Callable[[], bool], say: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self._is_page_shown, self._say = is_page_shown, say
        self._steps: deque[_Step] = deque()
        self._pool = ThreadPool(self, "warm-up", 1)
        self._deadline = QDeadlineTimer(_TIMEOUT_MS)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._advance)

    def add(self, *steps: _Step) -> None:
        """Queues steps for the UI thread, so each must be short."""
        self._steps.extend(steps)
        self._timer.start()

    def add_in_background(self, step: _Step) -> None:
        self.add(partial(self._pool.submit, self, step, lambda _: None, self._say))

    def is_idle(self) -> bool:
        return not self._steps and self._pool.is_idle()

    def close(self) -> None:
        self._timer.stop()
        self._steps.clear()
        self._pool.close(finish_waiting=False)

    def _advance(self) -> None:
        gc.freeze()  # All that is loaded now will stay, so no collection need walk it.
        if not self._pool.is_idle():
            self._timer.setInterval(_POLL_MS)
        elif not self._steps:
            self._timer.stop()
        elif self._deadline.hasExpired() or self._is_page_shown():
            self._deadline = QDeadlineTimer(0)
            self._timer.setInterval(_BETWEEN_STEPS_MS)
            self._steps.popleft()()
