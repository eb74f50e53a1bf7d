"""From a click to a backup, or to a restore."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crm_desktop.services.backups.making import back_up
from crm_desktop.services.backups.restoring import date_of_backup, restore
from crm_desktop.services.backups.rotation import SUFFIX
from crm_desktop.ui.exporting.dialog import dated_name
from crm_desktop.ui.exporting.progress import WorkDialog
from crm_desktop.ui.file_dialogs import choose_file, choose_where_to_save
from crm_desktop.ui.kit import confirm, full_datetime
from crm_desktop.ui.kit.dialog import tell
from crm_desktop.ui.session import Session


def ask_to_back_up(session: Session, parent: QWidget) -> None:
    def start(path: Path) -> None:
        WorkDialog(session, parent, "Backup", partial(back_up, path=path)).open()

    choose_where_to_save(parent, "Back up", dated_name("CRM", SUFFIX), start)


def ask_to_restore(session: Session, parent: QWidget) -> None:
    choose_file(parent, "Restore a backup", partial(offer_restore, session, parent))


def offer_restore(session: Session, parent: QWidget, path: Path) -> None:
    def start() -> None:
        WorkDialog(session, parent, "Restore", partial(restore, path=path)).open()

    def ask(made_at: datetime) -> None:
        text = (
            f"The whole CRM goes back to how it was on {full_datetime(made_at)}. "
            "What it holds now is backed up first, and anyone you have purged stays purged. "
            "If it syncs, you are asked before other computers go back too."
        )
        confirm(parent, "Restore this backup?", text, "Restore", start, danger=True)

    refuse = partial(tell, parent, "That cannot be restored")
    session.read(parent, lambda _: date_of_backup(path), ask, refuse)
