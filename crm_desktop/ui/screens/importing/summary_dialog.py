"""The summary dialog of a finished import."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from crm_desktop.domain.text import counted
from crm_desktop.services.features.importing.report import ImportReport
from crm_desktop.services.features.leads import count_leads
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog, column, label

_TO_GO_ON = "What came in is kept. Import the same files to go on."
_WHAT_FOLLOWS = "The agent now reads signatures, and looks for promises, introductions and deals."


class ImportDetails(QPlainTextEdit):
    def __init__(self, height: int) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("What was unreadable, left out, kept or passed over")
        self.setFixedHeight(height)

    def show_lines(self, lines: list[str]) -> None:
        self.setPlainText("\n".join(lines))
        self.setVisible(bool(lines))


class ImportSummaryDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, report: ImportReport) -> None:
        finished = "Import finished" if report.is_complete else "Imported in part"
        super().__init__(parent, "Import stopped" if report.cancelled else finished, width=560)
        self.body.addLayout(
            column(*(label(line, wrap=True) for line in report.summary()), spacing=4)
        )
        self.details = ImportDetails(120)
        self.body.addWidget(self.details)
        self.details.show_lines(report.details())
        if report.saved:
            folder = QUrl.fromLocalFile(Path(report.saved[0]).parent)
            self.add_button("Show rows to fix", on_click=lambda: QDesktopServices.openUrl(folder))
        if report.cancelled or report.added:
            note = _TO_GO_ON if report.cancelled else _WHAT_FOLLOWS
            self.body.addWidget(label(note, "secondary", wrap=True))
        if report.added:
            self._review = self.add_button("See the pipeline in your mail", on_click=self.accept)
            self._review.clicked.connect(lambda: session.page_wanted.emit("leads", None))
            LiveQuery(session, self, self._show_leads, count_leads)
        self.add_button("Done", "primary", self.accept).setFocus()

    def _show_leads(self, count: int) -> None:
        """The count grows as the agent reads."""
        if count:
            self._review.setText(f"Review {counted(count, 'lead')} in your mail")
