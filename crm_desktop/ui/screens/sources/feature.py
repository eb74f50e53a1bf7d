"""Registers this folder's settings, and the panel section of a contact's work history."""

from functools import partial

from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.features.briefs import BriefLine
from crm_desktop.services.features.sources.stored_results import WorkHistory, read_work_history
from crm_desktop.ui.core.feature import Feature, PanelSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, ago, clear, column, label, row
from crm_desktop.ui.screens.sources.field_instructions import FieldInstructionsSection
from crm_desktop.ui.screens.sources.request_log import RequestLogSection
from crm_desktop.ui.screens.sources.settings import SourceSettings
from crm_desktop.ui.screens.timeline.briefs import line_item


class WorkHistorySection(PanelSection):
    kinds, place = (RecordKind.CONTACT,), 65

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lines = column(spacing=0)
        self.setLayout(self._lines)
        self._query = LiveQuery(session, self, self._show)

    def show_record(self, ref: Ref | None) -> None:
        clear(self._lines)
        self._query.watch(partial(read_work_history, contact_id=ref.id) if ref else None)

    def _show(self, history: WorkHistory | None) -> None:
        clear(self._lines)
        if history:
            source = label(f"LinkedIn · {ago(history.at)}", "caption")
            title = label("Work history", "section")
            self._lines.addLayout(row(title, STRETCH, source, margins=(8, 0, 8, 4)))
            for job in history.jobs:
                line = BriefLine(job, "", history.url, by_agent=True)
                self._lines.addWidget(line_item(self.session, line))


FEATURE = Feature(
    settings=(SourceSettings, FieldInstructionsSection, RequestLogSection),
    panel_sections=(WorkHistorySection,),
)
