"""Buttons. `on_click` is called with no arguments."""

from collections.abc import Callable, Sequence
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QToolButton,
)

from crm_desktop.ui import theme
from crm_desktop.ui.kit.layouts import STRETCH, Margins, row
from crm_desktop.ui.kit.text import escape_mnemonics, label, set_tooltip

Kind = Literal["default", "primary", "ghost", "danger"]
Handler = Callable[[], object]


def button(
    text: str, icon: str | None = None, kind: Kind = "default", on_click: Handler | None = None
) -> QPushButton:
    widget = QPushButton(escape_mnemonics(text))
    widget.setProperty("kind", kind)
    widget.setAutoDefault(False)
    if icon:
        is_filled = kind in ("primary", "danger")
        widget.setIcon(theme.icon(icon, "on_accent" if is_filled else "secondary"))
        # Qt sets the text right against the icon's box; a wider box makes the gap.
        widget.setIconSize(QSize(17, 14))
    _connect(widget, on_click)
    return widget


def icon_button(icon: str, accessible_name: str, on_click: Handler | None = None) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(theme.icon(icon))
    widget.setIconSize(QSize(theme.ICON_SIZE, theme.ICON_SIZE))
    widget.setFixedSize(28, 28)
    widget.setAccessibleName(accessible_name)
    set_tooltip(widget, accessible_name)
    _connect(widget, on_click)
    return widget


def _connect(widget: QAbstractButton, on_click: Handler | None) -> None:
    if on_click:
        # Connected directly, a handler with an optional parameter would be handed `checked`.
        widget.clicked.connect(lambda: on_click())


class KeyCap(QLabel):
    """A shortcut such as "Ctrl+K", written as this platform writes it."""

    def __init__(self, keys: str) -> None:
        super().__init__()
        self.setObjectName("keycap")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText) or keys)
        self.setFont(theme.font(11))
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(18)
        self.setMinimumWidth(18)


def key_hints(keys: Sequence[tuple[str, str]], margins: Margins = (16, 8)) -> QHBoxLayout:
    """What each key does, for the foot of a page."""
    hints = (part for key, verb in keys for part in (KeyCap(key), label(verb, "caption"), 10))
    return row(*hints, STRETCH, spacing=6, margins=margins)
