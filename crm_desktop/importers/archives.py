"""Lists the importable files in a zip, and skips the bookkeeping in other systems' exports."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from crm_desktop import CrmError
from crm_desktop.importers.content_lines import HEAD_SIZE
from crm_desktop.importers.decoding import decode
from crm_desktop.importers.formats import FORMATS
from crm_desktop.importers.tables.headers import header_target
from crm_desktop.importers.tables.notion import is_notion_page
from crm_desktop.importers.tables.targets import RowPart
from crm_desktop.importers.unsupported import (
    UnsupportedFormat,
    enclosing_bundle,
    unsupported_format,
)
from crm_desktop.services.features.importing.files import UNPACKING_FAULTS, ImportFile, ZipMember

TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json"}

_SALESFORCE_SIGNS = {"user", "organization", "recordtype", "opportunity", "account"}
_SALESFORCE_RECORDS = {"account", "contact", "lead", "opportunity", "opportunitycontactrole"}

MAX_MEMBERS = 100_000
MAX_UNPACKED_BYTES = 200 << 30
MAX_RATIO = 200
NOT_IMPORTABLE = "it is not mail, a calendar or records"
_HARMLESS_BYTES = 16 << 20  # below this, a ratio means nothing
_LARGEST_INNER_ZIP = 1 << 30  # it is unpacked anew for each table in it
_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype"}  # Office and OpenDocument files are zips too
_OWN_EXPORT = {"facts.jsonl", "contacts.csv"}  # from before exports had a manifest
_PART = re.compile(r"(?i)Part-\d+\.zip$")  # as Notion packs a workspace
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^/])")
_RECORD_SUFFIXES = {suffix for each in FORMATS for suffix in each.suffixes}
_MAIL_SUFFIXES = {".mbox", ".eml"}

_SALESFORCE_RECORDS |= {"note", "task", "event"}
_SALESFORCE_COLUMN = re.compile(r"[A-Z]\w*[a-z]Id|IsDeleted|SystemModstamp")
_NOTION_TABLE = re.compile(r".* [0-9a-f]{32}")
_ZOHO_TABLE = re.compile(r".+_0\d\d")
_ZOHO_SIGNS = {"accounts_001", "contacts_001", "users_001", "potentials_001", "deals_001"}
_ZOHO_RECORDS = re.compile(
    r"(?:accounts|contacts|leads|deals|potentials|opportunities|notes(?:_[a-z]+)?|tasks|calls"
    r"|events|meetings)_\d+"
)
_TAKEOUT_CONTACTS = re.compile(r"/(?:[ck]onta[ck]?t\w*|контакты|連絡先)/", re.IGNORECASE)
_DRIVE_CLUTTER = {".zip", ".gz", ".tgz", ".7z", ".rar", ".db", ".sqlite", ".html", ".numbers"}
_NO_RECORDS = "it is not one of {}'s tables of people, companies, deals or activities"
_OTHER_PRODUCT = "it belongs to another Google product"
_LINKEDIN_RECORDS = {"connections", "messages", "invitations"}
_LINKEDIN_OTHERS = re.compile(
    r"(?:profile(?: summary)?|positions|education|skills|languages|certifications|email addresses"
    r"|phonenumbers|whatsapp phone numbers|(?:company|member|hashtag)[ _]follows|registration"
    r"|endorsement[ _].+|recommendations[ _].+|rich[ _]media|ad[ _]targeting|ads clicked|learning.*"
    r"|(?:coach|guide)_messages|volunteering|honors|reactions|shares|logins|searchqueries"
    r"|security challenges|inferences_about_you|causes you care about|importedcontacts)(?:_\d+)?"
)
_ABOUT_YOU = "it is about your own LinkedIn account, not about your connections"
_SURELY_LINKEDIN = 3  # of its own tables, after which a table of an unknown name is its too
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+\.\w")


ReadHead = Callable[[str], bytes]  # the first bytes of the file with this path


def tables_to_skip(names: Iterable[str], read_head: ReadHead) -> dict[str, str]:
    """The tables to skip, as a reason for each path.

    The founder's own files may lie beside an export, so a table must look like its system's.
    """
    folders: defaultdict[PurePosixPath, dict[str, str]] = defaultdict(dict)  # paths, by stem
    reasons: dict[str, str] = {}
    for name in names:
        path = PurePosixPath(name)
        if path.suffix.lower() in TABLE_SUFFIXES:
            folders[path.parent][path.stem.lower()] = name
        elif "Takeout" in path.parts and path.suffix.lower() in _DRIVE_CLUTTER:
            reasons[name] = _OTHER_PRODUCT
    for folder, tables in folders.items():
        reasons |= {tables[stem]: reason for stem, reason in _skipped_in_folder(tables, read_head)}
        is_named = "linkedindataexport" in folder.name.lower()
        if is_named or _has_linkedin_tables(tables):
            inside = (each for at, each in folders.items() if folder in at.parents)
            others = [name for each in inside for name in each.values()]
            others += [name for stem, name in tables.items() if stem not in _LINKEDIN_RECORDS]
            for name in (name for name in others if name.lower().endswith(".csv")):
                is_known = _LINKEDIN_OTHERS.fullmatch(PurePosixPath(name).stem.lower())
                if is_named or is_known or not _lists_records(read_head(name)):
                    reasons[name] = _ABOUT_YOU
    return reasons


def _skipped_in_folder(tables: dict[str, str], read_head: ReadHead) -> Iterator[tuple[str, str]]:
    is_salesforce = len(tables.keys() & _SALESFORCE_SIGNS) > 1
    is_zoho = len(tables.keys() & _ZOHO_SIGNS) > 2
    for stem, name in tables.items():
        may_be_bookkeeping = is_salesforce and stem not in _SALESFORCE_RECORDS
        if may_be_bookkeeping and _is_from_salesforce(stem, _header(read_head(name))):
            yield stem, _NO_RECORDS.format("Salesforce")
        elif is_zoho and _ZOHO_TABLE.fullmatch(stem) and not _ZOHO_RECORDS.fullmatch(stem):
            yield stem, _NO_RECORDS.format("Zoho")
        elif "/Takeout/" in f"/{name}" and not _TAKEOUT_CONTACTS.search(name):
            yield stem, _OTHER_PRODUCT
        elif f"{stem}_all" in tables and _NOTION_TABLE.fullmatch(stem):
            yield stem, "Notion has put all of its rows in the file that ends in _all"
        elif "connections" in tables and _LINKEDIN_OTHERS.fullmatch(stem):
            yield stem, _ABOUT_YOU


def _has_linkedin_tables(tables: dict[str, str]) -> bool:
    own = sum(1 for stem in tables if _LINKEDIN_OTHERS.fullmatch(stem))
    return own >= _SURELY_LINKEDIN and not {"connections", "profile"}.isdisjoint(tables)


def _header(head: bytes) -> list[str]:
    line = decode(head).lstrip("\ufeff").partition("\n")[0]
    return [cell.strip('"\r ') for cell in re.split("[,;\t]", line)]


def _is_from_salesforce(stem: str, header: list[str]) -> bool:
    """Salesforce's tables have API names for headers, and link to others by id."""
    if stem in _SALESFORCE_SIGNS:
        return "Id" in header
    return all(map(str.isidentifier, header)) and any(map(_SALESFORCE_COLUMN.fullmatch, header))


