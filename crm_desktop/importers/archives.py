"""Which files are worth importing from a zip, as another system hands it over."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from crm_desktop import CrmError
from crm_desktop.importers.files import UNPACKING_FAULTS, File, Member
from crm_desktop.importers.formats import FORMATS
from crm_desktop.importers.tables.notion import is_notion_page
from crm_desktop.importers.unsupported import Unsupported, enclosing_bundle, unsupported_format

TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json"}

_SALESFORCE_SIGNS = {"user", "organization", "recordtype", "opportunity", "account"}
_SALESFORCE_RECORDS = {"account", "contact", "lead", "opportunity", "opportunitycontactrole"}

MAX_MEMBERS = 100_000
MAX_UNPACKED_BYTES = 200 << 30
MAX_RATIO = 200
FOREIGN = "it is not mail, a calendar or records"
_HARMLESS_BYTES = 16 << 20  # below this, a ratio means nothing
_LARGEST_INNER_ZIP = 1 << 30  # it is unpacked anew for each table in it
_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype"}  # Office and OpenDocument files are zips too
_OWN_EXPORT = {"facts.jsonl", "contacts.csv"}  # from before exports had a manifest
_PART = re.compile(r"(?i)Part-\d+\.zip$")  # as Notion packs a workspace
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^/])")
_RECORD_SUFFIXES = {suffix for each in FORMATS for suffix in each.suffixes}
_MAIL_SUFFIXES = {".mbox", ".eml"}

_SALESFORCE_RECORDS |= {"note", "task", "event"}
_ZOHO_SIGNS = {"accounts_001", "contacts_001", "users_001", "potentials_001", "deals_001"}
_ZOHO_RECORDS = re.compile(
    r"(?:accounts|contacts|leads|deals|potentials|opportunities|notes(?:_[a-z]+)?|tasks|calls"
    r"|events|meetings)_\d+"
)
_TAKEOUT_CONTACTS = re.compile(r"/(?:[ck]onta[ck]?t\w*|контакты|連絡先)/", re.IGNORECASE)
_DRIVE_CLUTTER = {".zip", ".gz", ".tgz", ".7z", ".rar", ".db", ".sqlite", ".html", ".numbers"}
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


def tables_to_pass_over(names: Iterable[str]) -> dict[str, str]:
    """The reason for each, by its path."""
    folders: defaultdict[PurePosixPath, dict[str, str]] = defaultdict(dict)  # paths, by stem
    reasons: dict[str, str] = {}
    for name in names:
        path = PurePosixPath(name)
        if path.suffix.lower() in TABLE_SUFFIXES:
            folders[path.parent][path.stem.lower()] = name
        elif "Takeout" in path.parts and path.suffix.lower() in _DRIVE_CLUTTER:
            reasons[name] = _OTHER_PRODUCT
    for folder, tables in folders.items():
        reasons |= {tables[stem]: reason for stem, reason in _in_folder(tables)}
        if _is_linkedin_archive(folder, tables):
            inside = (each for at, each in folders.items() if folder in at.parents)
            others = [name for each in inside for name in each.values()]
            others += [name for stem, name in tables.items() if stem not in _LINKEDIN_RECORDS]
            reasons |= dict.fromkeys(others, _ABOUT_YOU)
    return reasons


def _in_folder(tables: dict[str, str]) -> Iterator[tuple[str, str]]:
    is_salesforce = len(tables.keys() & _SALESFORCE_SIGNS) > 1
    is_zoho = len(tables.keys() & _ZOHO_SIGNS) > 2
    for stem, name in tables.items():
        if is_salesforce and stem not in _SALESFORCE_RECORDS:
            yield stem, "it is Salesforce's own bookkeeping"
        elif is_zoho and not _ZOHO_RECORDS.fullmatch(stem):
            yield stem, "it is not one of Zoho's tables of people, companies, deals or activities"
        elif "/Takeout/" in f"/{name}" and not _TAKEOUT_CONTACTS.search(name):
            yield stem, _OTHER_PRODUCT
        elif f"{stem}_all" in tables:
            yield stem, "Notion has put all of its rows in the file that ends in _all"
        elif "connections" in tables and _LINKEDIN_OTHERS.fullmatch(stem):
            yield stem, _ABOUT_YOU


def _is_linkedin_archive(folder: PurePosixPath, tables: dict[str, str]) -> bool:
    own = sum(1 for stem in tables if _LINKEDIN_OTHERS.fullmatch(stem))
    is_named = "linkedindataexport" in folder.name.lower()
    return is_named or (
        own >= _SURELY_LINKEDIN and not {"connections", "profile"}.isdisjoint(tables)
    )


def may_hold_records(name: str) -> bool:
    return _suffix(name) in _RECORD_SUFFIXES | TABLE_SUFFIXES or is_notion_page(name)


def may_hold_mail(name: str) -> bool:
    return _suffix(name) in _MAIL_SUFFIXES


class PassedOver(NamedTuple):
    name: str
    reason: str


class Unread(PassedOver):
    """It may hold mail or records, which are then missing."""


def foreign_file(name: str, kind: Unsupported | None) -> PassedOver:
    if not kind:
        return PassedOver(name, FOREIGN)
    return (Unread if kind.holds_records else PassedOver)(name, f"it {kind}")


class Archive(NamedTuple):
    members: tuple[Member, ...]
    passed_over: tuple[PassedOver, ...]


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


def open_archive(path: Path) -> Archive:
    """Raises CrmError for a damaged archive, or one past a limit."""
    try:
        found = list(_contents(path))
    except UNPACKING_FAULTS as error:
        raise CrmError(f"{path.name} is damaged or incomplete. Download it again.") from error
    except OSError as error:
        raise CrmError(f"Cannot read {path.name}: {error.strerror}.") from error
    members = tuple(each for each in found if isinstance(each, Member))
    passed_over = dict.fromkeys(each for each in found if isinstance(each, PassedOver))
    return Archive(members, tuple(passed_over))


def _contents(archive: File) -> Iterator[Member | PassedOver]:
    path, within = (archive, None) if isinstance(archive, Path) else (archive.archive, archive)
    with archive.open("rb") as stream, ZipFile(stream) as file:
        entries = file.infolist()
        is_own = _OWN_EXPORT.issubset(file.namelist())
        _check_limits(archive.name, entries, may_be_dense=is_own)
        names = [f"{archive.name}/{_safe_name(entry.filename)}" for entry in entries]
        reasons = tables_to_pass_over(names)
        if is_own:
            reasons[f"{archive.name}/facts.jsonl"] = "the agent finds these facts in the mail again"
        for index, (entry, name) in enumerate(zip(entries, names, strict=True)):
            if name.endswith("/") or entry.is_dir() or _CLUTTER.search(name, len(archive.name)):
                continue
            member = Member(path, index, name, entry.file_size, _packed_at(entry), within)
            if name in reasons:
                yield PassedOver(name, reasons[name])
            elif passed_over := _why_not(file, entry, member):
                yield passed_over
            elif _suffix(name) == ".zip":
                yield from _inner_contents(member)
            else:
                yield member


def _inner_contents(member: Member) -> list[Member | PassedOver]:
    try:
        return list(_contents(member))
    except CrmError as error:
        return [Unread(member.name, str(error))]


def _why_not(file: ZipFile, entry: ZipInfo, member: Member) -> PassedOver | None:
    name = member.name
    if bundle := enclosing_bundle(name):
        return foreign_file(*bundle)
    if reason := _unreadable(entry):
        return Unread(name, reason)
    if may_hold_mail(name) or _suffix(name) == ".zip":
        is_part = _PART.search(name) and member.size <= _LARGEST_INNER_ZIP
        if member.within or not (is_part or may_hold_mail(name)):
            return Unread(name, "it is packed twice; unpack the outer zip first")
    elif not may_hold_records(name):
        with suppress(*UNPACKING_FAULTS), file.open(entry) as stream:
            is_cheap = member.size < _HARMLESS_BYTES
            return foreign_file(name, unsupported_format(stream, name, is_cheap=is_cheap))
        return foreign_file(name, None)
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
    """A zip that keeps no dates says 1980, or nonsense."""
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
