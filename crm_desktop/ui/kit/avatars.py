"""Avatars (round for a person, square for a company) and themed icon widgets."""

from unicodedata import bidirectional, east_asian_width

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit.painting import fill_rounded, paint_centred, tone_for


def initials(name: str) -> str:
    """The first letters of the first and the last word."""
    firsts = (next(filter(str.isalnum, word), "") for word in name.split())
    letters = [first.upper()[0] for first in firsts if first]
    if any(map(_stands_alone, letters)):
        return letters[0]
    return "".join(letters[:1] + letters[1:][-1:]) or "?"


def _stands_alone(letter: str) -> bool:
    """Two Chinese characters would not fit, and two Arabic letters would join into a word."""
    return east_asian_width(letter) == "W" or bidirectional(letter) == "AL"


def paint_avatar(painter: QPainter, rect: QRect, name: str, square: bool = False) -> None:
    side = rect.height()
    tint = theme.colors().tints[tone_for(name) if name else "neutral"]
    letters = initials(name)[: 1 if square or side < 20 else 2]
    fill_rounded(painter, rect, tint.fill, side / 4 if square else side / 2)
    size = round(side * (0.42 if len(letters) > 1 else 0.54))
    paint_centred(painter, rect, letters, tint.ink, size, bold=True)


class Avatar(QWidget):
    def __init__(self, name: str = "", size: int = 24, square: bool = False) -> None:
        super().__init__()
        self._square = square
        self.setFixedSize(size, size)
        self.set_name(name)

    def set_name(self, name: str) -> None:
        self._name = name
        self.setAccessibleName(name)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_avatar(painter, self.rect(), self._name, self._square)


class IconWidget(QWidget):
    """An icon on its own. Unlike a label's pixmap, it follows the theme and the screen."""

    def __init__(self, icon: str, role: str = "secondary", size: int = theme.ICON_SIZE) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(icon, role)

    def set_icon(self, icon: str, role: str = "secondary") -> None:
        self._icon = theme.icon(icon, role)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())
