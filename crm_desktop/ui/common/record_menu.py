"""The context menu of the open record, or of the selected rows."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crm_desktop.services.crm.records.edits import set_archived
from crm_desktop.ui.core.feature import RecordAction, RecordSelection, shell_of
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Menu


def record_actions(
    session: Session, parent: QWidget, target: RecordSelection
) -> list[RecordAction]:
    toggle = partial(set_archived, kind=target.kind, ids=target.ids, archived=not target.archived)
    title, icon = ("Restore", "archive-restore") if target.archived else ("Archive", "archive")
    added = (
        a for f in shell_of(session).features for a in f.record_actions(session, parent, target)
    )
    archive = RecordAction(title, icon, lambda: session.act(toggle))
    return [archive, *sorted(added, key=lambda action: action.is_final)]


def record_menu(session: Session, parent: QWidget, target: RecordSelection) -> Menu:
    """Builds the menu, which deletes itself when it closes."""
    menu = Menu(parent)
    for action in record_actions(session, parent, target):
        menu.add(action.title, action.run, action.icon)
    menu.aboutToHide.connect(menu.deleteLater)
    return menu
