"""A list of records with its toolbar, for a page to embed."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from PySide6.QtCore import QItemSelectionModel, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.filters import Chosen, Condition, Filter
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.records.edits import set_field
from crm_desktop.services.records.listing import IdList
from crm_desktop.ui.commands import on_key
from crm_desktop.ui.kit import column, divider
from crm_desktop.ui.lists.cell_editor import CellEditor
from crm_desktop.ui.lists.filter_panel import FilterPanel
from crm_desktop.ui.lists.header import ColumnHeads
from crm_desktop.ui.lists.model import RecordModel
from crm_desktop.ui.lists.notices import NoRows, Notice
from crm_desktop.ui.lists.selection import SelectionBar
from crm_desktop.ui.lists.state import ListState
from crm_desktop.ui.lists.table import RecordTable
from crm_desktop.ui.lists.toolbar import BAR_HEIGHT, Toolbar
from crm_desktop.ui.session import Session


class RecordList(QWidget):
    counted = Signal(int)

    def __init__(self, session: Session, kind: RecordKind) -> None:
        super().__init__()
        self.session, self.state = session, ListState(session, self, kind)
        self.model = RecordModel(session, self, self.state.query())
        self.table = RecordTable(self.model)
        self.table.setAccessibleName(kind.value.capitalize())
        self._heads = ColumnHeads(self.state, self.table)
        self.toolbar, self.filters = Toolbar(self.state), FilterPanel(self.state)
        self._selection = SelectionBar(self.state, self.table)
        self._notice, self._no_rows = Notice(self.state), NoRows(self.state)
        self._lay_out()
        self._connect()
        self._follow_state()
        self.model.set_query(self.state.query())

    def set_scope(self, conditions: Sequence[Condition]) -> None:
        """Conditions that hold whatever the user filters by."""
        self.state.set(scope=tuple(conditions))

    def reveal(self, what: Filter) -> None:
        """Shows a filter in place of the user's. `Chosen` records are shown despite the scope."""
        self.filters.setVisible(not isinstance(what, Chosen))
        self.state.reveal(what)

    def focus_search(self) -> None:
        self._show_toolbar()
        self.toolbar.search.setFocus()
        self.toolbar.search.selectAll()

    def toggle_filters(self) -> None:
        if self.filters.isHidden():
            self.filters.open()
        else:
            self.filters.hide()
            self.table.setFocus()
        self.toolbar.follow_state()

    def save_state(self) -> None:
        for editor in self.table.findChildren(CellEditor):
            editor.save()
        self.state.save()

    def _lay_out(self) -> None:
        self._bars, self._body = QStackedWidget(), QStackedWidget()
        self._bars.setFixedHeight(BAR_HEIGHT)
        self._bars.addWidget(self.toolbar)
        self._bars.addWidget(self._selection)
        self._body.addWidget(self.table)
        self._body.addWidget(self._no_rows)
        above = self._bars, divider(), self._notice, self.filters
        self.setLayout(column(*above, (self._body, 1), spacing=0))
        self.setFocusProxy(self.table)

    def _connect(self) -> None:
        kind, table, search = self.state.kind, self.table, self.toolbar.search
        self.state.changed.connect(self._follow_state)
        self.model.counted.connect(self._show_count)
        self.model.reordered.connect(self._show_selection)
        self.toolbar.filter_toggled.connect(self.toggle_filters)
        self._heads.filter_wanted.connect(self.filters.open)
        table.selectionModel().selectionChanged.connect(self._show_selection)
        self.session.record_shown.connect(self._select_open)
        table.opened.connect(self._open)
        table.moved_to.connect(lambda i: self.session.record_focused.emit(Ref(kind, i)))
        table.edit_wanted.connect(self._edit_cell)
        search.returnPressed.connect(self._open_first)
        on_key(search, "Down", self._enter_table)
        on_key(self, "Ctrl+Shift+F", self.toggle_filters)

    def _follow_state(self) -> None:
        self._heads.follow_state()
        self.toolbar.follow_state()
        self._notice.follow_state()
        if (query := self.state.query()) != self.model.query:
            self.table.selectionModel().clear()
            self.table.scrollToTop()
            self.model.set_query(query)

    def _show_count(self, count: int | None) -> None:
        self.toolbar.show_count(count)
        if count == 0:
            self._no_rows.follow_state()
        self._body.setCurrentWidget(self._no_rows if count == 0 else self.table)
        if count is not None:
            self.counted.emit(count)

    def _show_selection(self) -> None:
        count = len(self.table.selected_ids())
        self._selection.show_count(count)
        is_wanted = count > 1 or (count and self.state.archived)
        self._bars.setCurrentWidget(self._selection if is_wanted else self.toolbar)

    def _show_toolbar(self) -> None:
        if self._bars.currentWidget() is self._selection:
            self.table.clearSelection()

    def _enter_table(self) -> None:
        self.table.setFocus()
        self.table.selectRow(0)

    def _select_open(self, ref: Ref) -> None:
        """Keys act on the selection, so it must not stay on a record that is out of view."""
        if not self.isVisible():
            return
        wanted = IdList(ref.id.bytes)
        if (at := self.model.ids.find(wanted)) is None:
            self.table.clearSelection()
        elif self.table.current_id() != ref.id or not self.table.selected_ids():
            column = max(self.table.currentIndex().column(), 0)
            flags = QItemSelectionModel.SelectionFlag
            index = self.model.index(at, column)
            self.table.selectionModel().setCurrentIndex(index, flags.ClearAndSelect | flags.Rows)

    def _open_first(self) -> None:
        if self.model.ids:
            self._enter_table()
            self._open(self.model.ids[0])

    def _open(self, record_id: UUID) -> None:
        self.session.record_wanted.emit(Ref(self.state.kind, record_id))

    def _edit_cell(self) -> None:
        index, kind = self.table.currentIndex(), self.state.kind
        field, row = self.model.fields[index.column()], self.model.row_at(index.row())
        if row is None or field.key not in row.values:
            return
        self.table.setCurrentIndex(index)
        record_id, value = self.model.ids[index.row()], row.values[field.key]
        cell = self.table.visualRect(index)
        if not field.editable:
            self.session.said.emit(f"{field.label} is worked out by the app.")
        elif field.type is FieldType.STAGE:
            below = self.table.viewport().mapToGlobal(cell.bottomLeft())
            self._selection.offer_stages_at(below, value)
        elif field.type is FieldType.CHECKBOX:
            tick = partial(set_field, kind=kind, ids=[record_id], field=field, entry=not value)
            self.session.act(tick)
        else:
            CellEditor(self.session, self.table, Ref(kind, record_id), field, value).open_at(cell)
