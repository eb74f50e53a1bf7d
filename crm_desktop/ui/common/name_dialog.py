"""The dialog that asks for a name to save something under."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QLineEdit, QWidget

from crm_desktop.services.core.store import Store
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog

T = TypeVar("T")


def ask_name(
    session: Session,
    parent: QWidget,
    title: str,
    present: str,
    hint: str,
    use_case: Callable[[Store, str], T],
    on_done: Callable[[T], object],
) -> None:
    """The dialog stays open, and says why, if the use case refuses the name."""
    line = QLineEdit(present, placeholderText=hint)
    line.setAccessibleName("Name")
    line.selectAll()
    dialog = Dialog(parent, title, line, width=380)

    def done(result: T) -> None:
        dialog.accept()
        on_done(result)

    def save() -> None:
        name = line.text()
        session.write(lambda store: use_case(store, name), done, dialog.show_error, dialog)

    dialog.add_cancel()
    dialog.add_button("Save", "primary", save)
    dialog.open()
