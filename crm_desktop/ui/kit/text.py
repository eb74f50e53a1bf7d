"""Labels and tooltips. Whatever they are given stays text, and is never read as markup."""

import html
from typing import Literal

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFont, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip, QWidget

from crm_desktop.ui import theme

Role = Literal[
    "body",
    "strong",
    "secondary",
    "muted",
    "caption",
    "section",
    "heading",
    "title",
    "danger",
    "success",
    "warning",
    "agent",
]

_FONTS: dict[Role, tuple[int, bool]] = {
    "strong": (13, True),
    "caption": (12, False),
    "section": (12, True),
    "heading": (16, True),
    "title": (20, True),
}
_PLAIN_TEXT = Qt.TextFormat.PlainText
_LONGEST_UNWRAPPED_TOOLTIP = 60


def role_font(role: Role) -> QFont:
    return theme.font(*_FONTS.get(role, (13, False)))


def label(text: str = "", role: Role = "body", wrap: bool = False) -> QLabel:
    widget = QLabel()
    _init_label(widget, text, role)
    widget.setWordWrap(wrap)
    return widget


def show_text(line: QLabel, text: str) -> None:
    """Sets a label's text, and hides the label if that is empty."""
    line.setText(text)
    line.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line that ends in an ellipsis when it is short of room, with the rest in a tooltip."""

    def __init__(self, text: str = "", role: Role = "body") -> None:
        super().__init__()
        _init_label(self, text, role)

    def shown_text(self) -> str:
        width = self.contentsRect().width()
        return self.fontMetrics().elidedText(self._line(), Qt.TextElideMode.ElideRight, width)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        # The extra pixel covers an advance that was rounded down.
        line = QSize(metrics.horizontalAdvance(self._line()) + 1, metrics.height())
        return line.grownBy(self.contentsMargins())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self.shown_text())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self._is_cut():
            QToolTip.showText(event.globalPos(), tooltip_markup(self.text()), self)
            return True
        return super().event(event)

    def _is_cut(self) -> bool:
        return self.shown_text() != self._line()

    def _line(self) -> str:
        return " ".join(self.text().splitlines())


def set_tooltip(widget: QWidget, text: str) -> None:
    widget.setToolTip(tooltip_markup(text))


def tooltip_markup(text: str) -> str:
    """Escapes text for a tooltip, such as a model's ToolTipRole."""
    if not text:
        return ""
    spacing = "pre" if len(text) <= _LONGEST_UNWRAPPED_TOOLTIP else "pre-wrap"
    return f'<qt><div style="white-space: {spacing}">{html.escape(text)}</div></qt>'


def escape_mnemonics(text: str) -> str:
    """Escapes "&" for a button, tab or action, where it would mark a mnemonic and vanish."""
    return text.replace("&", "&&")


def _init_label(widget: QLabel, text: str, role: Role) -> None:
    widget.setTextFormat(_PLAIN_TEXT)
    widget.setText(text)
    widget.setProperty("role", role)
    if role in _FONTS:
        widget.setFont(role_font(role))
