"""Settings: where the automatic backups go, and the list of them."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from crm_desktop.services.core.backup_folder import SUFFIX, BackupReason, SavedBackup
from crm_desktop.services.features.backups.create import (
    BackupsOverview,
    back_up,
    back_up_daily,
    backups_overview,
    choose_backup_folder,
)
from crm_desktop.services.features.backups.restore import date_of_backup, restore
from crm_desktop.ui.common.export_dialog import dated_name
from crm_desktop.ui.common.file_dialogs import choose_file, choose_folder, choose_where_to_save
from crm_desktop.ui.common.progress_dialog import ProgressDialog
from crm_desktop.ui.common.settings_widgets import setting
from crm_desktop.ui.core.commands import Command
from crm_desktop.ui.core.feature import Feature, SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
    LineItem,
    button,
    clear,
    column,
    confirm,
    divider,
    full_datetime,
    label,
    row,
)
from crm_desktop.ui.kit.dialog import show_message_box
from crm_desktop.ui.kit.text import show_text

_LOOK_MS = 5000  # No notification tells of a drive that comes or goes.
_OCCASIONS = {
    BackupReason.DAILY: "Daily",
    BackupReason.UPGRADE: "Before an upgrade",
    BackupReason.RESTORE: "Before a restore",
}
_WHAT = "A backup is the whole CRM in one file, without passwords or keys."
_WHEN = (
    "One is made each day that something changed, and before an upgrade or a restore. "
    "Choose another drive or a synced folder, so that they outlive this computer."
)
_AWAY = (
    "This folder cannot be reached. Is its drive plugged in? "
    "Until it is back, backups are kept in the data folder."
)


def ask_to_back_up(session: Session, parent: QWidget) -> None:
    def start(path: Path) -> None:
        ProgressDialog(session, parent, "Backup", partial(back_up, path=path)).open()

    choose_where_to_save(parent, "Back up", dated_name("CRM", SUFFIX), start)


def ask_to_restore(session: Session, parent: QWidget) -> None:
    choose_file(parent, "Restore a backup", partial(offer_restore, session, parent))


def offer_restore(session: Session, parent: QWidget, path: Path) -> None:
    def start() -> None:
        ProgressDialog(session, parent, "Restore", partial(restore, path=path)).open()

    def ask(made_at: datetime) -> None:
        text = (
            f"The whole CRM goes back to how it was on {full_datetime(made_at)}. "
            "What it holds now is backed up first, and anyone you have purged stays purged. "
            "If it syncs, you are asked before other computers go back too."
        )
        confirm(parent, "Restore this backup?", text, "Restore", start, danger=True)

    refuse = partial(show_message_box, parent, "That cannot be restored")
    session.read(parent, lambda _: date_of_backup(path), ask, refuse)


class BackupsSection(SettingsSection):
    key, title, icon = "backups", "Backups", "history"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._folder, self._warning = ElidedLabel(), label(role="danger", wrap=True)
        self._open = button("Show folder", on_click=self._show_folder)
        self._reset = button("Use the data folder", on_click=partial(self._choose, None))
        self._list = column(spacing=0)
        self._lay_out()
        overview = LiveQuery(session, self, self._show, backups_overview)
        looking = QTimer(self, interval=_LOOK_MS)
        looking.timeout.connect(overview.refresh)
        looking.start()

    def _lay_out(self) -> None:
        session = self.session
        save = button("Back up now…", "download", on_click=partial(ask_to_back_up, session, self))
        load = button(
            "Restore from a file…", "upload", on_click=partial(ask_to_restore, session, self)
        )
        change = partial(choose_folder, self, "Keep backups in", self._choose)
        tools = self._reset, self._open, button("Choose a folder…", on_click=change)
        folder = column(row((self._folder, 1), *tools), self._warning, spacing=4)
        self.setLayout(
            column(
                column(label(_WHAT, "secondary", wrap=True), row(save, load, STRETCH), spacing=10),
                divider(),
                setting("Automatic backups", _WHEN, folder),
                self._list,
                spacing=20,
            )
        )
        self._warning.hide()
        self._reset.hide()

    def _show(self, overview: BackupsOverview) -> None:
        self._folder.setText(str(overview.folder))
        self._open.setEnabled(
            not overview.is_unreachable and (overview.is_chosen or bool(overview.backups))
        )
        self._reset.setVisible(overview.is_chosen)
        show_text(self._warning, _AWAY if overview.is_unreachable else overview.trouble)
        clear(self._list)
        for backup in overview.backups:
            self._list.addWidget(self._line(backup, overview.folder))
        if not overview.backups and not overview.is_unreachable:
            self._list.addWidget(
                label("None yet. The first follows your first change.", "secondary")
            )

    def _line(self, backup: SavedBackup, folder: Path) -> QWidget:
        size = QLocale().formattedDataSize(backup.size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        where = "" if backup.path.parent == folder else " · in the data folder"
        restore = partial(offer_restore, self.session, self, backup.path)
        detail = f"{_OCCASIONS[backup.occasion]} · {size}{where}"
        return LineItem("history", full_datetime(backup.made_at), detail, "Restore…", restore)

    def _choose(self, folder: Path | None) -> None:
        def fill(_: object) -> None:
            ProgressDialog(self.session, self, "Backup", back_up_daily).open()

        choose = partial(choose_backup_folder, folder=folder)
        self.session.write(choose, fill if folder else None, owner=self)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._folder.text()))


def _commands(session: Session, parent: QWidget) -> Iterator[Command]:
    back_up, restore = (partial(ask, session, parent) for ask in (ask_to_back_up, ask_to_restore))
    yield Command("backup", "File", "Back up…", back_up, icon="history")
    yield Command("restore", "File", "Restore a backup…", restore, icon="history")


def _watch(session: Session, parent: QWidget) -> None:
    """Shows a backup failure once, in a toast. Settings shows it for as long as it lasts."""

    def say(trouble: str) -> None:
        if trouble:
            session.toast_wanted.emit(f"{trouble} See Settings, Backups.")

    LiveQuery(session, parent, say, lambda store: _trouble(backups_overview(store)))


def _trouble(overview: BackupsOverview) -> str:
    if overview.is_unreachable:
        return "Your backup folder cannot be reached."
    return overview.trouble and "The last automatic backup ran into trouble."


FEATURE = Feature(settings=(BackupsSection,), commands=_commands, start=_watch)
