"""Menus and popovers, with rounded corners whether or not there is a compositor."""

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QGuiApplication,
    QHideEvent,
    QKeyEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QRegion,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QMenu, QStyle, QStyleOption, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit.buttons import Handler
from crm_desktop.ui.kit.layouts import Item, Margins, column
from crm_desktop.ui.kit.text import escape_mnemonics

# Tighter than the border's own radius, so that the mask never bites into the border.
_MASK_RADIUS = 7

_TYPING_PAUSE_MS = 1000

_GAP = 4
_SCREEN_MARGIN = 8


def prepare_corners(popup: QWidget) -> None:
    """Call before the popup is first shown."""
    popup.setWindowFlag(Qt.WindowType.FramelessWindowHint)
    if _is_composited():
        popup.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)


def cut_corners(popup: QWidget) -> None:
    """Call whenever the popup is resized."""
    if QGuiApplication.platformName() == "xcb":
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(popup.rect()), _MASK_RADIUS, _MASK_RADIUS)
        popup.setMask(QRegion(outline.toFillPolygon().toPolygon()))


def _is_composited() -> bool:
    # X11 may have no compositor, and then paints translucent pixels black.
    return QGuiApplication.platformName() != "xcb"


class Menu(QMenu):
    """A menu with rounded corners, whose entries may be the user's own text."""

    def __init__(self, parent: QWidget, title: str = "") -> None:
        super().__init__(escape_mnemonics(title), parent)
        prepare_corners(self)
        self._typed = ""
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)

    def add(self, text: str, on_trigger: Handler, icon: str | None = None) -> QAction:
        action = self.addAction(escape_mnemonics(text))
        if icon:
            action.setIcon(theme.icon(icon))
        action.triggered.connect(lambda: on_trigger())
        return action

    def add_menu(self, title: str) -> "Menu":
        submenu = Menu(self, title)
        self.addMenu(submenu)
        return submenu

    def open_below(self, anchor: QWidget) -> None:
        """For a menu that is made to be shown once: closing deletes it."""
        self.aboutToHide.connect(self.deleteLater)
        self.popup(anchor.mapToGlobal(anchor.rect().bottomLeft()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Type-ahead search. Qt would take each letter by itself, and trigger an entry."""
        typed = (self._typed if self._typing.isActive() else "") + event.text().casefold()
        if not (event.text() and typed.isprintable() and typed.strip()) or self._has_mnemonics():
            super().keyPressEvent(event)
            return
        self._typed = typed
        self._typing.start()
        for action in self.actions():
            if action.isEnabled() and action.iconText().casefold().startswith(typed):
                self.setActiveAction(action)
                return

    def _has_mnemonics(self) -> bool:
        return any("&" in action.text().replace("&&", "") for action in self.actions())

    def resizeEvent(self, event: QResizeEvent) -> None:
        cut_corners(self)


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
