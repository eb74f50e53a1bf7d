"""Lists of checkboxes."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from crm_desktop.ui import theme

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked

ALWAYS_EXCLUDED_NOTE = "Spam, trash, drafts and newsletters always stay out."

_VALUE = Qt.ItemDataRole.UserRole
_MOST_IN_VIEW = 11


class FramedChecklist(QListWidget):
    """A framed list of checkboxes, which highlights its current row while it has the focus."""

    def __init__(self, height: int) -> None:
        super().__init__()
        self.setFixedHeight(height)
        self.setProperty("kind", "boxed")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.selectionModel().select(self.currentIndex(), QItemSelectionModel.SelectionFlag.Select)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.clearSelection()


class Checklist(FramedChecklist):
    def __init__(self, height: int) -> None:
        super().__init__(height)
        self._items: dict[str, QListWidgetItem] = {}
        self._proposed: dict[str, bool] = {}
        self._decided: set[str] = set()

    def offer(self, entries: Iterable[tuple[str, str, bool]]) -> None:
        """Adds or updates (value, note, proposed tick) entries. The user's own ticks stay."""
        for value, note, proposed in entries:
            if value not in self._items:
                self._items[value] = QListWidgetItem(self)
            elif self._is_ticked(value) != self._proposed[value]:
                self._decided.add(value)
            self._items[value].setText(f"{value}  ·  {note}" if note else value)
            self._proposed[value] = proposed
            if value not in self._decided:
                self.tick(value, proposed)

    def tick(self, value: str, ticked: bool = True) -> None:
        self._items[value].setCheckState(_CHECKED if ticked else _UNCHECKED)

    def ticked(self) -> tuple[str, ...]:
        return tuple(filter(self._is_ticked, self._items))

    def _is_ticked(self, value: str) -> bool:
        return self._items[value].checkState() == _CHECKED


def split_addresses(text: str) -> tuple[str, ...]:
    """Splits typed addresses or domains at spaces, commas and semicolons."""
    return tuple(re.findall(r"[^\s,;]+", text))


class OptionChecklist(QListWidget):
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
            item.setCheckState(_CHECKED if value in ticked else _UNCHECKED)
            self.addItem(item)
        self.setCurrentRow(0)
        self.setFixedHeight(min(len(names), _MOST_IN_VIEW) * theme.ROW_HEIGHT)

    def ticked(self) -> list[Any]:
        items = map(self.item, range(self.count()))
        return [item.data(_VALUE) for item in items if item.checkState() == _CHECKED]

    def toggle_current(self) -> None:
        if item := self.currentItem():
            self._toggle(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.toggle_current()
        else:
            super().keyPressEvent(event)

    def _toggle(self, item: QListWidgetItem) -> None:
        item.setCheckState(_UNCHECKED if item.checkState() == _CHECKED else _CHECKED)
