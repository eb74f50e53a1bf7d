"""A file to import, whether it lies on disk or in a zip that is never unpacked."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import IO, Literal
from zipfile import BadZipFile, ZipFile

from crm_desktop import CrmError
from crm_desktop.domain.text import storable

UNPACKING_FAULTS = (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


@dataclass(frozen=True)
class ZipMember:
    archive: Path
    index: int
    name: str  # to show, after the archive's; nothing is ever written under it
    size: int
    packed_at: datetime | None = None
    within: "ZipMember | None" = None  # a zip in the archive, of which this is a member

    @contextmanager
    def open(self, mode: Literal["rb"] = "rb") -> Iterator[IO[bytes]]:
        """A stream of at most `size` bytes. Seeking back unpacks it again from its start."""
        with (
            unpacking(self.within or self.archive, self.name) as file,
            file.open(file.infolist()[self.index]) as stream,
        ):
            yield stream


ImportFile = Path | ZipMember


@contextmanager
def unpacking(archive: ImportFile, name: str) -> Iterator[ZipFile]:
    try:
        with archive.open("rb") as stream, ZipFile(stream) as file:
            yield file
    except UNPACKING_FAULTS as error:
        raise CrmError(f"{name} is damaged. Download the archive again.") from error


def read_heads(files: Iterable[ImportFile], limit: int) -> Iterator[bytes]:
    """The first `limit` bytes of each file. A zip is opened once, since opening is slow."""
    for archive, group in groupby(files, _archive_of):
        if archive is None:
            for file in group:
                with file.open("rb") as stream:
                    yield stream.read(limit)
            continue
        with unpacking(archive, archive.name) as packed:
            entries = packed.infolist()
            for index in (member.index for member in group if isinstance(member, ZipMember)):
                with packed.open(entries[index]) as stream:
                    yield stream.read(limit)


def _archive_of(file: ImportFile) -> ImportFile | None:
    return (file.within or file.archive) if isinstance(file, ZipMember) else None


def name_of(file: ImportFile) -> str:
    return storable(file.name)


def folder_of(file: ImportFile) -> str:
    return str(file.resolve().parent if isinstance(file, Path) else Path(file.name).parent)


def size_of(file: ImportFile) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.size


def saved_at(file: ImportFile) -> datetime:
    if isinstance(file, ZipMember):
        return file.packed_at or saved_at(file.archive)
    return datetime.fromtimestamp(file.stat().st_mtime, UTC)
