"""How the app looks: tokens, fonts, icons and the style of every stock widget."""

from PySide6.QtWidgets import QApplication

from crm_desktop.ui.theme.icons import app_icon, icon
from crm_desktop.ui.theme.mode import (
    Mode,
    colors,
    follow_scheme,
    font,
    load_fonts,
    ring_keyboard_focus,
    set_mode,
    set_state,
)
from crm_desktop.ui.theme.tokens import (
    DRAWER_WIDTH,
    ICON_SIZE,
    ROW_HEIGHT,
    SIDEBAR_WIDTH,
    Colors,
    Tone,
)

__all__ = [
    "DRAWER_WIDTH",
    "ICON_SIZE",
    "ROW_HEIGHT",
    "SIDEBAR_WIDTH",
    "Colors",
    "Mode",
    "Tone",
    "app_icon",
    "colors",
    "font",
    "icon",
    "install",
    "set_mode",
    "set_state",
]


def install(app: QApplication) -> None:
    """Theme the application, following the system's light or dark. A second call does nothing."""
    if app.property("themed"):
        return
    app.setProperty("themed", True)
    load_fonts()
    app.setStyle("Fusion")
    app.setFont(font())
    app.setWindowIcon(app_icon())
    app.focusChanged.connect(ring_keyboard_focus)
    app.styleHints().colorSchemeChanged.connect(follow_scheme)
    set_mode("system")
