"""The navigation at the left of the window."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QFrame, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit.buttons import KeyCap
from crm_desktop.ui.kit.chips import chip_size, paint_chip
from crm_desktop.ui.kit.containers import HEADER_HEIGHT
from crm_desktop.ui.kit.layouts import STRETCH, column, row, scrolling
from crm_desktop.ui.kit.painting import fill_rounded, paint_line
from crm_desktop.ui.kit.text import ElidedLabel, escape_mnemonics

_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class Sidebar(QFrame):
    """One tab stop; the arrow keys move within it. Add widgets to `footer` to pin them below."""

    chosen = Signal(str)

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self._items: dict[str, _Item] = {}
        self._current: str | None = None
        self._list = column(spacing=2)
        self.footer = column(spacing=4)
        brand = _brand(title) if title else 8
        entries = column(self._list, STRETCH, spacing=0, margins=(8, 0))
        # The window's own sidebar scrolls, so that its footer stays in view in a short window.
        self._scroll = scrolling(entries) if title else None
        top, foot = column(brand, margins=(8, 0)), column(self.footer, margins=(8, 0, 8, 8))
        self.setLayout(column(top, (self._scroll or entries, 1), foot, spacing=0))
        self.setAccessibleName("Navigation")
        self.setMinimumWidth(180)
        self.setMaximumWidth(350)

    def add_item(self, key: str, icon: str, text: str, *, urgent: bool = True) -> None:
        item = _Item(icon, text, urgent)
        item.setFocusPolicy(Qt.FocusPolicy.NoFocus if self._items else Qt.FocusPolicy.TabFocus)
        item.clicked.connect(self._item_clicked)
        item.stepped.connect(self._step)
        self._items[key] = item
        self._list.addWidget(item)

    def add_action(self, icon: str, text: str, keys: str, run: Callable[[], object]) -> None:
        """Adds an entry that runs an action. It is no tab stop, since it has a shortcut."""
        item = _Item(icon, text)
        item.setCheckable(False)
        item.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        item.setLayout(row(STRETCH, KeyCap(keys), margins=(6, 0)))
        item.clicked.connect(lambda: run())
        self._list.addWidget(item)

    def add_section(self, caption: str) -> None:
        """With no caption, a gap ends the section above."""
        if not caption:
            self._list.addSpacing(16)
            return
        heading = ElidedLabel(caption, "caption")
        heading.setContentsMargins(8, 16, 8, 4)
        self._list.addWidget(heading)

    def item(self, key: str) -> QAbstractButton:
        return self._items[key]

    def set_count(self, key: str, count: int | None) -> None:
        """Show a badge on an item; zero shows none."""
        self._items[key].set_count(count or 0)

    def current(self) -> str | None:
        return self._current

    def set_current(self, key: str) -> None:
        """Mark an item as the open one, without emitting `chosen`."""
        self._current = key
        if self._scroll and self.isVisible():
            self._scroll.ensureWidgetVisible(self._items[key], 0, 0)
        for item in self._items.values():
            item.setChecked(item is self._items[key])
            item.setFocusPolicy(
                Qt.FocusPolicy.TabFocus if item.isChecked() else Qt.FocusPolicy.NoFocus
            )

    def sizeHint(self) -> QSize:
        return QSize(theme.SIDEBAR_WIDTH, super().sizeHint().height())

    def _item_clicked(self) -> None:
        key = next(key for key, item in self._items.items() if item is self.sender())
        self.set_current(key)
        self.chosen.emit(key)

    def _step(self, step: int) -> None:
        items = [item for item in self._items.values() if item.isVisible() and item.isEnabled()]
        here = next(at for at, item in enumerate(items) if item is self.sender())
        target = items[(here + step) % len(items)]
        target.click()
        target.setFocus(Qt.FocusReason.ShortcutFocusReason)  # back from the page, for the next step


class _Item(QAbstractButton):
    stepped = Signal(int)

    def __init__(self, icon: str, text: str, urgent: bool = False) -> None:
        super().__init__()
        self._icon = icon
        self._text = text
        self._badge = ""
        self._urgent = urgent
        self.setText(escape_mnemonics(text))
        self.setAccessibleName(text)
        self.setCheckable(True)
        self.setFixedHeight(30)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def set_count(self, count: int) -> None:
        self._badge = "999+" if count > 999 else str(count or "")
        self.setAccessibleName(f"{self._text}, {count}" if count else self._text)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self.stepped.emit(_STEPS[Qt.Key(event.key())])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        role = "text" if self.isChecked() else "secondary"
        area = self.rect().adjusted(32, 0, -6, 0)
        with QPainter(self) as painter:
            if self.isChecked() or self.underMouse():
                fill = colors.pressed if self.isChecked() else colors.hover
                fill_rounded(painter, self.rect(), fill, 6)
            theme.icon(self._icon, role).paint(painter, QRect(8, 0, theme.ICON_SIZE, self.height()))
            if self._badge:
                left = area.right() + 1 - chip_size(self._badge).width()
                chip = area.adjusted(left - area.left(), 0, 0, 0)
                paint_chip(painter, chip, self._badge, "blue" if self._urgent else "neutral")
                area.setRight(left - 4)
            paint_line(painter, area, self._text, getattr(colors, role))
            if self.hasFocus() and self.property("ring"):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(colors.link, 2))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 5, 5)


class _Logo(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme.app_icon().paint(painter, self.rect())


def _brand(title: str) -> QWidget:
    logo = _Logo()
    logo.setFixedSize(22, 22)
    brand = QWidget()
    brand.setFixedHeight(HEADER_HEIGHT)
    brand.setLayout(row(logo, (ElidedLabel(title, "strong"), 1), spacing=5, margins=(5, 0)))
    return brand
