"""Where one CRM's automatic backups are kept.

The choice of folder is in a file, so that it outlives a restore, and the loss of the database.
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
from crm_desktop.system.files import replacing, sweep_drafts
from crm_desktop.system.paths import OWNER_ONLY, private_subfolder
from crm_desktop.system.progress import Report

SUFFIX = ".crmbackup"

_DAYS, _WEEKS, _MONTHS = 7, 4, 3
_PRECAUTIONS, _PRECAUTIONS_FOR = 3, timedelta(days=90)
_STAMP = "%Y-%m-%dT%H%M%S.%f%z"


class Occasion(StrEnum):
    DAILY = "daily"
    UPGRADE = "before-upgrade"
    RESTORE = "before-restore"


_NAME = re.compile(rf"(.+Z)-({'|'.join(Occasion)}){re.escape(SUFFIX)}")


@dataclass(frozen=True, order=True)
class Backup:
    made_at: datetime
    occasion: Occasion
    path: Path
    size: int


def file_name(occasion: Occasion, now: datetime) -> str:
    stamp = f"{now.astimezone(UTC):{_STAMP}}".replace("+0000", "Z")
    return f"{stamp}-{occasion}{SUFFIX}"


def backup_at(path: Path) -> Backup | None:
    """None for any file that the app did not name, which it must never remove."""
    with suppress(ValueError, OSError):
        if found := _NAME.fullmatch(path.name):
            made_at = datetime.strptime(found[1], _STAMP).astimezone(UTC)
            return Backup(made_at, Occasion(found[2]), path, path.stat().st_size)
    return None


def outdated(newest_first: Sequence[Backup], now: datetime) -> list[Backup]:
    """Those from the future are thinned apart: either their clock was wrong, or this one is."""
    ahead = [each for each in newest_first if each.made_at > now]
    past = [each for each in newest_first if each.made_at <= now]
    kept = _worth_keeping(ahead) | _worth_keeping(past)
    return [each for each in newest_first if each not in kept]


def _worth_keeping(newest_first: Sequence[Backup]) -> set[Backup]:
    """Periods without a backup do not count, so neither a holiday nor a wrong clock costs any."""
    daily = [each for each in newest_first if each.occasion is Occasion.DAILY]
    kept = {
        *daily[:_DAYS],
        *_last_of_each(daily, lambda at: at.isocalendar()[:2])[:_WEEKS],
        *_last_of_each(daily, lambda at: (at.year, at.month))[:_MONTHS],
    }
    # Time counts only once a week of backups bears it out.
    sure_of = daily[_DAYS - 1].made_at if len(daily) >= _DAYS else None
    for occasion in (Occasion.UPGRADE, Occasion.RESTORE):
        latest = [each for each in newest_first if each.occasion is occasion][:_PRECAUTIONS]
        kept |= {b for b in latest if not sure_of or sure_of - b.made_at < _PRECAUTIONS_FOR}
    return kept


def _last_of_each(
    backups: Sequence[Backup], period: Callable[[datetime], Hashable]
) -> list[Backup]:
    last: dict[Hashable, Backup] = {}
    for backup in backups:
        last.setdefault(period(backup.made_at), backup)
    return list(last.values())


class Shelf:
    def __init__(self, data_dir: Path, database_url: str | None) -> None:
        name = "backups"
        if database_url:
            server = conninfo_to_dict(conninfo_from_url(database_url))
            name += f"-{_tag(*map(server.get, ('host', 'port', 'dbname')))}"
        self.home = data_dir / name

    @property
    def chosen(self) -> Path | None:
        return Path(noted) if (noted := self._note("folder")) else None

    @property
    def is_away(self) -> bool:
        """Whether the chosen folder cannot be reached, as when its drive is unplugged."""
        return (chosen := self.chosen) is not None and not os.path.isdir(chosen)  # noqa: PTH112

    @property
    def trouble(self) -> str:
        """What went wrong with the last one."""
        return self._note("trouble")

    def choose(self, folder: Path | None) -> None:
        """They get a folder of their own in it, which no other CRM rotates.

        An empty mount point lacks that folder, and so is never taken for the drive.
        """
        own = folder and folder.absolute() / f"CRM backups {_tag(platform.node(), self.home)}"
        try:
            if own:
                own.mkdir(OWNER_ONLY, exist_ok=True)
        except OSError as error:
            raise CrmError(f"Cannot keep backups in {folder}: {error.strerror}.") from error
        self._set_note("folder", str(own or ""))
        self._set_note("trouble", "")

    def backups(self) -> list[Backup]:
        """The newest first."""
        found = (backup_at(path) for folder in self._folders() for path in _entries(folder))
        return sorted(filter(None, found), reverse=True)

    def add(
        self,
        occasion: Occasion,
        write: Callable[[Path], object],
        suffices: Callable[[Path], bool] = lambda folder: False,
    ) -> Path | None:
        """To the chosen folder, or else the data folder, unless what is there suffices."""
        faults: list[str] = []
        try:
            for folder in self._folders():
                try:
                    return None if suffices(folder) else self._write(folder, occasion, write)
                except CrmError as error:
                    faults.append(str(error))
            raise CrmError(faults[-1])
        finally:
            with suppress(CrmError):  # On a full disk, not even this can be noted.
                self._set_note("trouble", " ".join(faults))

    def take_precaution(
        self, occasion: Occasion, connection: Connection, device_id: UUID, report: Report
    ) -> Path | None:
        """Saves the data that the connection holds still, and is about to replace."""

        def write(path: Path) -> None:
            with connection.begin_nested():  # so that it can try again elsewhere
                dump(connection, path, device_id, report)

        try:
            return self.add(occasion, write)
        except CrmError as error:
            raise CrmError(f"A backup must come first, so nothing was changed. {error}") from error

    def rotate(self) -> None:
        for backup in outdated(self.backups(), datetime.now(UTC)):
            with suppress(OSError):
                backup.path.unlink()

    def _write(self, folder: Path, occasion: Occasion, write: Callable[[Path], object]) -> Path:
        if folder == self.home:
            private_subfolder(folder.parent, folder.name)
        sweep_drafts(folder)
        write(path := folder / file_name(occasion, datetime.now(UTC)))
        return path

    def _folders(self) -> list[Path]:
        chosen = self.chosen
        return [chosen, self.home] if chosen and not self.is_away else [self.home]

    def _note(self, name: str) -> str:
        with suppress(OSError):
            return os.fsdecode((self.home / name).read_bytes())
        return ""

    def _set_note(self, name: str, text: str) -> None:
        if text != self._note(name):
            with replacing(private_subfolder(self.home.parent, self.home.name) / name) as draft:
                draft.write_bytes(os.fsencode(text))


def _tag(*parts: object) -> str:
    return derived_hex(*parts)[:8]


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []
