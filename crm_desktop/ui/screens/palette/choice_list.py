"""The palette's list. The search field keeps the focus, and steers it."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from crm_desktop.ui import theme
from crm_desktop.ui.kit import chip_size, fill_rounded, paint_avatar, paint_chip
from crm_desktop.ui.kit.painting import Index, paint_at_right, paint_line
from crm_desktop.ui.screens.palette.choices import Choice

_HEADING_HEIGHT = 26
_LINE_HEIGHT = 18


class ChoiceList(QListWidget):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Choice | str] = []  # a text is the heading of a group
        self.setAccessibleName("Results")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setMouseTracking(True)
        self.setItemDelegate(_Painter(self))
        self.itemClicked.connect(lambda item: self._pick(self.rows[self.row(item)]))

    @property
    def choices(self) -> list[Choice]:
        return [row for row in self.rows if isinstance(row, Choice)]

    @property
    def current(self) -> Choice | None:
        row = self.rows[self.currentRow()] if self.currentRow() >= 0 else None
        return row if isinstance(row, Choice) else None

    def replace(self, choices: Sequence[Choice]) -> None:
        self.clear()
        self.rows = []
        self.extend(choices)
        self.scrollToTop()

    def extend(self, choices: Sequence[Choice], *, may_lead: bool = True) -> None:
        """Adds below, so that what is highlighted stays where it is."""
        for heading, group in groupby(choices, attrgetter("group")):
            for row in (heading, *group):
                self.rows.append(row)
                self.addItem(_item(row))
        if choices and may_lead and self.current is None:
            self.setCurrentRow(1)

    def step(self, by: int) -> None:
        """A single step wraps around; a longer one stops at the end."""
        places = [at for at, row in enumerate(self.rows) if isinstance(row, Choice)]
        if not places:
            return
        to = (places.index(self.currentRow()) if self.current else -(by > 0)) + by
        to = to % len(places) if abs(by) == 1 else max(0, min(to, len(places) - 1))
        self.setCurrentRow(places[to])
        if to == 0:
            self.scrollToTop()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = self.indexAt(event.position().toPoint()).row()
        if at >= 0 and isinstance(self.rows[at], Choice):
            self.setAutoScroll(False)
            self.setCurrentRow(at)
            self.setAutoScroll(True)

    def _pick(self, row: Choice | str) -> None:
        if isinstance(row, Choice):
            self.picked.emit(row)


def _item(row: Choice | str) -> QListWidgetItem:
    item = QListWidgetItem(row if isinstance(row, str) else row.spoken)
    if isinstance(row, str):
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        height = _HEADING_HEIGHT
    else:
        height = theme.ROW_HEIGHT + (_LINE_HEIGHT if row.excerpt else 0)
    item.setSizeHint(QSize(0, height))
    return item


class _Painter(QStyledItemDelegate):
    def __init__(self, view: ChoiceList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, rect, colors = self._view.rows[index.row()], option.rect, theme.colors()
        if isinstance(row, str):
            paint_line(painter, rect.adjusted(10, 4, -10, 0), row, colors.secondary, 12)
            return
        if index.row() == self._view.currentRow():
            fill_rounded(painter, rect, colors.selected, 6)
        line = QRect(rect.left() + 38, rect.top(), rect.width() - 48, theme.ROW_HEIGHT)
        _paint_emblem(painter, QRect(rect.left() + 9, rect.top() + 6, 20, 20), row)
        _paint_title(painter, line, row)
        below = line.translated(0, _LINE_HEIGHT)
        paint_line(painter, below, row.excerpt, colors.secondary, 12)


def _paint_emblem(painter: QPainter, rect: QRect, choice: Choice) -> None:
    if choice.icon:
        theme.icon(choice.icon).paint(painter, rect.adjusted(2, 2, -2, -2))
    else:
        paint_avatar(painter, rect, choice.title, choice.is_square)


def _paint_title(painter: QPainter, line: QRect, choice: Choice) -> None:
    colors = theme.colors()
    if choice.keys:
        width = chip_size(choice.keys).width()
        paint_chip(painter, line.adjusted(line.width() - width, 0, 0, 0), choice.keys)
        line = line.adjusted(0, 0, -width - 8, 0)
    room = paint_at_right(painter, line, choice.aside, colors.secondary)
    taken = paint_line(painter, room, choice.title, colors.text)
    paint_line(painter, room.adjusted(taken + 8, 1, -8, 0), choice.detail, colors.secondary, 12)
