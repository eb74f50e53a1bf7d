"""Rounded corners for popup windows, with or without a compositor."""

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent, QPainterPath, QRegion, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit.buttons import Handler
from crm_desktop.ui.kit.text import literal

# Tighter than the border's own radius, so that the mask never bites into the border.
_MASK_RADIUS = 7

_TYPING_PAUSE_MS = 1000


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
        super().__init__(literal(title), parent)
        prepare_corners(self)
        self._typed = ""
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)

    def add(self, text: str, on_trigger: Handler, icon: str | None = None) -> QAction:
        action = self.addAction(literal(text))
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
        """Typing goes to the entry that starts so. Qt would take each letter by itself, and act."""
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
