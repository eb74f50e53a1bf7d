"""The base table view."""

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QCursor, QHoverEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QTableView, QWidget

from crm_desktop.ui import theme


class HoverTable(QTableView):
    """A table of records: what the stylesheet cannot set, and hover across the whole row."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._hovered_row = -1
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(theme.ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHoverEvent):
            has_left = event.type() == QEvent.Type.HoverLeave
            self._hover(-1 if has_left else self.rowAt(int(event.position().y())))
        return super().viewportEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if self._hovered_row >= 0:
            self._hover(self.rowAt(self.viewport().mapFromGlobal(QCursor.pos()).y()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self._row_rect(self._hovered_row), theme.colors().hover)
        super().paintEvent(event)

    def _hover(self, row: int) -> None:
        if row != self._hovered_row:
            self.viewport().update(self._row_rect(self._hovered_row))
            self.viewport().update(self._row_rect(row))
            self._hovered_row = row

    def _row_rect(self, row: int) -> QRect:
        return QRect(0, self.rowViewportPosition(row), self.viewport().width(), self.rowHeight(row))
