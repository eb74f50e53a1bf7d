"""The folder of a CRM's automatic backups: naming, adding and rotating them.

The choice of folder is kept in a file, so that it survives a restore or a lost database.
"""

import os
import platform
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from uuid import UUID

from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection

from crm_desktop import CrmError
from crm_desktop.db.backup import dump
from crm_desktop.db.engine import conninfo_from_url
from crm_desktop.domain.ids import derived_hex
from crm_desktop.system.atomic_files import atomic_write, remove_stale_temp_files
from crm_desktop.system.paths import OWNER_ONLY, private_subfolder
from crm_desktop.system.progress import ProgressCallback

SUFFIX = ".crmbackup"

_DAYS, _WEEKS, _MONTHS = 7, 4, 3
_SAFETY_BACKUPS, _SAFETY_BACKUP_AGE = 3, timedelta(days=90)
_STAMP = "%Y-%m-%dT%H%M%S.%f%z"


class BackupReason(StrEnum):
    DAILY = "daily"
    UPGRADE = "before-upgrade"
    RESTORE = "before-restore"


_NAME = re.compile(rf"(.+Z)-({'|'.join(BackupReason)}){re.escape(SUFFIX)}")


@dataclass(frozen=True, order=True)
class SavedBackup:
    made_at: datetime
    occasion: BackupReason
    path: Path
    size: int


def file_name(occasion: BackupReason, now: datetime) -> str:
    stamp = f"{now.astimezone(UTC):{_STAMP}}".replace("+0000", "Z")
    return f"{stamp}-{occasion}{SUFFIX}"


def backup_at(path: Path) -> SavedBackup | None:
    """Parses a backup's file name. Other files give None, so they are never removed."""
    with suppress(ValueError, OSError):
        if found := _NAME.fullmatch(path.name):
            made_at = datetime.strptime(found[1], _STAMP).astimezone(UTC)
            return SavedBackup(made_at, BackupReason(found[2]), path, path.stat().st_size)
    return None


def expired_backups(newest_first: Sequence[SavedBackup], now: datetime) -> list[SavedBackup]:
    """The backups to delete. Future-dated ones rotate separately: either clock may be wrong."""
    ahead = [each for each in newest_first if each.made_at > now]
    past = [each for each in newest_first if each.made_at <= now]
    kept = _worth_keeping(ahead) | _worth_keeping(past)
    return [each for each in newest_first if each not in kept]


def _worth_keeping(newest_first: Sequence[SavedBackup]) -> set[SavedBackup]:
    """Periods without a backup do not count, so neither a holiday nor a wrong clock costs any."""
    daily = [each for each in newest_first if each.occasion is BackupReason.DAILY]
    kept = {
        *daily[:_DAYS],
        *_last_of_each(daily, lambda at: at.isocalendar()[:2])[:_WEEKS],
        *_last_of_each(daily, lambda at: (at.year, at.month))[:_MONTHS],
    }
    # Ages are measured from the seventh-newest daily backup, since the clock may be wrong.
    sure_of = daily[_DAYS - 1].made_at if len(daily) >= _DAYS else None
    for occasion in (BackupReason.UPGRADE, BackupReason.RESTORE):
        latest = [each for each in newest_first if each.occasion is occasion][:_SAFETY_BACKUPS]
        kept |= {b for b in latest if not sure_of or sure_of - b.made_at < _SAFETY_BACKUP_AGE}
    return kept


def _last_of_each(
    backups: Sequence[SavedBackup], period: Callable[[datetime], Hashable]
) -> list[SavedBackup]:
    last: dict[Hashable, SavedBackup] = {}
    for backup in backups:
        last.setdefault(period(backup.made_at), backup)
    return list(last.values())


class BackupFolder:
    def __init__(self, data_dir: Path, database_url: str | None) -> None:
        name = "backups"
        if database_url:
            server = conninfo_to_dict(conninfo_from_url(database_url))
            name += f"-{_tag(*map(server.get, ('host', 'port', 'dbname')))}"
        self.home = data_dir / name

    @property
    def chosen(self) -> Path | None:
        return Path(noted) if (noted := self._read_setting("folder")) else None

    @property
    def is_unreachable(self) -> bool:
        """Whether the chosen folder cannot be reached, as when its drive is unplugged."""
        return (chosen := self.chosen) is not None and not os.path.isdir(chosen)  # noqa: PTH112

    @property
    def trouble(self) -> str:
        """The error of the last backup, if any."""
        return self._read_setting("trouble")

    def choose(self, folder: Path | None) -> None:
        """Makes a subfolder for this CRM, so that no other CRM rotates its backups.

        An empty mount point lacks that subfolder, and so is never taken for the drive.
        """
        own = folder and folder.absolute() / f"CRM backups {_tag(platform.node(), self.home)}"
        try:
            if own:
                own.mkdir(OWNER_ONLY, exist_ok=True)
        except OSError as error:
            raise CrmError(f"Cannot keep backups in {folder}: {error.strerror}.") from error
        self._write_setting("folder", str(own or ""))
        self._write_setting("trouble", "")

    def backups(self) -> list[SavedBackup]:
        """The newest first."""
        found = (backup_at(path) for folder in self._folders() for path in _entries(folder))
        return sorted(filter(None, found), reverse=True)

    def add(
        self,
        occasion: BackupReason,
        write: Callable[[Path], object],
        suffices: Callable[[Path], bool] = lambda folder: False,
    ) -> Path | None:
        """Writes to the chosen folder, or else the data folder. Skipped if it `suffices`."""
        errors: list[str] = []
        try:
            for folder in self._folders():
                try:
                    return None if suffices(folder) else self._write(folder, occasion, write)
                except CrmError as error:
                    errors.append(str(error))
            raise CrmError(errors[-1])
        finally:
            with suppress(CrmError):  # On a full disk, not even this can be noted.
                self._write_setting("trouble", " ".join(errors))

    def back_up_before(
        self,
        occasion: BackupReason,
        connection: Connection,
        device_id: UUID,
        report: ProgressCallback,
    ) -> Path | None:
        """Backs up the data that this connection has locked, and is about to replace."""

        def write(path: Path) -> None:
            with connection.begin_nested():  # so that it can try again elsewhere
                dump(connection, path, device_id, report)

        try:
            return self.add(occasion, write)
        except CrmError as error:
            raise CrmError(f"A backup must come first, so nothing was changed. {error}") from error

    def rotate(self) -> None:
        for backup in expired_backups(self.backups(), datetime.now(UTC)):
            with suppress(OSError):
                backup.path.unlink()

    def _write(self, folder: Path, occasion: BackupReason, write: Callable[[Path], object]) -> Path:
        if folder == self.home:
            private_subfolder(folder.parent, folder.name)
        remove_stale_temp_files(folder)
        write(path := folder / file_name(occasion, datetime.now(UTC)))
        return path

    def _folders(self) -> list[Path]:
        chosen = self.chosen
        return [chosen, self.home] if chosen and not self.is_unreachable else [self.home]

    def _read_setting(self, name: str) -> str:
        with suppress(OSError):
            return os.fsdecode((self.home / name).read_bytes())
        return ""

    def _write_setting(self, name: str, text: str) -> None:
        if text != self._read_setting(name):
            with atomic_write(private_subfolder(self.home.parent, self.home.name) / name) as draft:
                draft.write_bytes(os.fsencode(text))


def _tag(*parts: object) -> str:
    return derived_hex(*parts)[:8]


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []
