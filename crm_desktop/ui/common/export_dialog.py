"""The export dialog: asks for a format and a file, then exports the records."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from uuid import UUID

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from crm_desktop.domain.fields import Field
from crm_desktop.domain.records import RecordKind
from crm_desktop.exporters.formats import ExportRequest, export_to_file, format_of
from crm_desktop.services.crm.records.listing import ListQuery
from crm_desktop.ui.common.file_dialogs import choose_where_to_save
from crm_desktop.ui.common.progress_dialog import ProgressDialog
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog, column, divider, label

_FORMATS = {
    "csv": "CSV, for Excel, Numbers or another CRM",
    "vcf": "vCard, for an address book",
    "json": "JSON, for programs",
}


def dated_name(subject: str, suffix: str) -> str:
    words = " ".join(re.findall(r"[\w-]+", subject))[:60]
    return f"{words} {datetime.now().astimezone():%Y-%m-%d}{suffix}".strip()


class ExportDialog(Dialog):
    def __init__(
        self,
        session: Session,
        parent: QWidget,
        subject: str,
        kind: RecordKind,
        rows: ListQuery | Sequence[UUID],
        columns: Sequence[Field] = (),
    ) -> None:
        super().__init__(parent.window(), f"Export {subject}", width=400)
        self._session, self._host, self._subject = session, parent.window(), subject
        self._kind, self._rows, self._columns = kind, rows, tuple(columns)
        offered = (name for name in _FORMATS if name != "vcf" or kind is RecordKind.CONTACT)
        self._formats = {name: QRadioButton(_FORMATS[name]) for name in offered}
        self._formats["csv"].setChecked(True)
        self._only_shown = QCheckBox("Only the columns that are shown")
        self._only_shown.setChecked(bool(columns))
        if columns:
            self.body.addWidget(label("With this view’s filter and sort.", "secondary"))
        self.body.addLayout(column(*self._formats.values(), spacing=8))
        if columns:
            self.body.addLayout(column(divider(), self._only_shown, spacing=12))
        if cards := self._formats.get("vcf"):  # A card is always whole.
            cards.toggled.connect(self._only_shown.setDisabled)
        self.add_cancel()
        self.add_button("Export…", "primary", self._ask_where)

    def _ask_where(self) -> None:
        chosen = next(name for name, choice in self._formats.items() if choice.isChecked())
        fields = self._columns if self._only_shown.isChecked() else ()
        request = ExportRequest(self._kind, chosen, self._rows, fields, QLocale().decimalPoint())
        start = partial(_start, self._session, self._host, request, set(self._formats))
        self.accept()
        choose_where_to_save(self._host, "Export", dated_name(self._subject, f".{chosen}"), start)


def _start(
    session: Session, host: QWidget, request: ExportRequest, offered: set[str], path: Path
) -> None:
    if (typed := format_of(path) or "") in offered:  # A suffix that was typed is the later word.
        request = replace(request, format=typed)
    work = partial(export_to_file, request=request, path=path)
    ProgressDialog(session, host, "Export", work).open()
