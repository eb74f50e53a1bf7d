"""The briefs of coming meetings: all of them, or those with the open contact."""

from datetime import timedelta
from functools import partial

from PySide6.QtWidgets import QWidget

from crm_desktop.domain.activities import Activity
from crm_desktop.domain.records import Ref
from crm_desktop.services.core.queue import SUBJECT_KINDS
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.briefs.points import (
    Line,
    coming_meetings,
    meeting_and_points,
)
from crm_desktop.ui.common.day_choices import when
from crm_desktop.ui.core.feature import Feature, PanelSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import LineItem, clear, column, label, row
from crm_desktop.ui.screens.timeline.brief_dialog import line_item, open_brief

_AHEAD, _SHOWN = timedelta(days=7), 4


def _meeting_item(session: Session, owner: QWidget, meeting: Activity) -> LineItem:
    show = partial(open_brief, session, owner, meeting.id)
    return LineItem("file-text", meeting.title, aside=when(meeting), on_click=show)


def _read_coming(store: Store) -> list[Activity]:
    return coming_meetings(store, _AHEAD, _SHOWN)


def _read_record(store: Store, ref: Ref) -> tuple[list[Activity], list[Line]]:
    return meeting_and_points(store, ref, _AHEAD)


class ComingBriefs(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._lines = session, column(spacing=0)
        self.setLayout(self._lines)
        LiveQuery(session, self, self._show, _read_coming)

    def _show(self, meetings: list[Activity]) -> None:
        clear(self._lines)
        if meetings:
            self._lines.addLayout(row(label("Meeting briefs", "section"), margins=(8, 20, 0, 6)))
        for meeting in meetings:
            self._lines.addWidget(_meeting_item(self._session, self, meeting))


class BriefView(PanelSection):
    kinds, place = SUBJECT_KINDS, 15

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lines = column(spacing=0)
        self.setLayout(self._lines)
        self._query = LiveQuery(session, self, self._show)

    def show_record(self, ref: Ref | None) -> None:
        clear(self._lines)
        self._query.watch(partial(_read_record, ref=ref) if ref else None)

    def _show(self, found: tuple[list[Activity], list[Line]]) -> None:
        meetings, points = found
        clear(self._lines)
        if meetings or points:
            self._lines.addLayout(row(label("Brief", "section"), margins=(8, 0, 0, 4)))
        for meeting in meetings:
            self._lines.addWidget(_meeting_item(self.session, self, meeting))
        for point in points:
            self._lines.addWidget(line_item(self.session, point))


FEATURE = Feature(panel_sections=(BriefView,))
