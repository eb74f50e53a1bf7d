"""Chips: short coloured labels for tags and statuses."""

from math import ceil

from PySide6.QtCore import QMargins, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit.painting import (
    fill_rounded,
    paint_centred,
    paint_line,
    shape_whole_text,
    tone_for,
)
from crm_desktop.ui.kit.text import set_tooltip
from crm_desktop.ui.theme import Tone

_HEIGHT = 20
_PADDING = 6
_FONT_SIZE = 12

_Key = Qt.Key
_CROSS = 12
_AROUND_TAG = QMargins(0, 4, 4, 4)  # so that it lines up with an InlineEdit


def chip_size(text: str) -> QSize:
    return QSize(ceil(shape_whole_text(text, _FONT_SIZE).advance) + 2 * _PADDING, _HEIGHT)


def paint_chip(painter: QPainter, rect: QRect, text: str, tone: Tone = "neutral") -> QRect:
    """Paint at the left of `rect`, centred in its height, and return the area taken."""
    tint = theme.colors().tints[tone]
    width = min(chip_size(text).width(), rect.width())
    chip = QRect(rect.x(), rect.y() + (rect.height() - _HEIGHT) // 2, width, _HEIGHT)
    fill_rounded(painter, chip, tint.fill, 4)
    paint_centred(painter, chip.adjusted(_PADDING, 0, -_PADDING, 0), text, tint.ink, _FONT_SIZE)
    return chip


class Chip(QWidget):
    def __init__(self, text: str = "", tone: Tone = "neutral") -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.set_text(text, tone)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str, tone: Tone = "neutral") -> None:
        self._text = text
        self._tone = tone
        self.setAccessibleName(text)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return chip_size(self._text)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_chip(painter, self.rect(), self._text, self._tone)


class _Pressable(QAbstractButton):
    _KEYS: tuple[Qt.Key, ...]  # those that press it, besides Space

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in self._KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


class ChipButton(_Pressable):
    """A choice that reads as a chip, and lines up with an InlineEdit."""

    _KEYS = _Key.Key_Return, _Key.Key_Enter, _Key.Key_Down

    def __init__(self, accessible_name: str, placeholder: str = "Empty") -> None:
        super().__init__()
        self._placeholder = placeholder
        self.setAccessibleName(accessible_name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.set_choice("")

    def set_choice(self, text: str, tone: Tone = "neutral") -> None:
        self.choice, self._tone = text, tone
        self.setAccessibleDescription(text)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(120, 28)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            if self.hasFocus():
                fill_rounded(painter, self.rect(), colors.link, 6)
                fill_rounded(painter, self.rect().adjusted(1, 1, -1, -1), colors.canvas, 5)
            elif self.underMouse():
                fill_rounded(painter, self.rect(), colors.pressed, 6)
            room = self.rect().adjusted(9, 0, -9, 0)
            if self.choice:
                paint_chip(painter, room, self.choice, self._tone)
            else:
                paint_line(painter, room, self._placeholder, colors.disabled)


class TagChip(_Pressable):
    """A tag with a cross. A click on the cross removes it, and so does Delete."""

    _KEYS = _Key.Key_Delete, _Key.Key_Backspace

    def set_tag(self, tag: str, tone: Tone | None = None) -> None:
        self.tag, self._tone = tag, tone or tone_for(tag)
        self.setAccessibleName(f"Remove the tag {tag}")
        set_tooltip(self, tag)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return (chip_size(self.tag) + QSize(_CROSS, 0)).grownBy(_AROUND_TAG)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, tone = theme.colors(), self._tone
        box = self.rect().marginsRemoved(_AROUND_TAG)
        with QPainter(self) as painter:
            fill_rounded(painter, box, colors.tints[tone].fill, 4)
            paint_chip(painter, box.adjusted(0, 0, -_CROSS, 0), self.tag, tone)
            cross = QRect(box.width() - _CROSS - 4, (self.height() - _CROSS) // 2, _CROSS, _CROSS)
            theme.icon("x").paint(painter, cross)
            if self.hasFocus():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(colors.link)
                painter.drawRoundedRect(box.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position) and position.x() >= self.width() - _CROSS - 8
