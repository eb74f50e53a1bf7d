"""The backup file format: a zip of a manifest and each table's rows, as COPY writes them.

It holds no SQL. Its last bytes, which are the zip's comment, are the SHA-256 of all before them.
"""

import hashlib
import io
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from crm_desktop import CrmError
from crm_desktop.system.progress import ProgressCallback

FORMAT = 1

_MANIFEST = "manifest"
_FOLDER = "crm-tables/"
_LONGEST_MANIFEST = 1 << 20
_MAGIC = b"CRM Desktop backup "
_DIGEST_LENGTH = 64
_BLOCK = 1 << 20
_READ_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, TypeError, ValueError)


class BackupDamaged(CrmError):
    def __init__(self, name: str, cause: str = "is damaged or incomplete") -> None:
        super().__init__(f"{name} {cause}. Nothing was changed.")


class BackupTooNew(CrmError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} was made by a newer version of CRM Desktop. Update the app.")


class DumpedTable(NamedTuple):
    columns: list[str]
    rows: int


@dataclass(frozen=True)
class BackupManifest:
    revision: str  # of the schema
    made_at: datetime
    device_id: str
    last_change: str | None  # the id of the newest change set
    tables: dict[str, DumpedTable]


class BackupWriter:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def table(self, name: str) -> io.BufferedWriter:
        member = self._archive.open(_member(name), "w", force_zip64=True)
        return io.BufferedWriter(member, _BLOCK)

    def describe(self, manifest: BackupManifest) -> None:
        described = {"format": FORMAT, **asdict(manifest)}
        self._archive.writestr(_MANIFEST, json.dumps(described, default=str))


class BackupReader:
    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name, self._file = name, file
        self._digest_offset = file.seek(0, os.SEEK_END) - _DIGEST_LENGTH
        self._check_magic()
        with self._reading():
            self._archive = ZipFile(file)
            self.manifest = self._manifest()
        self.unpacked_bytes = sum(member.file_size for member in self._archive.infolist())

    def verify_checksum(self, report: ProgressCallback) -> None:
        with self._reading():
            if _digest(self._file, self._digest_offset, report) != self._file.read():
                raise BackupDamaged(self.name)

    def check_rows(self, report: ProgressCallback) -> None:
        done = 0
        for table, (_, rows) in self.manifest.tables.items():
            lines = 0
            for block in self.blocks(table):
                lines, done = lines + block.count(b"\n"), done + len(block)
                report("Checking the backup…", done / self.unpacked_bytes)
            if lines != rows:
                raise BackupDamaged(self.name)

    def blocks(self, table: str) -> Iterator[bytes]:
        with self._reading(), self._archive.open(_member(table)) as member:
            while block := member.read(_BLOCK):
                yield block

    def _check_magic(self) -> None:
        self._file.seek(max(self._digest_offset - len(_MAGIC), 0))
        if self._file.read(len(_MAGIC)) != _MAGIC:
            self._file.seek(0)
            if _FOLDER.encode() in self._file.read(64):  # It begins as a backup does.
                raise BackupDamaged(self.name)
            raise BackupDamaged(self.name, "is not a backup of CRM Desktop")

    def _manifest(self) -> BackupManifest:
        with self._archive.open(_MANIFEST) as member:
            said = json.loads(member.read(_LONGEST_MANIFEST))
        if said["format"] > FORMAT:
            raise BackupTooNew(self.name)
        tables = dict(said["tables"]).items()
        return BackupManifest(
            str(said["revision"]),
            datetime.fromisoformat(said["made_at"]),
            str(said["device_id"]),
            said["last_change"],
            {
                name: DumpedTable(list(map(str, columns)), int(rows))
                for name, (columns, rows) in tables
            },
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (*_READ_ERRORS, OSError) as error:
            raise BackupDamaged(self.name) from error


@contextmanager
def writing_dump(path: Path, report: ProgressCallback) -> Iterator[BackupWriter]:
    with path.open("w+b") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = _MAGIC + bytes(_DIGEST_LENGTH)
            yield BackupWriter(archive)
        digest = _digest(file, file.seek(0, os.SEEK_END) - _DIGEST_LENGTH, report)
        file.write(digest)


@contextmanager
def reading_dump(path: Path, name: str = "") -> Iterator[BackupReader]:
    """Reads only the manifest, so it is quick. The reader's checks read the rest."""
    name = name or path.name
    try:
        if path.exists() and not path.is_file():
            raise BackupDamaged(name, "is not a file")
        file = path.open("rb")
    except OSError as error:
        raise CrmError(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        yield BackupReader(name, file)


def _member(table: str) -> str:
    return f"{_FOLDER}{table}.copy"


def _digest(file: IO[bytes], length: int, report: ProgressCallback) -> bytes:
    digest = hashlib.sha256()
    file.seek(0)
    for start in range(0, length, _BLOCK):
        report("Checking the backup…", start / length)
        digest.update(file.read(min(_BLOCK, length - start)))
    return digest.hexdigest().encode()
