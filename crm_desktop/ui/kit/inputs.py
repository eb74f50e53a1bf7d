"""Form fields, error lines and the search field."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit.layouts import column, row
from crm_desktop.ui.kit.text import label


class ErrorLine(QLabel):
    """An error label, hidden while empty."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", "danger")
        self.hide()

    def say(self, reason: str, editor: QWidget | None = None) -> None:
        """Shows the reason and marks the editor as invalid. An empty reason clears both."""
        self.setText(reason)
        self.setVisible(bool(reason))
        if editor:
            editor.setAccessibleDescription(reason)
            theme.set_state(editor, "invalid", bool(reason))


class FormField(QWidget):
    """An input with a caption above it and an error line below."""

    def __init__(self, caption: str, editor: QWidget, *, remedy: QWidget | None = None) -> None:
        super().__init__()
        self._editor = editor
        editor.setAccessibleName(caption)
        self.error = ErrorLine()
        self.error.setFont(theme.font(12))
        below = row((self.error, 1), remedy)
        self.setLayout(column(label(caption, "caption"), editor, below, spacing=4))

    def show_error(self, text: str) -> None:
        """Shows an error. An empty text hides it."""
        self.error.say(text, self._editor)


class SearchField(QLineEdit):
    """A line edit with a magnifier. Esc clears it, and is passed on once it is empty."""

    def __init__(self, placeholder: str = "Search") -> None:
        super().__init__()
        self.setPlaceholderText(placeholder)
        self.setAccessibleName(placeholder)
        self.addAction(theme.icon("search", "disabled"), QLineEdit.ActionPosition.LeadingPosition)
        self._clear = self.addAction(theme.icon("x"), QLineEdit.ActionPosition.TrailingPosition)
        self._clear.setText("Clear")
        self._clear.setVisible(False)
        self._clear.triggered.connect(self.clear)
        self.textChanged.connect(self._offer_clear)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape and self.text():
            if event.type() == QEvent.Type.KeyPress:
                self.clear()
            # Accepting the ShortcutOverride keeps a window's own Esc from taking the key.
            event.accept()
            return True
        return super().event(event)

    def _offer_clear(self, text: str) -> None:
        self._clear.setVisible(bool(text))
