"""The window's clock: signals when the day changes and when reminders fall due."""

from datetime import UTC, datetime
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from crm_desktop.domain.dates import today
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.due import (
    count_meetings_held,
    handle_clock_set_back,
    take_due_reminders,
)
from crm_desktop.services.crm.activities.reading import LinkedActivity
from crm_desktop.ui.core.session import Session

# Polling, rather than setting a timer for each event, also survives sleep and travel.
_POLL_MS = 15_000
_LAST_POLL = "clock/last_look"


class Clock(QObject):
    reminded = Signal(object)  # the tasks whose reminders fell due, each once
    day_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._day = today()
        self._is_polling = False
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self.poll)

    def start(self) -> None:
        self._timer.start()
        self.poll()

    def poll(self, now: datetime | None = None) -> None:
        now = now or datetime.now(UTC)
        if (day := now.astimezone().date()) != self._day:
            self._day = day
            self.day_changed.emit()
        if not self._is_polling:
            self._is_polling = True
            stored = self._session.settings.value(_LAST_POLL)
            since = datetime.fromisoformat(str(stored)) if stored else None
            # As a read, so that closing the window never waits for it.
            self._session.read(
                self,
                partial(_catch_up, since=since, now=now),
                partial(self._emit_due, now),
                self._try_later,
            )

    def _emit_due(self, now: datetime, due: list[LinkedActivity]) -> None:
        self._is_polling = False
        self._session.settings.setValue(_LAST_POLL, now.isoformat())
        if due:
            self.reminded.emit(due)

    def _try_later(self, _reason: str) -> None:
        self._is_polling = False


def clock_of(session: Session) -> Clock:
    return session.findChild(Clock) or Clock(session)


def _catch_up(store: Store, since: datetime | None, now: datetime) -> list[LinkedActivity]:
    if since and since > now:
        handle_clock_set_back(store, now, since)
    count_meetings_held(store, since, now)
    return take_due_reminders(store, now)
