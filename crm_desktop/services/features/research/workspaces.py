"""Workspace notes: the folders in which a model keeps notes, one for each record.

Notes are free text, and may mention anyone whom the model was shown. So a file beside each folder,
which the model cannot read, lists those people's tombstone ids. Purging any of them deletes the
folder.
"""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select

from crm_desktop.domain.ids import ids_in
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.privacy import tombstones
from crm_desktop.services.crm.privacy.conditions import IS_PRIVATE
from crm_desktop.system.atomic_files import atomic_write

_SHOWN = ".shown"
_PART_OF_ADDRESS = re.compile(r"[\w.+'@-]+")


class WorkspaceUsage(NamedTuple):
    size: int
    used_at: float


@dataclass(frozen=True)
class WorkspaceNotes:
    record_id: UUID
    folder: Path

    @property
    def shown(self) -> set[UUID]:
        with suppress(FileNotFoundError):
            return ids_in(self._shown_file.read_text(errors="replace"))
        return set()

    def note_shown(self, store: Store, text: str) -> None:
        """Records whom a run's tool results named. Deletes the notes if one is now purged."""
        ids = {self.record_id, *ids_in(text)}
        pieces = _PART_OF_ADDRESS.findall(text.replace("\\n", " "))  # It is mostly JSON.
        addresses = {each.strip(".'") for each in pieces if "@" in each}
        marks = {*map(tombstones.mark, ids), *(tombstones.mark(a.lower()) for a in addresses)}
        with store.transaction() as connection:
            is_stale = tombstones.purged_records(connection, ids)
            # Other people's mail may still quote someone who was purged before.
            marks -= tombstones.with_tombstones(connection, marks, lambda mark: [mark])
        if is_stale:
            self.remove()
        elif any(self._files()):
            with atomic_write(self._shown_file) as draft:
                draft.write_text("\n".join(map(str, marks | self.shown)))

    def remove_if_it_tells_of_private(self, store: Store) -> None:
        """Call before a hosted model reads the notes: someone in them may be private by now."""
        if not (shown := self.shown):
            return
        with store.transaction() as connection:
            for kind, is_private in IS_PRIVATE.items():
                key = table_of(kind).c.id
                ids = connection.scalars(select(key).where(is_private(key))).all()
                if any(
                    shown & its for its in tombstones.handle_marks(connection, kind, ids).values()
                ):
                    self.remove()
                    return

    def texts(self) -> Iterator[str]:
        for path, _ in self._files():
            yield str(path.relative_to(self.folder))
            with suppress(OSError):
                yield path.read_text(errors="replace")

    def measure(self) -> WorkspaceUsage:
        found = [status for _, status in self._files()]
        with suppress(FileNotFoundError):
            found.append(self._shown_file.stat())
        used_at = max((each.st_mtime for each in found), default=0)
        return WorkspaceUsage(sum(each.st_size for each in found), used_at)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)
        self._shown_file.unlink(missing_ok=True)

    @property
    def _shown_file(self) -> Path:
        return self.folder.with_name(self.folder.name + _SHOWN)

    def _files(self) -> Iterator[tuple[Path, os.stat_result]]:
        """Regular files only, since a link or a pipe could lead anywhere."""
        for folder, _, names in os.walk(self.folder):
            for path in (Path(folder, name) for name in names):
                with suppress(OSError):
                    if stat.S_ISREG((status := path.lstat()).st_mode):
                        yield path, status


def workspace_of(store: Store) -> Path:
    return store.location.data_dir / "workspace"


def workspace_notes_of(store: Store, record_id: UUID, *, is_local: bool) -> WorkspaceNotes:
    """What a local model noted may be private, so a hosted one is never given its folder."""
    name = f"{record_id}.local" if is_local else str(record_id)
    return WorkspaceNotes(record_id, workspace_of(store) / name)


def list_workspace_notes(store: Store) -> list[WorkspaceNotes]:
    folders = (path for path in workspace_of(store).glob("*") if path.is_dir())
    return [WorkspaceNotes(record_id, path) for path in folders for record_id in ids_in(path.name)]


def drop_notes_of_purged(store: Store, tells: Callable[[str], bool] | None = None) -> None:
    """Deletes notes about purged people, written after seeing them, or matched by `tells`."""
    if not (all_notes := list_workspace_notes(store)):
        return
    with store.transaction() as connection:
        purged = tombstones.with_tombstones(
            connection, all_notes, lambda each: {tombstones.mark(each.record_id), *each.shown}
        )
    for notes in all_notes:
        if notes in purged or (tells and any(map(tells, notes.texts()))):
            notes.remove()
