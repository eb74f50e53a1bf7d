"""Inline edits that save themselves."""

from collections.abc import Callable

from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import InlineEdit


def save_on_commit(
    session: Session, edit: InlineEdit, use_case: Callable[..., object], *arguments: object
) -> None:
    """Calls `use_case(store, *arguments, text)`. A refusal is shown under the typing."""

    def save(text: str) -> None:
        session.write(lambda store: use_case(store, *arguments, text), None, edit.show_error, edit)

    edit.committed.connect(save)
