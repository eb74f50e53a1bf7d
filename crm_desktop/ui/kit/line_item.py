"""A row of a feed, painted as one widget: thirty of them cost less than a frame."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from crm_desktop.ui import theme
from crm_desktop.ui.kit.avatars import paint_avatar
from crm_desktop.ui.kit.painting import fill_rounded, paint_at_right, paint_line

_LINE = 18
_PADDING = 7


class LineItem(QAbstractButton):
    """An icon or else an avatar, a title with an aside at its right, and a detail below."""

    def __init__(
        self,
        icon: str | None,
        title: str,
        detail: str = "",
        aside: str = "",
        on_click: Callable[[], object] | None = None,
        *,
        icon_role: str = "secondary",
        quiet: bool = False,
    ) -> None:
        super().__init__()
        self._icon = theme.icon(icon, icon_role) if icon else None
        self.title, self.detail, self._aside, self._quiet = title, detail, aside, quiet
        self._acts = on_click is not None
        self.setAccessibleName(", ".join(filter(None, (title, detail, aside))))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if on_click else Qt.FocusPolicy.NoFocus)
        if on_click:
            self.setAttribute(Qt.WidgetAttribute.WA_Hover)
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return QSize(200, 2 * _PADDING + _LINE * (2 if self.detail else 1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            if self.hasFocus() or (self._acts and self.underMouse()):
                fill_rounded(
                    painter, self.rect(), colors.selected if self.hasFocus() else colors.hover, 6
                )
            if self._icon:
                self._icon.paint(painter, QRect(10, _PADDING + 1, 16, 16))
            else:
                paint_avatar(painter, QRect(8, _PADDING - 1, 20, 20), self.title)
            line = QRect(36, _PADDING, self.width() - 44, _LINE)
            room = paint_at_right(painter, line, self._aside, colors.secondary)
            ink, size = (colors.secondary, 12) if self._quiet else (colors.text, 13)
            paint_line(painter, room, self.title, ink, size)
            paint_line(painter, line.translated(0, _LINE), self.detail, colors.secondary, 12)
