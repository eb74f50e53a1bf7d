"""Makes backups, on request and daily, from a snapshot, so that nothing is blocked."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.db.backup import dump, last_change
from crm_desktop.db.backup_file import reading_dump
from crm_desktop.domain.text import counted
from crm_desktop.services.core.backup_folder import Backup, Occasion
from crm_desktop.services.core.store import Store, announce
from crm_desktop.services.core.table_reads import note_read
from crm_desktop.system.progress import Report, silent

_TOPIC = "backups"  # announced like a table, when the automatic backups have changed


@dataclass(frozen=True)
class Overview:
    folder: Path
    is_chosen: bool
    is_away: bool
    trouble: str
    backups: tuple[Backup, ...]


def back_up(store: Store, report: Report = silent, *, path: Path) -> str:
    """Returns what to tell the founder."""
    with store.snapshot() as connection:
        tables = dump(connection, path, store.device_id, report).tables
    people, mail = tables["contacts"].rows, tables["messages"].rows
    return f"Backed up {counted(people, 'contact')} and {counted(mail, 'message')} to {path.name}"


def is_daily_due(store: Store) -> bool:
    shelf = store.shelf
    return not _has_current_backup(
        store, shelf.home if shelf.is_away else shelf.chosen or shelf.home
    )


def back_up_daily(store: Store, report: Report = silent) -> str:
    try:
        path = store.shelf.add(
            Occasion.DAILY,
            lambda path: back_up(store, report, path=path),
            partial(_has_current_backup, store),
        )
        store.shelf.rotate()
    finally:
        _announce(store)
    return f"Backed up to {path.name}" if path else "No backup was due"


def choose_backup_folder(store: Store, folder: Path | None) -> None:
    """None goes back to the data folder."""
    store.shelf.choose(folder)
    _announce(store)


def backups_overview(store: Store) -> Overview:
    note_read(_TOPIC)
    shelf = store.shelf
    folder, backups = shelf.chosen, tuple(shelf.backups())
    return Overview(folder or shelf.home, bool(folder), shelf.is_away, shelf.trouble, backups)


def _has_current_backup(store: Store, folder: Path) -> bool:
    """Whether the folder has a daily backup from today, or from after the last change."""
    with store.transaction() as connection:
        change_id = last_change(connection)
    daily = (each for each in store.shelf.backups() if each.occasion is Occasion.DAILY)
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
