"""A field of the open record: its value, and the suggestions that wait beside it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from crm_desktop.domain.fields import Entry, Field
from crm_desktop.domain.text import counted
from crm_desktop.services.crm.facts.review import accept, dismiss
from crm_desktop.services.crm.records.detail import FactMark, Record
from crm_desktop.services.crm.records.edits import set_field
from crm_desktop.ui import theme
from crm_desktop.ui.common.receipts import show_receipt
from crm_desktop.ui.core.display import display
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
    ago,
    button,
    clear,
    column,
    icon_button,
    row,
    set_tooltip,
)


class ReceiptButton(QWidget):
    """Beside a value that the agent found, and otherwise hidden."""

    def __init__(self, session: Session, field: Field) -> None:
        super().__init__()
        self._session = session
        self._mark: FactMark | None = None
        self.button = icon_button("sparkles", f"Receipt for {field.label.lower()}", self._open)
        self.setLayout(row(self.button))
        self.hide()

    def show_mark(self, mark: FactMark | None) -> None:
        self._mark = mark
        self.setVisible(mark is not None)
        if mark:
            icon = ("history", "warning") if mark.looks_old else ("sparkles", "agent")
            what = "May be out of date" if mark.looks_old else "Found by the agent"
            self.button.setIcon(theme.icon(*icon))
            set_tooltip(self.button, f"{what}; last seen {ago(mark.seen_at)}")

    def _open(self) -> None:
        if self._mark:
            show_receipt(self._session, self.button, self._mark.fact_id)


class Suggestion(QWidget):
    def __init__(self, session: Session, field: Field, mark: FactMark) -> None:
        super().__init__()
        verdicts = (
            icon_button(icon, f"{verb} {mark.value}", partial(session.act, verdict))
            for icon, verb, verdict in (
                ("check", "Accept", partial(accept, fact_ids=[mark.fact_id])),
                ("x", "Dismiss", partial(dismiss, fact_ids=[mark.fact_id])),
            )
        )
        receipt = icon_button("quote", "Why the agent suggests this")
        receipt.clicked.connect(lambda: show_receipt(session, receipt, mark.fact_id))
        value = ElidedLabel(f"{display(field, mark.value)}?", "agent")
        self.setLayout(row(9, (value, 1), *verdicts, receipt, spacing=0))


class AllSuggestions(QWidget):
    """Shown when more than one waits."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._waiting: tuple[FactMark, ...] = ()
        self._count = ElidedLabel(role="agent")
        self.setLayout(row(self._count, STRETCH, button("Accept all", on_click=self._accept)))

    def show_record(self, record: Record) -> None:
        self._waiting = record.suggestions
        self._count.setText(f"{counted(len(self._waiting), 'suggestion')} from the agent")
        self.setVisible(len(self._waiting) > 1)

    def _accept(self) -> None:
        self._session.act(partial(accept, fact_ids=[mark.fact_id for mark in self._waiting]))


class FieldEditor(QWidget):
    """It is reused from record to record, since making editors takes most of a frame."""

    saved = Signal()
    record: Record  # from the first `show_record` on

    def __init__(self, session: Session, field: Field) -> None:
        super().__init__()
        self.session, self.field = session, field
        self._waiting: list[FactMark] = []
        self.body, self._suggestions = column(spacing=0), column(spacing=0)
        self.setLayout(column(self.body, self._suggestions, spacing=0))

    def show_record(self, record: Record) -> None:
        self.record = record
        self.show_values()
        waiting = [mark for mark in record.suggestions if mark.field == self.field.key]
        if waiting != self._waiting:
            self._waiting = waiting
            clear(self._suggestions)
            for mark in waiting:
                self._suggestions.addWidget(Suggestion(self.session, self.field, mark))

    def show_values(self) -> None:
        raise NotImplementedError

    def save_typing(self) -> None:
        """The record is about to change, or the window to close."""

    def leave_record(self) -> None:
        """Another record is about to be shown."""

    def has_refused_typing(self) -> bool:
        return False

    def set_to(self, entry: Entry) -> None:
        """For what is picked, and so leaves no typing to keep."""
        kind, record_id = self.record.ref
        use_case = partial(set_field, kind=kind, ids=[record_id], field=self.field, entry=entry)
        self.session.write(use_case, on_refused=self._refuse_pick, owner=self)

    def _refuse_pick(self, reason: str) -> None:
        self.session.said.emit(reason)
        self.show_values()