def _lists_records(head: bytes) -> bool:
    """Whether a table lists people, companies or deals, unlike LinkedIn's account data."""
    header = _header(head)
    person, company, deal = (
        {target.key for name in header if (target := header_target(name, (part,)))}
        for part in (RowPart.CONTACTS, RowPart.COMPANIES, RowPart.DEALS)
    )
    return bool(
        (person & {"name", "last_name"} and person & {"email", "phone"})
        or company >= {"name", "domain"}
        or (deal & {"stage_id", "amount"} and "name" in deal)
        or len(set(_ADDRESS.findall(decode(head)))) > 2
    )


def may_hold_records(name: str) -> bool:
    return _suffix(name) in _RECORD_SUFFIXES | TABLE_SUFFIXES or is_notion_page(name)


def may_hold_mail(name: str) -> bool:
    return _suffix(name) in _MAIL_SUFFIXES


class SkippedFile(NamedTuple):
    name: str
    reason: str


class UnreadFile(SkippedFile):
    """A skipped file that may hold mail or records, which are then missing."""


def unsupported_file(name: str, kind: UnsupportedFormat | None) -> SkippedFile:
    if not kind:
        return SkippedFile(name, NOT_IMPORTABLE)
    return (UnreadFile if kind.holds_records else SkippedFile)(name, f"it {kind}")


class ZipContents(NamedTuple):
    members: tuple[ZipMember, ...]
    passed_over: tuple[SkippedFile, ...]


def is_archive(path: Path) -> bool:
    """Whether it is a zip other than a workbook or a document. A damaged one goes by its name."""
    try:
        with path.open("rb") as stream:
            if stream.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
                return False
        with ZipFile(path) as file:
            return _DOCUMENT_PARTS.isdisjoint(file.namelist())
    except UNPACKING_FAULTS:
        return path.suffix.lower() == ".zip"
    except OSError:
        return False


