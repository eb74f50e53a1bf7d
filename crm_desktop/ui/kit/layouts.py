"""Layouts as expressions: `row(icon, name, STRETCH, button)`. A number is a gap in pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from functools import partial
from itertools import pairwise
from typing import Final

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractSlider,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QLayoutItem,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)


class _Marker(Enum):
    STRETCH = "stretch"


STRETCH: Final = _Marker.STRETCH

# None is skipped, so an optional item can be written in place. A pair is an item and its stretch.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | _Marker | int | None
# All sides, (horizontal, vertical), or (left, top, right, bottom).
Margins = int | tuple[int, int] | tuple[int, int, int, int]


def row(*items: Item, spacing: int = 8, margins: Margins = 0) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, items, spacing, margins)
    return layout


def column(*items: Item, spacing: int = 8, margins: Margins = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, spacing, margins)
    return layout


def clear(layout: QLayout) -> None:
    """Remove and delete all that a layout holds."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear(inner)


def divider(vertical: bool = False) -> QFrame:
    line = QFrame()
    line.setObjectName("divider")
    if vertical:
        line.setFixedWidth(1)
    else:
        line.setFixedHeight(1)
    return line


def _fill(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margins: Margins) -> None:
    sides = (margins,) if isinstance(margins, int) else margins
    layout.setContentsMargins(*(sides * 4)[:4])
    layout.setSpacing(spacing)
    for item in items:
        content, stretch = item if isinstance(item, tuple) else (item, 0)
        if isinstance(content, QWidget):
            layout.addWidget(content, stretch)
        elif isinstance(content, QLayout):
            layout.addLayout(content, stretch)
        elif isinstance(content, int):
            layout.addSpacing(content)
        elif content is STRETCH:
            layout.addStretch(1)


@contextmanager
def laid_out_once(widget: QWidget) -> Iterator[None]:
    """Suspends layout while many children are shown; Qt would redo it for each one."""
    layout = widget.layout()
    assert layout
    layout.setEnabled(False)
    try:
        yield
    finally:
        layout.setEnabled(True)
        layout.activate()


class FlowLayout(QLayout):
    """Lays widgets out from left to right, wrapping at the edge."""

    def __init__(self, *widgets: QWidget, spacing: int = 4) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(spacing)
        for widget in widgets:
            self.addWidget(widget)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        margins = self.contentsMargins()
        placed = self._arrange(width - margins.left() - margins.right())
        height = max((rect.y() + rect.height() for _, rect in placed), default=0)
        return height + margins.top() + margins.bottom()

    def sizeHint(self) -> QSize:
        size = QSize(0, 0)
        for item in self._items:
            size = size.expandedTo(item.sizeHint())
        return size.grownBy(self.contentsMargins())

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        area = self.contentsRect()
        for item, place in self._arrange(area.width()):
            item.setGeometry(place.translated(area.topLeft()))

    def _arrange(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        placed = []
        top = 0
        for line in self._lines(width):
            height = max(size.height() for _, size in line)
            left = 0
            for item, size in line:
                placed.append(
                    (item, QRect(QPoint(left, top + (height - size.height()) // 2), size))
                )
                left += size.width() + self.spacing()
            top += height + self.spacing()
        return placed

    def _lines(self, width: int) -> list[list[tuple[QLayoutItem, QSize]]]:
        lines: list[list[tuple[QLayoutItem, QSize]]] = []
        room = 0
        for item in self._items:
            if item.isEmpty():
                continue
            size = item.sizeHint()
            size.setWidth(min(size.width(), width))
            if not lines or size.width() > room:
                lines.append([])
                room = width
            lines[-1].append((item, size))
            room -= size.width() + self.spacing()
        return lines


def tab_as_laid_out(root: QWidget) -> None:
    for earlier, later in pairwise(_stops(root)):
        QWidget.setTabOrder(earlier, later)


def tab_within(root: QWidget, *, forwards: bool) -> bool:
    """Moves the focus to the next stop as laid out, if it is on one now.

    Qt's chain cannot do this for pages: it stops at the page itself, whose focus proxy then skips
    all that lies above its list.
    """
    stops = [stop for stop in _stops(root) if stop.isEnabled()]
    if not forwards:
        stops.reverse()
    here = next((at for at, stop in enumerate(stops) if stop.hasFocus()), None)
    if here is None:
        return False
    reason = Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason
    stops[(here + 1) % len(stops)].setFocus(reason)
    return True


def _stops(widget: QWidget) -> Iterator[QWidget]:
    laid_out = list(_widgets(layout)) if (layout := widget.layout()) is not None else []
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not (laid_out and widget.focusProxy()):
        yield widget
        inner = laid_out
    elif isinstance(widget, QSplitter):
        inner = list(filter(None, map(widget.widget, range(widget.count()))))
    else:  # Some, such as scroll areas, place their children without a layout.
        children = (child for child in widget.children() if isinstance(child, QWidget))
        inner = list(dict.fromkeys((*laid_out, *children)))
    for child in inner:
        if not child.isHidden() and not child.isWindow():
            yield from _stops(child)


def _widgets(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if (widget := item.widget()) is not None:
            yield widget
        elif (inner := item.layout()) is not None:
            yield from _widgets(inner)


def scrolling(layout: QLayout) -> QScrollArea:
    """A column that scrolls up and down, and fits its width."""
    content = QWidget()
    content.setLayout(layout)
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def scroll_by_keys(area: QScrollArea, within: QWidget) -> None:
    """Page Up and Page Down, for text that no Tab would bring into view."""
    bar, actions = area.verticalScrollBar(), QAbstractSlider.SliderAction
    for key, action in (("PgUp", actions.SliderPageStepSub), ("PgDown", actions.SliderPageStepAdd)):
        shortcut = QShortcut(QKeySequence(key), within, partial(bar.triggerAction, action))
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
