"""Things to tick, which may keep arriving while a person is ticking them."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked

ALWAYS_OUT = "Spam, trash, drafts and newsletters always stay out."


class TickBox(QListWidget):
    """A framed list of things to tick. The row that Space would tick is marked."""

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


class Checklist(TickBox):
    def __init__(self, height: int) -> None:
        super().__init__(height)
        self._items: dict[str, QListWidgetItem] = {}
        self._proposed: dict[str, bool] = {}
        self._decided: set[str] = set()

    def offer(self, entries: Iterable[tuple[str, str, bool]]) -> None:
        """Each is a value, a note and a proposed tick. What the person changed stays."""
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


def listed(text: str) -> tuple[str, ...]:
    """Addresses or domains, however a person parted them."""
    return tuple(re.findall(r"[^\s,;]+", text))
