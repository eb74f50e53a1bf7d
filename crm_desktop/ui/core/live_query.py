"""Live queries: results that refresh while their widget is visible."""

import time
from collections.abc import Callable, Set
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from PySide6.QtCore import QEvent, QObject, QTimer, Slot
from PySide6.QtWidgets import QWidget

from crm_desktop.services.core.store import Store
from crm_desktop.services.core.table_reads import BOOKKEEPING, with_tables_read
from crm_desktop.ui.core.session import Session

T = TypeVar("T")

_NOTHING = object()
_SHOW = QEvent.Type.Show

_CHEAP_SECONDS = 0.2
_WAIT_FACTOR = 20


class LiveQuery(QObject, Generic[T]):
    """Runs again when a table that its last run read changes.

    One run is in flight at a time, and a result is delivered only if it differs from the last.
    """

    is_low_priority: ClassVar[bool] = False  # see `Session.read_low_priority`
    pauses_while_hidden: ClassVar[bool] = True

    def __init__(
        self,
        session: Session,
        widget: QWidget,
        on_result: Callable[[T], object],
        query: Callable[[Store], T] | None = None,
    ) -> None:
        super().__init__(widget)
        self._session, self._widget, self._on_result = session, widget, on_result
        self._query = query
        self._tables: frozenset[str] | None = frozenset()  # None after a failure: any may mend it
        self._result: object = _NOTHING
        self._missed: set[str] = set()  # changed during a run, which may turn out to read them
        self._stale, self._in_flight = True, False
        session.changed.connect(self._on_tables_changed)
        widget.installEventFilter(self)
        self._run_if_due()

    def watch(self, query: Callable[[Store], T] | None) -> None:
        """Replaces the query. It runs at once, even for a widget that is about to be shown."""
        self._query, self._result, self._stale = query, _NOTHING, True
        self._run_if_due(even_if_hidden=True)

    def refresh(self) -> None:
        self._stale = True
        self._run_if_due()

    def redeliver(self) -> None:
        """Delivers a fresh result even if unchanged. An up-to-date run in flight will do."""
        if self._in_flight and not self._stale:
            self._result = _NOTHING
        elif self._query:
            self.watch(partial(self._query))  # as a new query, so that an older run is dropped

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == _SHOW:
            self._run_if_due()
        return False

    @Slot(object)
    def _on_tables_changed(self, tables: Any) -> None:
        if tables is None or self._is_affected_by(tables):
            self.refresh()
        elif self._in_flight:
            self._missed |= tables

    def _is_affected_by(self, tables: Set[str]) -> bool:
        return bool(tables - BOOKKEEPING if self._tables is None else tables & self._tables)

    def _set_tables(self, tables: frozenset[str] | None) -> None:
        self._tables = tables
        missed, self._missed = self._missed, set()
        self._stale |= self._is_affected_by(missed)

    def _run_if_due(self, *, even_if_hidden: bool = False) -> None:
        query = self._query
        is_wanted = even_if_hidden or not self.pauses_while_hidden or self._widget.isVisible()
        if query and self._stale and not self._in_flight and is_wanted:
            self._stale, self._in_flight = False, True
            read = self._session.read_low_priority if self.is_low_priority else self._session.read
            run = partial(with_tables_read, query)
            read(self, run, lambda found: self._deliver(query, *found), self._fail)

    def _deliver(self, query: object, result: T, tables_read: frozenset[str]) -> None:
        self._in_flight = False
        self._set_tables(tables_read)
        replaced = query is not self._query
        self._run_if_due(even_if_hidden=replaced)
        if not replaced and result != self._result:
            self._result = result
            self._on_result(result)

    def _fail(self, message: str) -> None:
        self._in_flight = False
        self._set_tables(None)
        self._session.toast_wanted.emit(message)
        self._run_if_due()


class SnapshotQuery(LiveQuery[T]):
    """Ignores table changes, for results that must hold still, such as those of a search."""

    def _is_affected_by(self, tables: Set[str]) -> bool:
        return False


class AlwaysLiveQuery(LiveQuery[T]):
    """Also runs while hidden, for a widget that hides itself when its result is empty."""

    pauses_while_hidden = False


class ThrottledQuery(LiveQuery[int]):
    """Waits after a slow run, so that a stream of edits cannot keep the database busy."""

    is_low_priority = True

    def __init__(
        self,
        session: Session,
        widget: QWidget,
        on_result: Callable[[int], object],
        count: Callable[[Store], int],
    ) -> None:
        self._count, self._next_run_at, self._is_deferred = count, 0.0, False
        super().__init__(session, widget, on_result, self._timed)

    def refresh(self) -> None:
        if not self._is_deferred:
            self._refresh_when_due()

    def _refresh_when_due(self) -> None:
        rest = self._next_run_at - time.monotonic()
        self._is_deferred = rest > 0
        if self._is_deferred:
            QTimer.singleShot(round(1000 * rest) + 1, self, self._refresh_when_due)
        else:
            super().refresh()

    def _timed(self, store: Store) -> int:
        started = time.monotonic()
        count = self._count(store)
        if (took := time.monotonic() - started) > _CHEAP_SECONDS:
            self._next_run_at = time.monotonic() + _WAIT_FACTOR * took
        return count
