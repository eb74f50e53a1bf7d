"""Painting helpers, with a cache of shaped text."""

from functools import cache, lru_cache
from typing import NamedTuple
from zlib import crc32

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QStaticText, QTransform

from crm_desktop.ui import theme
from crm_desktop.ui.theme import Tone

_PLAIN_TEXT = Qt.TextFormat.PlainText
_LONGEST_LINE = 400
_LINES_KEPT = 1500  # a few screens' worth

_font = cache(theme.font)

Index = QModelIndex | QPersistentModelIndex  # as Qt hands it to a model or a delegate
CENTER = Qt.AlignmentFlag.AlignCenter
ELIDE = Qt.TextElideMode.ElideRight

_ANTIALIASING = QPainter.RenderHint.Antialiasing
_NO_PEN = Qt.PenStyle.NoPen
# Red and grey are left out: they would say "wrong" and "inactive".
_NAME_TONES: tuple[Tone, ...] = ("blue", "green", "amber", "violet", "teal", "pink", "orange")


class ShapedText(NamedTuple):
    glyphs: QStaticText
    font: QFont
    advance: float
    height: float

    @property
    def width(self) -> int:
        return round(self.advance)

    def paint(self, painter: QPainter, left: float, top: float, color: QColor) -> None:
        painter.setPen(color)
        painter.setFont(self.font)
        painter.drawStaticText(QPointF(left, top), self.glyphs)


def shape_text(text: str, room: int, size: int, bold: bool = False) -> ShapedText:
    """Shapes one line of text, elided to fit the room."""
    whole = shape_whole_text(text, size, bold)
    return whole if whole.advance <= room else _elided(text[:_LONGEST_LINE], room, size, bold)


def shape_whole_text(text: str, size: int, bold: bool = False) -> ShapedText:
    return _shaped(text[:_LONGEST_LINE], size, bold)


@lru_cache(_LINES_KEPT)
def _shaped(text: str, size: int, bold: bool) -> ShapedText:
    glyphs, font = QStaticText(_on_one_line(text)), _font(size, bold)
    glyphs.setTextFormat(_PLAIN_TEXT)
    glyphs.prepare(QTransform(), font)
    extent = glyphs.size()
    return ShapedText(glyphs, font, extent.width(), extent.height())


@lru_cache(_LINES_KEPT)
def _elided(text: str, room: int, size: int, bold: bool) -> ShapedText:
    metrics = QFontMetricsF(_font(size, bold))
    return _shaped(metrics.elidedText(_on_one_line(text), ELIDE, room), size, bold)


def _on_one_line(text: str) -> str:
    return " ".join(text.splitlines()).replace("\t", " ")


def tone_for(name: str) -> Tone:
    """A tone that is the same for this name on every run and every machine."""
    return _NAME_TONES[crc32(name.casefold().encode(errors="replace")) % len(_NAME_TONES)]


def paint_centred(
    painter: QPainter, rect: QRect, text: str, color: QColor, size: int, *, bold: bool = False
) -> None:
    line = shape_text(text, rect.width(), size, bold)
    left, top = (rect.width() - line.advance) / 2, (rect.height() - line.height) / 2
    line.paint(painter, rect.x() + left, rect.y() + top, color)


def fill_rounded(painter: QPainter, rect: QRect, color: QColor, radius: float) -> None:
    painter.save()
    painter.setRenderHint(_ANTIALIASING)
    painter.setPen(_NO_PEN)
    painter.setBrush(color)
    painter.drawRoundedRect(rect, radius, radius)
    painter.restore()


def paint_line(
    painter: QPainter, rect: QRect, text: str, color: QColor, size: int = 13, *, bold: bool = False
) -> int:
    """One line, elided to fit and centred in its height. Returns the width that it took."""
    if not text:
        return 0
    line = shape_text(text, rect.width(), size, bold)
    line.paint(painter, rect.x(), rect.y() + (rect.height() - line.height) / 2, color)
    return line.width


def paint_at_right(
    painter: QPainter, rect: QRect, text: str, color: QColor, size: int = 12
) -> QRect:
    """Paints right-aligned text, and returns the room left beside it."""
    width = shape_text(text, rect.width(), size).width + 1
    paint_line(painter, rect.translated(rect.width() - width, 0), text, color, size)
    return rect.adjusted(0, 0, -width - 8, 0)
