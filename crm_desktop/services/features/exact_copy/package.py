"""Finds and verifies an export of the whole CRM, zipped or unpacked.

Beside ordinary files, it has an exact copy of each table as JSON lines. A manifest names the
schema's revision, and has a checksum of every file, to detect a damaged copy or an edited
spreadsheet.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

from sqlalchemy import Table

from crm_desktop import CrmError
from crm_desktop.db.backup_file import BackupDamaged, BackupTooNew
from crm_desktop.db.migrate import known_revisions
from crm_desktop.db.tables.base import tables_stored
from crm_desktop.db.tables.behaviour import Storage, behaviour_of
from crm_desktop.db.tables.settings import preferences
from crm_desktop.services.crm.pipelines.currency import REPORTING_CURRENCY
from crm_desktop.services.features.importing.files import (
    UNPACKING_FAULTS,
    ImportFile,
    ZipMember,
    size_of,
)

FORMAT = 1
FOLDER = "crm-desktop"
MANIFEST = f"{FOLDER}/manifest"

_BLOCK = 1 << 20
_TABLE_SUFFIX = ".jsonl"

TABLES = tuple(table for table in tables_stored(Storage.SHARED) if behaviour_of(table).exported)

# Listed, because most settings let the app spend money or call out, which a file must not do.
_SETTINGS = f"key = '{REPORTING_CURRENCY}' OR starts_with(key, 'profile/')"


class FileChecksum(NamedTuple):
    size: int
    crc32: int


@dataclass(frozen=True)
class ExportManifest:
    revision: str  # of the schema
    tables: dict[str, int]  # how many rows each has, if any
    files: dict[str, FileChecksum]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1)


@dataclass(frozen=True)
class ExportPackage:
    path: Path
    manifest: ExportManifest
    tables: dict[str, ImportFile]
    other_files: tuple[ImportFile, ...]  # edited or added since the export

    @property
    def name(self) -> str:
        return self.path.name

    def lines(self, table: str) -> Iterator[bytes]:
        """A table's lines. Raises after the last one if their checksum is wrong."""
        name, size, crc32 = table_file(table), 0, 0
        expected = self.manifest.files[name]
        try:
            with self.tables[table].open("rb") as stream:
                for line in stream:
                    size, crc32 = size + len(line), zlib.crc32(line, crc32)
                    yield line
        except (CrmError, OSError) as error:
            raise BackupDamaged(self.name, f"is damaged: its {name} cannot be read") from error
        if (size, crc32) != expected:
            raise _altered(self.name, name)


def table_file(table: str) -> str:
    return f"{FOLDER}/{table}{_TABLE_SUFFIX}"


def find_package(path: Path) -> ExportPackage | None:
    """The export that this zip or folder is. Raises CrmError for one that is not whole."""
    if path.is_dir():
        if not (path / MANIFEST).is_file():
            _refuse_part(path, path)
            return None
        found = (each for each in sorted(path.rglob("*")) if each.is_file())
        files: dict[str, ImportFile] = {each.relative_to(path).as_posix(): each for each in found}
        return _package(path.resolve(), files)
    if members := _members(path):
        return _package(path, members)
    _refuse_part(path, path.parent)
    return None


def packages_under(folder: Path) -> list[ExportPackage]:
    roots = (manifest.parents[1] for manifest in sorted(folder.rglob(MANIFEST)))
    return [package for root in roots if (package := find_package(root))]


def _refuse_part(path: Path, folder: Path) -> None:
    if folder.name == FOLDER and (folder.parent / MANIFEST).is_file():
        whole = folder.resolve().parent
        raise CrmError(f"{path.name} is one part of an export. Import the whole folder {whole}.")


def _members(path: Path) -> dict[str, ImportFile]:
    """A zip's files by their names within the export, which may lie inside a folder."""
    try:
        if not path.is_file():
            return {}
        with ZipFile(path) as archive:
            entries = archive.infolist()
    except (*UNPACKING_FAULTS, OSError):
        return {}  # Whatever it is, the other readers say what is wrong with it.
    manifests = [e.filename for e in entries if f"/{e.filename}".endswith(f"/{MANIFEST}")]
    if len(manifests) > 1:
        raise CrmError(f"{path.name} holds several exports. Unpack it, and import its folder.")
    return {
        entry.filename.removeprefix(manifest.removesuffix(MANIFEST)): ZipMember(
            path, index, f"{path.name}/{entry.filename}", entry.file_size
        )
        for manifest in manifests
        for index, entry in enumerate(entries)
        if not entry.is_dir()
    }


def _package(path: Path, files: Mapping[str, ImportFile]) -> ExportPackage:
    manifest = _manifest(path.name, files[MANIFEST])
    for name in map(table_file, manifest.tables):
        if name not in files or name not in manifest.files:
            raise BackupDamaged(path.name, f"is incomplete: it has no {name}")
        if size_of(files[name]) != manifest.files[name].size:
            raise _altered(path.name, name)
    others = (
        file
        for name, file in files.items()
        if not name.startswith((f"{FOLDER}/", "__MACOSX/"))
        and not PurePosixPath(name).name.startswith(".")
        and not _is_as_exported(file, manifest.files.get(name))
    )
    tables = {table: files[table_file(table)] for table in manifest.tables}
    return ExportPackage(path, manifest, tables, tuple(others))


def _manifest(name: str, file: ImportFile) -> ExportManifest:
    try:
        with file.open("rb") as stream:
            stated = json.loads(stream.read(_BLOCK))
        if stated["format"] > FORMAT:
            raise BackupTooNew(name)
        manifest = ExportManifest(
            str(stated["revision"]),
            {table: int(rows) for table, rows in stated["tables"].items()},
            {each: FileChecksum(*map(int, checksum)) for each, checksum in stated["files"].items()},
        )
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        raise BackupDamaged(name, f"is damaged: its {MANIFEST} cannot be read") from error
    if manifest.revision not in known_revisions():
        raise BackupTooNew(name)
    return manifest


def _is_as_exported(file: ImportFile, checksum: FileChecksum | None) -> bool:
    if checksum is None or size_of(file) != checksum.size:
        return False
    if isinstance(file, ZipMember):
        with ZipFile(file.archive) as archive:
            return checksum.crc32 == archive.infolist()[file.index].CRC
    crc32 = 0
    try:
        with file.open("rb") as stream:
            while block := stream.read(_BLOCK):
                crc32 = zlib.crc32(block, crc32)
    except OSError:
        return False
    return crc32 == checksum.crc32


def _altered(package: str, name: str) -> CrmError:
    return BackupDamaged(package, f"is damaged: its {name} is not as it was exported")


def wanted_rows(table: Table) -> str:
    """The SQL condition for the rows of a table that are exported."""
    return _SETTINGS if table is preferences else "true"