def open_archive(path: Path) -> ZipContents:
    """Raises CrmError for a damaged archive, or one past a limit."""
    try:
        found = list(_contents(path))
    except UNPACKING_FAULTS as error:
        raise CrmError(f"{path.name} is damaged or incomplete. Download it again.") from error
    except OSError as error:
        raise CrmError(f"Cannot read {path.name}: {error.strerror}.") from error
    members = tuple(each for each in found if isinstance(each, ZipMember))
    passed_over = dict.fromkeys(each for each in found if isinstance(each, SkippedFile))
    return ZipContents(members, tuple(passed_over))


def _contents(archive: ImportFile) -> Iterator[ZipMember | SkippedFile]:
    path, within = (archive, None) if isinstance(archive, Path) else (archive.archive, archive)
    with archive.open("rb") as stream, ZipFile(stream) as file:
        entries = file.infolist()
        is_own = _OWN_EXPORT.issubset(file.namelist())
        _check_limits(archive.name, entries, may_be_dense=is_own)
        names = [f"{archive.name}/{_safe_name(entry.filename)}" for entry in entries]
        by_name = dict(zip(names, entries, strict=True))
        reasons = tables_to_skip(names, lambda name: _head(file, by_name[name]))
        if is_own:
            reasons[f"{archive.name}/facts.jsonl"] = "the agent finds these facts in the mail again"
        for index, (entry, name) in enumerate(zip(entries, names, strict=True)):
            if name.endswith("/") or entry.is_dir() or _CLUTTER.search(name, len(archive.name)):
                continue
            member = ZipMember(path, index, name, entry.file_size, _packed_at(entry), within)
            if name in reasons:
                yield SkippedFile(name, reasons[name])
            elif passed_over := _skip_reason(file, entry, member):
                yield passed_over
            elif _suffix(name) == ".zip":
                yield from _inner_contents(member)
            else:
                yield member


def _head(file: ZipFile, entry: ZipInfo) -> bytes:
    with suppress(*UNPACKING_FAULTS), file.open(entry) as stream:
        return stream.read(HEAD_SIZE)
    return b""


def _inner_contents(member: ZipMember) -> list[ZipMember | SkippedFile]:
    try:
        return list(_contents(member))
    except CrmError as error:
        return [UnreadFile(member.name, str(error))]


def _skip_reason(file: ZipFile, entry: ZipInfo, member: ZipMember) -> SkippedFile | None:
    name = member.name
    if bundle := enclosing_bundle(name):
        return unsupported_file(*bundle)
    if reason := _unreadable(entry):
        return UnreadFile(name, reason)
    if may_hold_mail(name) or _suffix(name) == ".zip":
        is_part = _PART.search(name) and member.size <= _LARGEST_INNER_ZIP
        if member.within or not (is_part or may_hold_mail(name)):
            return UnreadFile(name, "it is packed twice; unpack the outer zip first")
    elif not may_hold_records(name):
        with suppress(*UNPACKING_FAULTS), file.open(entry) as stream:
            is_cheap = member.size < _HARMLESS_BYTES
            return unsupported_file(name, unsupported_format(stream, name, is_cheap=is_cheap))
        return unsupported_file(name, None)
    return None


def _check_limits(name: str, entries: list[ZipInfo], *, may_be_dense: bool) -> None:
    unpacked = sum(entry.file_size for entry in entries)
    packed = sum(entry.compress_size for entry in entries)
    if len(entries) > MAX_MEMBERS:
        excess = f"holds more than the limit of {MAX_MEMBERS:,} files"
    elif unpacked > MAX_UNPACKED_BYTES:
        excess = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB"
    elif unpacked > max(_HARMLESS_BYTES, MAX_RATIO * packed) and not may_be_dense:
        excess = f"unpacks to more than the limit of {MAX_RATIO} times its size"
    else:
        return
    raise CrmError(f"{name} {excess}. Unpack the files that you need, and import those.")


def _packed_at(entry: ZipInfo) -> datetime | None:
    """The entry's date, or None: a zip that keeps no dates says 1980, or nonsense."""
    with suppress(ValueError):
        return datetime(*entry.date_time, tzinfo=UTC) if entry.date_time[0] > 1980 else None
    return None


def _safe_name(name: str) -> str:
    parts = re.split(r"[/\\]", "".join(filter(str.isprintable, name)))
    return "/".join(part for part in parts if part.strip("."))


def _unreadable(entry: ZipInfo) -> str | None:
    if entry.flag_bits & 1:
        return "it has a password; unpack it first"
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "it is packed in an unusual way; unpack it first"
    return None


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
