"""Choosing, saving, renaming and deleting views."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.views import (
    create_view,
    delete_view,
    rename_view,
    update_view,
)
from crm_desktop.ui.common.export_dialog import ExportDialog
from crm_desktop.ui.kit import Dialog, Menu
from crm_desktop.ui.screens.lists.state import ListState


def view_title(state: ListState) -> str:
    if state.archived:
        return "Archived"
    return state.view.name if state.view else f"All {state.kind.value}"


def view_menu(parent: QWidget, state: ListState) -> Menu:
    menu, current = Menu(parent), state.view
    is_all = not current and not state.archived
    menu.add(f"All {state.kind.value}", state.open_view, "check" if is_all else "table-2")
    for view in state.setup.views:
        icon = "check" if view == current else "bookmark"
        menu.add(view.name, partial(state.open_view, view), icon)
    icon = "check" if state.archived else "archive"
    menu.add("Archived", partial(state.open_view, archived=True), icon)
    menu.addSeparator()
    if current and current.layout != state.layout:
        menu.add("Save changes", partial(save_view, parent, state), "bookmark")
        menu.add("Discard changes", partial(state.open_view, current), "undo-2")
    if not state.archived:
        menu.add("Save as a new view…", partial(_save_new, parent, state), "plus")
    if current:
        menu.add("Rename this view…", partial(_rename, parent, state), "pencil")
        delete = partial(delete_view, view_id=current.id)
        menu.add("Delete this view", partial(state.session.act, delete), "trash-2")
    menu.add("Export this view…", partial(export_view, parent, state), "download")
    return menu


def export_view(parent: QWidget, state: ListState) -> None:
    subject = state.view.name if state.view else state.kind.value
    ExportDialog(state.session, parent, subject, state.kind, state.query(), state.columns).open()


def save_view(parent: QWidget, state: ListState) -> None:
    if state.view:
        state.session.act(partial(update_view, view_id=state.view.id, layout=state.layout))
    else:
        _save_new(parent, state)


def _save_new(parent: QWidget, state: ListState) -> None:
    kind, layout = state.kind, state.layout
    _ask_name(
        parent, state, "", lambda store, name: create_view(store, kind, name, layout), state.adopt
    )


def _rename(parent: QWidget, state: ListState) -> None:
    if view := state.view:
        done = state.session.did.emit
        _ask_name(
            parent, state, view.name, lambda store, name: rename_view(store, view.id, name), done
        )


def _ask_name(
    parent: QWidget,
    state: ListState,
    present: str,
    use_case: Callable[[Store, str], Any],
    on_done: Callable[[Any], object],
) -> None:
    line = QLineEdit(present, placeholderText="Such as Investors, or Gone quiet")
    line.setAccessibleName("Name")
    line.selectAll()
    dialog = Dialog(parent, "Rename this view" if present else "Save this view", line, width=380)

    def done(result: Any) -> None:
        dialog.accept()
        on_done(result)

    def save() -> None:
        name = line.text()
        state.session.write(lambda store: use_case(store, name), done, dialog.show_error, dialog)

    dialog.add_cancel()
    dialog.add_button("Save", "primary", save)
    dialog.open()
