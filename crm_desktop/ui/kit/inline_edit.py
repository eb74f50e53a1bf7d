"""Inline editors: values that look like text and are edited in place."""

from math import ceil
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QStyle, QStyleOptionFrame, QTextEdit, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit.inputs import ErrorLine
from crm_desktop.ui.kit.layouts import column
from crm_desktop.ui.kit.painting import ELIDE
from crm_desktop.ui.kit.text import Role, role_font

_CHROME = 10  # the padding and border that the stylesheet gives it

_HISTORY_KEYS = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo


class GrowingText(QTextEdit):
    """A text box that grows, with the interface of a QLineEdit. Shift+Enter starts a new line."""

    textEdited = Signal(str)
    returnPressed = Signal()

    def __init__(self, most_lines: int = 12) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self._most_lines = most_lines
        self._is_setting = False
        self.document().setDocumentMargin(0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)
        self.textChanged.connect(self._report_edit)

    def text(self) -> str:
        return self.toPlainText()

    def setText(self, text: str) -> None:
        self._is_setting = True
        self.setPlainText(text)
        self._is_setting = False

    def setCursorPosition(self, position: int) -> None:
        cursor = self.textCursor()
        cursor.setPosition(position)
        self.setTextCursor(cursor)

    def sizeHint(self) -> QSize:
        line = self.fontMetrics().lineSpacing()
        text = min(max(ceil(self.document().size().height()), line), self._most_lines * line)
        return QSize(160, text + _CHROME + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.returnPressed.emit()
            event.ignore()  # As a QLineEdit does, so that a dialog's default button answers.

    def _report_edit(self) -> None:
        if not self._is_setting:
            self.textEdited.emit(self.text())


E = TypeVar("E", QLineEdit, GrowingText)


class InlineEditor(QWidget, Generic[E]):
    """Emits `committed` on Enter or on losing the focus, if the text changed.

    Saving may take a while: answer later with `set_value` or `show_error`.
    """

    committed = Signal(str)
    refusal_cleared = Signal()  # typing that stood refused was changed, dropped or entered again

    def __init__(
        self, editor: E, value: str, placeholder: str, accessible_name: str, role: Role
    ) -> None:
        super().__init__()
        self._stored = ""  # the last word from the owner
        self._expected = ""  # the same, or a commit that has not been refused
        self._submitted: str | None = None
        self.editor: E = editor
        self.editor.setProperty("kind", "inline")
        self.editor.setFont(role_font(role))
        self.editor.setPlaceholderText(placeholder)
        self.editor.setAccessibleName(accessible_name or placeholder)
        self.error = ErrorLine()
        self.error.setFont(theme.font(12))
        self.error.setContentsMargins(9, 0, 0, 4)
        self.setLayout(column(self.editor, self.error, spacing=4))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setFocusProxy(self.editor)
        self.editor.textEdited.connect(self._clear_refusal)
        self.set_value(value)
        self.editor.installEventFilter(self)

    def text(self) -> str:
        return self.editor.text()

    def is_dirty(self) -> bool:
        """Whether it holds typing that is uncommitted, or was refused."""
        return self.text() != self._expected

    def set_value(self, value: str | None) -> None:
        """Show the stored value, unless that would overwrite typing."""
        keep_typing = self.is_dirty()
        self._stored = self._expected = value or ""
        if not keep_typing or not self.is_dirty():
            self.revert()

    def commit(self) -> None:
        """Emits `committed` for pending text, unless that text is still marked as refused."""
        if self.is_dirty() and self.error.isHidden():
            self._expected = self._submitted = self.text()
            self.committed.emit(self._submitted)

    def revert(self) -> None:
        """Drop the typing and any error."""
        self.error.say("", self.editor)
        self._show(self._expected)

    def show_error(self, text: str) -> None:
        """Refuse the last commit: say why under the field, and keep what was typed."""
        if self._submitted is not None and not self.is_dirty():
            self._show(self._submitted)
        self._submitted = None
        self._expected = self._stored
        self.error.say(text, self.editor)

    def restore(self, typing: str, reason: str) -> None:
        """Bring back typing that was refused earlier."""
        self._show(typing)
        self.error.say(reason, self.editor)

    def enter(self, text: str) -> None:
        """As if it had been typed, and Enter pressed."""
        self._clear_refusal()
        self._show(text)
        self.commit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.ShortcutOverride:
                return self._claim_shortcut(event)
            return event.type() == QEvent.Type.KeyPress and self._press(event)
        if isinstance(event, QFocusEvent) and event.lostFocus():
            self._leave(event.reason())
        return False

    def _leave(self, reason: Qt.FocusReason) -> None:
        # The field's own context menu takes the focus too, in the middle of an edit.
        if reason == Qt.FocusReason.PopupFocusReason:
            return
        if reason != Qt.FocusReason.ActiveWindowFocusReason:
            self.editor.setCursorPosition(0)
        self.commit()

    def _claim_shortcut(self, event: QKeyEvent) -> bool:
        """Esc, Undo and Redo belong to the field while it holds typing, and else to the window."""
        if event.key() != Qt.Key.Key_Escape and not any(map(event.matches, _HISTORY_KEYS)):
            return False
        event.setAccepted(self._can_revert())
        return True

    def _press(self, event: QKeyEvent) -> bool:
        is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not is_shifted:
            self._clear_refusal()
            self.commit()
            return True
        if event.key() == Qt.Key.Key_Escape and self._can_revert():
            self._clear_refusal()
            self.revert()
            return True
        return False

    def _can_revert(self) -> bool:
        return self.is_dirty() or not self.error.isHidden()

    def _show(self, text: str) -> None:
        if text != self.text():
            self.editor.setText(text)
            if not self.editor.hasFocus():
                self.editor.setCursorPosition(0)

    def _clear_refusal(self) -> None:
        if not self.error.isHidden():
            self.error.say("", self.editor)
            self.refusal_cleared.emit()


class InlineEdit(InlineEditor[QLineEdit]):
    """An inline editor of one line."""

    def __init__(
        self, value: str = "", placeholder: str = "", accessible_name: str = "", role: Role = "body"
    ) -> None:
        super().__init__(_ElidingLineEdit(), value, placeholder, accessible_name, role)


class InlineText(InlineEditor[GrowingText]):
    """An inline editor that wraps and grows."""

    def __init__(self, value: str = "", placeholder: str = "", accessible_name: str = "") -> None:
        super().__init__(GrowingText(), value, placeholder, accessible_name, "body")


class _ElidingLineEdit(QLineEdit):
    """Without the focus, a long value ends in an ellipsis and not in half a letter."""

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionFrame()
        self.initStyleOption(option)
        contents = self.style().subElementRect(QStyle.SubElement.SE_LineEditContents, option, self)
        area = contents.adjusted(2, 0, -2, 0)  # QLineEdit's own margin
        shown = self.fontMetrics().elidedText(self.text(), ELIDE, area.width())
        if self.hasFocus() or shown == self.text():
            super().paintEvent(event)
            return
        with QPainter(self) as painter:
            panel = QStyle.PrimitiveElement.PE_PanelLineEdit
            self.style().drawPrimitive(panel, option, painter, self)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, shown)
