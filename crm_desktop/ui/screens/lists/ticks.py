"""A list of things to tick."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from crm_desktop.ui import theme

_VALUE = Qt.ItemDataRole.UserRole
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_MOST_IN_VIEW = 11


class TickList(QListWidget):
    """A click anywhere on a line ticks it, as do Space and Enter."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._toggle)

    def fill(self, names: Mapping[Any, str], ticked: Collection[Any]) -> None:
        self.clear()
        for value, name in names.items():
            item = QListWidgetItem(name)
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            item.setData(_VALUE, value)
            item.setCheckState(_TICKED if value in ticked else _UNTICKED)
            self.addItem(item)
        self.setCurrentRow(0)
        self.setFixedHeight(min(len(names), _MOST_IN_VIEW) * theme.ROW_HEIGHT)

    def ticked(self) -> list[Any]:
        items = map(self.item, range(self.count()))
        return [item.data(_VALUE) for item in items if item.checkState() == _TICKED]

    def toggle_current(self) -> None:
        if item := self.currentItem():
            self._toggle(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.toggle_current()
        else:
            super().keyPressEvent(event)

    def _toggle(self, item: QListWidgetItem) -> None:
        item.setCheckState(_UNTICKED if item.checkState() == _TICKED else _TICKED)
