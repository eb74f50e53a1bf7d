"""Dialogs. Show them with `open()`: `exec()` would nest an event loop."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from crm_desktop.ui.kit.buttons import Handler, Kind, button
from crm_desktop.ui.kit.layouts import STRETCH, Item, column, row, tab_within
from crm_desktop.ui.kit.text import label, show_text


class Dialog(QDialog):
    """A title, a column (`body`), a line for errors, and buttons. Closing deletes it."""

    def __init__(self, parent: QWidget | None, title: str, *items: Item, width: int = 440) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body = column(*items, spacing=12)
        self.error = label(role="danger", wrap=True)
        self.error.hide()
        self._buttons: list[QPushButton] = []
        self._footer = row(STRETCH)
        self._heading = label(role="heading", wrap=True)
        self.set_title(title)
        layout = column(
            self._heading, (self.body, 1), self.error, 8, self._footer, spacing=12, margins=20
        )
        self.setLayout(layout)
        self.setMinimumWidth(width)

    def set_title(self, title: str) -> None:
        self._heading.setText(title)
        self.setWindowTitle(title)
        self.setAccessibleName(title)

    def add_button(
        self, text: str, kind: Kind = "default", on_click: Handler | None = None
    ) -> QPushButton:
        """Add a button at the right. Enter presses the primary one."""
        widget = button(text, kind=kind, on_click=on_click)
        self._buttons.append(widget)
        self._footer.addWidget(widget)
        # As auto-default, whichever button has the focus answers Enter.
        widget.setAutoDefault(True)
        widget.setDefault(kind == "primary")
        return widget

    def add_cancel(self, text: str = "Cancel") -> QPushButton:
        return self.add_button(text, on_click=self.reject)

    def show_error(self, text: str) -> None:
        """Shows an error above the buttons. An empty text hides it."""
        show_text(self.error, text)

    def fit(self) -> None:
        """Shrink to the content, after a part of it was hidden."""
        if layout := self.layout():
            layout.activate()
        self.resize(self.width(), self.sizeHint().height())

    def event(self, event: QEvent) -> bool:
        # Wrapped text that appears, such as an error, must not squeeze the fields.
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible():
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        return super().event(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return tab_within(self, forwards=forwards) or super().focusNextPrevChild(forwards)

    def setVisible(self, visible: bool) -> None:
        if visible and self.focusWidget() is None:
            self._focus_first_field()
        super().setVisible(visible)

    def sizeHint(self) -> QSize:
        # Qt would size wrapped text for a narrower dialog, and leave a gap under it.
        width = max(self.minimumWidth(), self.minimumSizeHint().width())
        return QSize(width, max(self.heightForWidth(width), self.minimumSizeHint().height()))

    def _focus_first_field(self) -> None:
        if field := next(filter(self._is_field, self.findChildren(QWidget)), None):
            field.setFocus()

    def _is_field(self, child: QWidget) -> bool:
        takes_tab = child.focusPolicy() & Qt.FocusPolicy.TabFocus
        is_usable = child.window() is self and child.isVisibleTo(self) and child.isEnabled()
        return bool(takes_tab) and is_usable and child not in self._buttons


def show_message_box(parent: QWidget, title: str, text: str) -> None:
    """Shows a message box, for what is too important for a toast."""
    dialog = Dialog(parent, title, label(text, "secondary", wrap=True))
    dialog.add_button("OK", "primary", dialog.accept)
    dialog.open()


def confirm(
    parent: QWidget,
    title: str,
    text: str,
    action_label: str,
    on_confirm: Handler,
    danger: bool = False,
) -> Dialog:
    """Ask before an action. If it is dangerous, Enter cancels."""
    dialog = Dialog(parent, title, label(text, "secondary", wrap=True), width=400)
    cancel = dialog.add_cancel()
    action = dialog.add_button(action_label, "danger" if danger else "primary", dialog.accept)
    dialog.accepted.connect(on_confirm)
    (cancel if danger else action).setFocus()
    dialog.open()
    return dialog
