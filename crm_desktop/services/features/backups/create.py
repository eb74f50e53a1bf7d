"""Makes backups, on request and daily, from a snapshot, so that nothing is blocked."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.db.backup import dump, last_change
from crm_desktop.db.backup_file import reading_dump
from crm_desktop.domain.text import counted
from crm_desktop.services.core.backup_folder import BackupReason, SavedBackup
from crm_desktop.services.core.store import Store, announce
from crm_desktop.services.core.table_reads import note_read
from crm_desktop.system.progress import ProgressCallback, ignore_progress

_TOPIC = "backups"  # announced like a table, when the automatic backups have changed


@dataclass(frozen=True)
class BackupsOverview:
    folder: Path
    is_chosen: bool
    is_unreachable: bool
    trouble: str
    backups: tuple[SavedBackup, ...]


def back_up(store: Store, report: ProgressCallback = ignore_progress, *, path: Path) -> str:
    """Returns what to tell the founder."""
    with store.snapshot() as connection:
        tables = dump(connection, path, store.device_id, report).tables
    people, mail = tables["contacts"].rows, tables["messages"].rows
    return f"Backed up {counted(people, 'contact')} and {counted(mail, 'message')} to {path.name}"


def is_daily_due(store: Store) -> bool:
    backup_folder = store.backup_folder
    return not _has_current_backup(
        store,
        backup_folder.home
        if backup_folder.is_unreachable
        else backup_folder.chosen or backup_folder.home,
    )


def back_up_daily(store: Store, report: ProgressCallback = ignore_progress) -> str:
    try:
        path = store.backup_folder.add(
            BackupReason.DAILY,
            lambda path: back_up(store, report, path=path),
            partial(_has_current_backup, store),
        )
        store.backup_folder.rotate()
    finally:
        _announce(store)
    return f"Backed up to {path.name}" if path else "No backup was due"


def choose_backup_folder(store: Store, folder: Path | None) -> None:
    """None goes back to the data folder."""
    store.backup_folder.choose(folder)
    _announce(store)


def backups_overview(store: Store) -> BackupsOverview:
    note_read(_TOPIC)
    backup_folder = store.backup_folder
    folder, backups = backup_folder.chosen, tuple(backup_folder.backups())
    return BackupsOverview(
        folder or backup_folder.home,
        bool(folder),
        backup_folder.is_unreachable,
        backup_folder.trouble,
        backups,
    )


def _has_current_backup(store: Store, folder: Path) -> bool:
    """Whether the folder has a daily backup from today, or from after the last change."""
    with store.transaction() as connection:
        change_id = last_change(connection)
    daily = (each for each in store.backup_folder.backups() if each.occasion is BackupReason.DAILY)
    now = datetime.now(UTC)  # One from the future was made by a clock that was wrong.
    newest = next((b for b in daily if b.path.parent == folder and b.made_at <= now), None)
    if not newest:
        return change_id is None
    try:
        with reading_dump(newest.path) as backup:
            is_todays = newest.made_at.astimezone().date() == now.astimezone().date()
            return is_todays or backup.manifest.last_change == change_id
    except CrmError:
        return False


def _announce(store: Store) -> None:
    with store.transaction() as connection:
        announce(connection, _TOPIC)
