"""What the window loads, builds and starts once its first page is on show."""

import gc
from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QDeadlineTimer, QObject, QTimer

from crm_desktop.ui.core.background import Lane

Step = Callable[[], object]

_LOOK_MS = 20
_PATIENCE_MS = 500  # A slow first page must not leave the window without its commands.
_BETWEEN_STEPS_MS = 1


class WarmUp(QObject):
    """Takes its steps in order and one at a time, so that keys and paints get in between them."""

    def __init__(
        self, parent: QObject, is_page_shown: Callable[[], bool], say: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self._is_page_shown, self._say = is_page_shown, say
        self._steps: deque[Step] = deque()
        self._lane = Lane(self, "warm-up", 1)
        self._patience = QDeadlineTimer(_PATIENCE_MS)
        self._timer = QTimer(self, interval=_LOOK_MS)
        self._timer.timeout.connect(self._advance)

    def add(self, *steps: Step) -> None:
        """For the UI thread, so each must be short."""
        self._steps.extend(steps)
        self._timer.start()

    def add_in_background(self, step: Step) -> None:
        self.add(partial(self._lane.submit, self, step, lambda _: None, self._say))

    def is_idle(self) -> bool:
        return not self._steps and self._lane.is_idle()

    def close(self) -> None:
        self._timer.stop()
        self._steps.clear()
        self._lane.close(finish_waiting=False)

    def _advance(self) -> None:
        gc.freeze()  # All that is loaded now will stay, so no collection need walk it.
        if not self._lane.is_idle():
            self._timer.setInterval(_LOOK_MS)
        elif not self._steps:
            self._timer.stop()
        elif self._patience.hasExpired() or self._is_page_shown():
            self._patience = QDeadlineTimer(0)
            self._timer.setInterval(_BETWEEN_STEPS_MS)
            self._steps.popleft()()
