"""A search's filters as chips, and the menu that adds one. The typed text is the only state."""

from collections.abc import Sequence
from datetime import date
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.search_query import SearchFilter, SearchOperator
from crm_desktop.domain.text import words
from crm_desktop.ui.common.record_picker import RecordCompleter
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import FlowLayout, Menu, Popover, TagChip, button, label, pick_day

_PEOPLE = "A name, an address, or me"
_PERIODS = "last 7 days", "last 30 days", "this quarter", "last quarter", "this year", "last year"


class FilterChips(QWidget):
    added = Signal(object)  # a Filter
    removed = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.chips: dict[SearchFilter, TagChip] = {}
        self._add = button("Filter", "list-filter", "ghost", self.open_menu)
        self._flow = FlowLayout(self._add, spacing=2)
        self.setLayout(self._flow)

    def show_filters(self, filters: Sequence[SearchFilter]) -> None:
        if list(filters) == list(self.chips):
            return
        for chip in self.chips.values():
            self._flow.removeWidget(chip)
            chip.hide()
            chip.deleteLater()
        self.chips = {each: self._chip(each) for each in filters}

    def open_menu(self) -> None:
        menu, contact, company = Menu(self), RecordKind.CONTACT, RecordKind.COMPANY

        def typed(
            title: str, icon: str, blank: SearchFilter, hint: str, *kinds: RecordKind
        ) -> None:
            menu.add(f"{title}…", partial(self._ask, title, blank, hint, kinds), icon)

        typed("From", "arrow-down-left", SearchFilter(SearchOperator.FROM, ""), _PEOPLE, contact)
        typed("To", "arrow-up-right", SearchFilter(SearchOperator.TO, ""), _PEOPLE, contact)
        typed(
            "With", "user", SearchFilter(SearchOperator.WITH, ""), "A name or an address", contact
        )
        typed(
            "Company",
            "building-2",
            SearchFilter(SearchOperator.COMPANY, ""),
            "A name or a domain",
            company,
        )
        menu.addSeparator()
        dates = menu.add_menu("Date")
        for period in _PERIODS:
            during = SearchFilter(SearchOperator.DURING, period)
            dates.add(during.label, partial(self.added.emit, during))
        dates.addSeparator()
        for operator in (SearchOperator.AFTER, SearchOperator.BEFORE):
            pick = partial(pick_day, self._add, None, partial(self._add_day, operator))
            dates.add(f"{operator.capitalize()} a day…", pick)
        menu.addSeparator()
        attached = SearchFilter(SearchOperator.HAS, "attachment")
        menu.add(attached.label, partial(self.added.emit, attached), "paperclip")
        typed(
            "File name",
            "file-text",
            SearchFilter(SearchOperator.FILENAME, ""),
            "Such as deck, or pdf",
        )
        typed(
            "Exact phrase",
            "quote",
            SearchFilter(SearchOperator.PHRASE, ""),
            "These words, in this order",
        )
        typed(
            "Without",
            "ban",
            SearchFilter(SearchOperator.PHRASE, "", negated=True),
            "A word or a phrase",
        )
        menu.open_below(self._add)

    def _chip(self, shown: SearchFilter) -> TagChip:
        chip = TagChip()
        chip.set_tag(shown.label, "neutral" if shown.negated else "blue")
        chip.setAccessibleName(f"Remove the filter {shown.label}")
        chip.clicked.connect(lambda: self.removed.emit(shown))
        self._flow.addWidget(chip)
        return chip

    def _add_day(self, operator: SearchOperator, day: date) -> None:
        self.added.emit(SearchFilter(operator, day.isoformat()))

    def _ask(self, title: str, blank: SearchFilter, hint: str, kinds: Sequence[RecordKind]) -> None:
        line = QLineEdit(placeholderText=hint)
        line.setAccessibleName(title)
        popover = Popover(self, label(title, "caption"), line, width=300)

        def add() -> None:
            if popover.isVisible() and words(value := line.text().strip()):
                popover.close()
                self.added.emit(SearchFilter(blank.operator, value, blank.negated))

        if kinds:
            RecordCompleter(self._session, line, *kinds).picked.connect(add)
        # Enter on a suggestion reaches the line first, before the completer has filled it in.
        line.returnPressed.connect(lambda: QTimer.singleShot(0, popover, add))
        popover.open_at(self._add)
