"""The import preview: the column mapping, a dry run's results, and open questions."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from crm_desktop.domain.text import counted, one_line
from crm_desktop.importers.tables import (
    DroppedColumn,
    KnownCustom,
    PlanQuestion,
    RowKind,
    TablePlan,
    Target,
    describe_target,
)
from crm_desktop.importers.worker_jobs import ImportPreview
from crm_desktop.services.features.importing.report import ImportReport, ImportRequest
from crm_desktop.ui import theme
from crm_desktop.ui.kit import STRETCH, Dialog, button, clear, column, escape_mnemonics, label, row
from crm_desktop.ui.screens.importing.summary_dialog import ImportDetails

_TARGET = 2
_ROWS_IN_VIEW = 7  # With more, the dialog would not fit a small screen.

_ANSWERS = {
    "dmy": "Day first",
    "mdy": "Month first",
    ".": "A point marks decimals",
    ",": "A comma marks decimals",
}
_CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "mac-roman": "Western European (Mac)",
}


class MappingTable(QTreeWidget):
    """A click, Space or F2 on a row offers every place that its column could go."""

    corrected = Signal(object)  # a Plan

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Columns, and where they go")
        self.setHeaderLabels(["Column", "Values", "Goes to"])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.itemClicked.connect(self._offer)
        self._plan: TablePlan | None = None
        self._known: KnownCustom = {}

    def show_plan(self, plan: TablePlan, known: KnownCustom) -> None:
        self._plan, self._known = plan, known
        self.setMinimumHeight(theme.ROW_HEIGHT * (1 + min(len(plan.columns), _ROWS_IN_VIEW)) + 2)
        while self.topLevelItemCount() > len(plan.columns):
            self.takeTopLevelItem(len(plan.columns))
        for at, mapped in enumerate(plan.columns):
            item = self.topLevelItem(at) or QTreeWidgetItem(self)
            goes_to = f"{describe_target(mapped.target, plan.kind)}  ▾"
            for place, text in enumerate((mapped.header, ", ".join(mapped.samples), goes_to)):
                item.setText(place, one_line(text))
                font = item.font(place)
                font.setItalic(isinstance(mapped.target, DroppedColumn))
                item.setFont(place, font)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if item := self.currentItem():
            item.setSelected(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_F2) and (item := self.currentItem()):
            self._offer(item)
        else:
            super().keyPressEvent(event)

    def _offer(self, item: QTreeWidgetItem) -> None:
        if not (plan := self._plan):
            return
        at, menu = self.indexOfTopLevelItem(item), QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        targets = plan.targets(at, self._known)
        for target in sorted(targets, key=lambda each: each is not DroppedColumn.BY_FOUNDER):
            action = menu.addAction(escape_mnemonics(describe_target(target, plan.kind)))
            action.setCheckable(True)
            action.setChecked(target == plan.columns[at].target)
            action.triggered.connect(partial(self._choose, plan, at, target))
        cell = self.visualRect(self.indexFromItem(item, _TARGET))
        menu.popup(self.viewport().mapToGlobal(cell.bottomLeft()))

    def _choose(self, plan: TablePlan, at: int, target: Target, *_: object) -> None:
        self.corrected.emit(plan.with_target(at, target))


class ImportPreviewDialog(Dialog):
    changed = Signal(object)  # an ImportRequest, to preview anew
    confirmed = Signal(object)  # an ImportRequest

    def __init__(self, parent: QWidget, request: ImportRequest) -> None:
        super().__init__(parent, request.label, width=720)
        self._request, self._preview = request, ImportPreview(())
        self._corrected = {plan.sheet: plan for plan in map(TablePlan.from_json, request.plans)}
        self.sheets, self.kinds = _choice("Table"), _choice("What its rows are")
        self.kinds.addItems([kind.capitalize() for kind in RowKind])
        self.letters = _choice("How its letters are encoded")
        self.found = label(role="secondary")
        self.mapping = MappingTable()
        self._table = QWidget()
        rows_are = label("Rows are", "secondary")
        top = row((self.sheets, 1), self.found, self.letters, STRETCH, rows_are, self.kinds)
        self._table.setLayout(column(top, (self.mapping, 1)))
        self._questions = column(spacing=6)
        self._outlook, self.outcome = label(role="strong"), label(role="secondary", wrap=True)
        self._details = ImportDetails(72)
        outlook = column(self._outlook, self.outcome, spacing=2)
        self.body.addLayout(column((self._table, 1), self._questions, outlook, self._details))
        self.add_cancel()
        self.start = self.add_button("Import", "primary", self._confirm)
        self.sheets.activated.connect(self._show_table)
        self.kinds.activated.connect(lambda at: self._set_kind(self._plan(), list(RowKind)[at]))
        self.letters.activated.connect(lambda: self._set_encoding(self.letters.currentData()))
        self.mapping.corrected.connect(self._correct)

    def show_preview(self, preview: ImportPreview) -> None:
        was_ready, shown = self.isVisible() and self.start.isEnabled(), self.sheets.currentText()
        self._preview = preview
        self.show_error("")
        self.sheets.clear()
        self.sheets.addItems([plan.sheet for plan in preview.plans])
        self.sheets.setCurrentText(shown)
        self.sheets.setVisible(len(preview.plans) > 1)
        self._table.setVisible(bool(preview.plans))
        self._show_table()
        self._show_encodings(preview.code_page)
        self._show_outcome(preview.report)
        self.start.setEnabled(preview.report is not None)
        self._ask()
        if preview.report and not was_ready:
            self.start.setFocus()

    def _plan(self) -> TablePlan:
        plan = self._preview.plans[self.sheets.currentIndex()]
        corrected = self._corrected.get(plan.sheet, plan)
        return corrected if corrected.kind is plan.kind and corrected.columns else plan

    def _show_table(self) -> None:
        if self._preview.plans:
            plan = self._plan()
            dropped = sum(each.target is DroppedColumn.BOOKKEEPING for each in plan.columns)
            aside = f" · {counted(dropped, 'column')} of bookkeeping left out" if dropped else ""
            self.found.setText(counted(plan.row_count, "row") + aside)
            self.kinds.setCurrentIndex(list(RowKind).index(plan.kind))
            self.mapping.show_plan(plan, self._preview.known_custom)

    def _show_encodings(self, code_page: str) -> None:
        """Offers other encodings for a file that is not Unicode, since its own was guessed."""
        self.letters.clear()
        self.letters.setVisible(bool(code_page))
        for name, region in ({code_page: code_page} | _CODE_PAGES).items():
            self.letters.addItem(f"{region} letters", name)

    def _show_outcome(self, report: ImportReport | None) -> None:
        scope = " with its first rows" if report and report.cancelled else ""
        self._outlook.setText(f"What the import will do{scope}")
        self._outlook.setVisible(report is not None)
        self.outcome.setText("\n".join(report.summary()) if report else "")
        self._details.show_lines(report.details() if report else [])

    def _ask(self) -> None:
        """One question at a time, since an answer may settle the others."""
        clear(self._questions)
        if plan := next((plan for plan in self._preview.plans if plan.questions), None):
            question = plan.questions[0]
            answers = ((_ANSWERS.get(one, one.capitalize()), one) for one in question.answers)
            self._offer(question.text, answers, partial(self._answer, plan, question))

    def _offer(
        self, text: str, answers: Iterable[tuple[str, str]], choose: Callable[[str], None]
    ) -> None:
        buttons = [button(shown, on_click=partial(choose, value)) for shown, value in answers]
        self._questions.addWidget(label(text, "strong", wrap=True))
        self._questions.addLayout(row(*buttons, STRETCH))
        buttons[0].setFocus()

    def _answer(self, plan: TablePlan, question: PlanQuestion, answer: str) -> None:
        if question.option == "as":
            self._set_kind(plan, RowKind(answer))
        elif question.option == "date-order":
            self._correct(plan.with_date_order(answer))
        else:
            self._correct(plan.with_decimal_mark(answer))

    def _set_kind(self, plan: TablePlan, kind: RowKind) -> None:
        columns = plan.columns if kind is plan.kind else ()
        self._correct(replace(plan, kind=kind, kind_is_guess=False, columns=columns))

    def _set_encoding(self, encoding: str) -> None:
        self._corrected.clear()  # They hold the headers and samples as these were misread.
        self._change(replace(self._request, encoding=encoding, plans=()))

    def _correct(self, plan: TablePlan) -> None:
        self._corrected[plan.sheet] = plan
        self._show_table()
        plans = tuple(each.to_json() for each in self._corrected.values())
        self._change(replace(self._request, plans=plans))

    def _change(self, request: ImportRequest) -> None:
        self._request = request
        self.start.setEnabled(False)
        self.outcome.setText("Working it out…")
        self.changed.emit(request)

    def _confirm(self) -> None:
        self.confirmed.emit(self._request)
        self.accept()


def _choice(accessible_name: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(accessible_name)
    return box
