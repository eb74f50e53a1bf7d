"""A table's columns, each with some of its values and where it goes."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from crm_desktop.domain.text import one_line
from crm_desktop.importers.tables import Dropped, KnownCustom, Plan, Target, describe
from crm_desktop.ui import theme
from crm_desktop.ui.kit import literal

_TARGET = 2
_ROWS_IN_VIEW = 7  # With more, the dialog would not fit a small screen.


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
        self._plan: Plan | None = None
        self._known: KnownCustom = {}

    def show_plan(self, plan: Plan, known: KnownCustom) -> None:
        self._plan, self._known = plan, known
        self.setMinimumHeight(theme.ROW_HEIGHT * (1 + min(len(plan.columns), _ROWS_IN_VIEW)) + 2)
        while self.topLevelItemCount() > len(plan.columns):
            self.takeTopLevelItem(len(plan.columns))
        for at, column in enumerate(plan.columns):
            item = self.topLevelItem(at) or QTreeWidgetItem(self)
            goes_to = f"{describe(column.target, plan.kind)}  ▾"
            for place, text in enumerate((column.header, ", ".join(column.samples), goes_to)):
                item.setText(place, one_line(text))
                font = item.font(place)
                font.setItalic(isinstance(column.target, Dropped))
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
        for target in sorted(targets, key=lambda each: each is not Dropped.BY_FOUNDER):
            action = menu.addAction(literal(describe(target, plan.kind)))
            action.setCheckable(True)
            action.setChecked(target == plan.columns[at].target)
            action.triggered.connect(partial(self._choose, plan, at, target))
        cell = self.visualRect(self.indexFromItem(item, _TARGET))
        menu.popup(self.viewport().mapToGlobal(cell.bottomLeft()))

    def _choose(self, plan: Plan, at: int, target: Target, *_: object) -> None:
        self.corrected.emit(plan.with_target(at, target))
