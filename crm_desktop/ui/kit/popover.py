from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QGuiApplication,
    QHideEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QStyle, QStyleOption, QWidget

from crm_desktop.ui.kit.layouts import Item, Margins, column
from crm_desktop.ui.kit.menu import cut_corners, prepare_corners

_GAP = 4
_SCREEN_MARGIN = 8


class Popover(QFrame):
    """A popup around a column, `body`. Esc or a click outside closes it, which deletes it."""

    closed = Signal()

    def __init__(
        self, parent: QWidget, *items: Item, width: int | None = None, margins: Margins = 12
    ) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._anchor = QRect()
        self.body = column(*items, margins=margins)
        self.setLayout(self.body)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        prepare_corners(self)
        if width:
            self.setFixedWidth(width)

    def open_at(self, anchor: QWidget | QRect) -> None:
        """Open below a widget or a rectangle in screen coordinates, or above if it must."""
        if isinstance(anchor, QWidget):
            anchor = QRect(anchor.mapToGlobal(QPoint()), anchor.size())
        self._anchor = anchor
        self.ensurePolished()
        self._place()
        self.show()
        if self.focusWidget() is None:
            self.focusNextChild()

    def event(self, event: QEvent) -> bool:
        # Content that arrives late must not push the popover off the screen.
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible():
            self._place()
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # Or the window would take Esc, and leave this open.
            event.setAccepted(event.key() == Qt.Key.Key_Escape)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt skips the stylesheet's background on a translucent window.
        option = QStyleOption()
        option.initFrom(self)
        with QPainter(self) as painter:
            self.style().drawPrimitive(QStyle.PrimitiveElement.PE_Widget, option, painter, self)
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        cut_corners(self)

    def hideEvent(self, event: QHideEvent) -> None:
        self.closed.emit()

    def _place(self) -> None:
        screen = QGuiApplication.screenAt(self._anchor.center()) or self.screen()
        edge = _SCREEN_MARGIN
        room = screen.availableGeometry().adjusted(edge, edge, -edge, -edge)
        size = self.sizeHint().expandedTo(self.minimumSize()).boundedTo(self.maximumSize())
        if self.hasHeightForWidth():
            size.setHeight(self.heightForWidth(size.width()))
        size = size.boundedTo(room.size())
        top = self._anchor.bottom() + 1 + _GAP
        if top + size.height() > room.bottom():
            top = self._anchor.top() - _GAP - size.height()
        left = max(room.left(), min(self._anchor.left(), room.right() - size.width()))
        top = max(room.top(), min(top, room.bottom() - size.height()))
        self.setGeometry(QRect(QPoint(left, top), size))
