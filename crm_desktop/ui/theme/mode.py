"""Light and dark mode: the current colours, palette, stylesheet and fonts."""

from functools import cache
from pathlib import Path
from string import Template
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QTabBar, QWidget

from crm_desktop.system.paths import bundled
from crm_desktop.ui.theme.tokens import DARK, LIGHT, Colors

Role = QPalette.ColorRole

Mode = Literal["system", "light", "dark"]

_SCHEMES = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}
_mode: Mode = "system"
_colors = LIGHT


def palette(colors: Colors) -> QPalette:
    result = QPalette(colors.canvas, colors.canvas)
    for color, roles in (
        (colors.canvas, [Role.Window, Role.Base, Role.Button]),
        (colors.panel, [Role.AlternateBase]),
        (colors.text, [Role.WindowText, Role.Text, Role.ButtonText]),
        (colors.disabled, [Role.PlaceholderText]),
        (colors.accent, [Role.Accent, Role.Highlight]),
        (colors.on_accent, [Role.HighlightedText, Role.ToolTipText, Role.BrightText]),
        (colors.link, [Role.Link, Role.LinkVisited]),
        (colors.toast, [Role.ToolTipBase]),
        (colors.divider, [Role.Light, Role.Midlight]),
        (colors.strong_border, [Role.Mid, Role.Dark, Role.Shadow]),
    ):
        for role in roles:
            result.setColor(role, color)
    for role in (Role.WindowText, Role.Text, Role.ButtonText):
        result.setColor(QPalette.ColorGroup.Disabled, role, colors.disabled)
    return result


def stylesheet(colors: Colors) -> str:
    template = Template(Path(__file__).with_name("widgets.qss").read_text(encoding="utf-8"))
    roles = {
        role: color.name() for role, color in vars(colors).items() if isinstance(color, QColor)
    }
    # A stylesheet cannot tint an image, so these glyphs are in a grey that suits both themes.
    return template.substitute(roles, controls=(bundled("resources") / "controls").as_posix())


def colors() -> Colors:
    """The current colours. Ask at paint time, and never change what you get."""
    return _colors


def set_mode(mode: Mode) -> None:
    global _mode
    _mode = mode
    # The platform then draws title bars and native dialogs to match.
    QApplication.styleHints().setColorScheme(_SCHEMES[mode])
    follow_scheme(QApplication.styleHints().colorScheme())


def follow_scheme(system_scheme: Qt.ColorScheme) -> None:
    global _colors
    scheme = system_scheme if _mode == "system" else _SCHEMES[_mode]
    wanted = DARK if scheme == Qt.ColorScheme.Dark else LIGHT
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if wanted is _colors and app.styleSheet():
        return
    _colors = wanted
    app.setPalette(palette(wanted))
    app.setStyleSheet(stylesheet(wanted))


def load_fonts() -> None:
    for path in sorted((bundled("resources") / "fonts").glob("*.otf")):
        QFontDatabase.addApplicationFont(str(path))


def font(size: int = 13, bold: bool = False) -> QFont:
    """Inter at a size in logical pixels."""
    return QFont(_font(size, bold))


@cache
def _font(size: int, bold: bool) -> QFont:
    result = QFont("Inter")
    result.setPixelSize(size)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Full hinting snaps letters to whole pixels, which ruins Inter's spacing at these sizes.
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return result


def set_state(widget: QWidget, name: str, value: str | bool) -> None:
    """Set a property such as `invalid` or `kind`, and restyle the widget for it."""
    if (widget.property(name) or False) == value:
        return
    widget.setProperty(name, value)
    widget.style().unpolish(widget)
    widget.style().polish(widget)
    QWidget.update(widget)


def ring_keyboard_focus(_left: QWidget | None, entered: QWidget | None) -> None:
    """Like CSS's `:focus-visible`: a button that was clicked has the focus but shows no ring."""
    if isinstance(entered, QAbstractButton | QTabBar):
        window = entered.window()
        has_tabbed = window.testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        answers_enter = isinstance(window, QDialog)
        set_state(
            entered, "ring", (has_tabbed or answers_enter) and not QApplication.mouseButtons()
        )
