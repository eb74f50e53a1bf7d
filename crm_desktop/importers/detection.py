"""File type detection: sorts files, folders and zips into mailboxes, tables and other formats."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from crm_desktop import CrmError
from crm_desktop.domain.incoming import IncomingLink, SkippedValues
from crm_desktop.importers import linkedin
from crm_desktop.importers.archives import (
    NOT_IMPORTABLE,
    SkippedFile,
    UnreadFile,
    is_archive,
    may_hold_mail,
    may_hold_records,
    open_archive,
    tables_to_skip,
    unsupported_file,
)
from crm_desktop.importers.content_lines import HEAD_SIZE
from crm_desktop.importers.formats import FORMATS, ImportFormat
from crm_desktop.importers.mail import mailboxes as folders
from crm_desktop.importers.mail.mailboxes import (
    Mailbox,
    ZippedMailbox,
    file_holds_mail,
    open_mailbox,
)
from crm_desktop.importers.tables import Sheet, notion, open_tables, twenty
from crm_desktop.importers.tables.opening import MAX_FILE_BYTES
from crm_desktop.importers.tables.workbook import HiddenSheet
from crm_desktop.importers.unsupported import enclosing_bundle, unsupported_format
from crm_desktop.services.features.exact_copy.package import (
    ExportPackage,
    find_package,
    packages_under,
)
from crm_desktop.services.features.importing.files import ImportFile, ZipMember, name_of, size_of


@dataclass
class ImportInputs:
    """The inputs of one import by type, and the files that were skipped."""

    encoding: str | None = None
    mailboxes: list[Mailbox] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    files: list[tuple[ImportFormat, ImportFile]] = field(default_factory=list)
    links: list[IncomingLink | SkippedValues] = field(default_factory=list)
    packages: list[ExportPackage] = field(default_factory=list)  # from `export everything`
    empty: list[str] = field(default_factory=list)
    passed_over: list[SkippedFile] = field(default_factory=list)
    # These mean something only beside a table, which may come later.
    _linkedin_messages: list[ImportFile] = field(default_factory=list)
    _notion_pages: list[ImportFile] = field(default_factory=list)

    @property
    def has_records(self) -> bool:
        return bool(self.sheets or self.files or self.links or self.packages)

    @property
    def unread(self) -> list[SkippedFile]:
        """The skipped files that may hold mail or records."""
        return [each for each in self.passed_over if isinstance(each, UnreadFile)]

    def add(self, path: Path) -> None:
        if package := find_package(path):
            self._add_package(package)
            return
        if path.is_dir() and (bundle := enclosing_bundle(f"{path.resolve().name}/part")):
            raise CrmError(f"{name_of(path)} {bundle[1]}")
        before, passed_before = self._count(), len(self.passed_over)
        packages = packages_under(path) if path.is_dir() else []
        if not packages and (mailbox := open_mailbox(path)):
            self.mailboxes.append(mailbox)
        if path.is_dir():
            self._add_folder(path, packages)
        elif self._count() == before:
            self._add_file(path)
        if self._count() == before:
            raise _nothing_in(str(path), self.passed_over[passed_before:])

    def join_related(self) -> None:
        """Attaches Notion pages and LinkedIn messages to their tables, once all files are added."""
        self._join_notion_pages()
        self.files.sort(key=lambda each: FORMATS.index(each[0]))
        if not self._linkedin_messages:
            return
        if connections := linkedin.connected_profiles(self.sheets):
            read = partial(linkedin.read_messages, connections)
            messages = ImportFormat("messages", (), MAX_FILE_BYTES, linkedin.holds_messages, read)
            self.files += [(messages, file) for file in self._linkedin_messages]
            return
        reason = "LinkedIn's messages are imported along with its Connections.csv."
        self.passed_over += [UnreadFile(name_of(file), reason) for file in self._linkedin_messages]
        if not (self.has_records or self.mailboxes):
            raise _nothing_in("these files", self.passed_over)

    def _join_notion_pages(self) -> None:
        by_folder: defaultdict[str, list[ImportFile]] = defaultdict(list)
        for page in self._notion_pages:
            path = page if isinstance(page, Path) else PurePosixPath(page.name)
            by_folder[path.parent.name].append(page)
        unplaced = []
        for at, sheet in enumerate(self.sheets):
            names = notion.pages_folder(sheet)
            if pages := [page for name in names for page in by_folder.pop(name, ())]:
                self.sheets[at], rest = notion.with_pages(sheet, pages)
                unplaced += rest
        unplaced += [page for pages in by_folder.values() for page in pages]
        reason = "it is a Notion page that belongs to no one row of a database"
        self.passed_over += [SkippedFile(name_of(page), reason) for page in unplaced]

    def _count(self) -> int:
        found = self.mailboxes, self.sheets, self.files, self.links, self.packages, self.empty
        return sum(len(each) for each in (*found, self._linkedin_messages))

    def _add_package(self, package: ExportPackage) -> None:
        self.packages.append(package)
        members = [file for file in package.other_files if isinstance(file, ZipMember)]
        self._add_members(members)
        for path in (file for file in package.other_files if isinstance(file, Path)):
            self._add_from_folder(path, name_of(path), with_mail=True)

    def _add_folder(self, folder: Path, packages: Sequence[ExportPackage]) -> None:
        """Beside an export, whose mail comes with it, each file of mail is a mailbox of its own."""
        for package in packages:
            self._add_package(package)
        files = {
            file.name: Path(file.path)
            for file in folders.walk(folder.resolve())
            if not file.fault and (packages or not file.should_be_mail)
            if not any(Path(file.path).is_relative_to(package.path) for package in packages)
        }
        reasons = tables_to_skip(files, lambda name: _head_if_readable(files[name]))
        for name, path in files.items():
            if bundle := enclosing_bundle(name):
                if (passed_over := unsupported_file(*bundle)) not in self.passed_over[-1:]:
                    self.passed_over.append(passed_over)
            elif name in reasons:
                self.passed_over.append(SkippedFile(name, reasons[name]))
            else:
                self._add_from_folder(path, name, with_mail=bool(packages))

    def _add_from_folder(self, path: Path, name: str, *, with_mail: bool) -> None:
        with suppress(OSError):
            if file_holds_mail(path):
                self.mailboxes += [Mailbox(path)] if with_mail else []
                return
        if may_hold_records(name) or path.suffix.lower() == ".zip":
            self._add_if_readable(path, name)
            return
        kind = None
        with suppress(OSError), path.open("rb") as stream:
            kind = unsupported_format(stream, name)
        self.passed_over.append(unsupported_file(name, kind))

    def _add_archive(self, path: Path) -> None:
        if package := find_package(path):
            self._add_package(package)
            return
        members, passed_over = open_archive(path)
        self.passed_over += passed_over
        self._add_members(members)

    def _add_members(self, members: Sequence[ZipMember]) -> None:
        if mail := [member for member in members if may_hold_mail(member.name)]:
            self.mailboxes.append(ZippedMailbox(mail))
        for member in members:
            if may_hold_records(member.name):
                self._add_if_readable(member, member.name)
            elif not may_hold_mail(member.name):
                self.passed_over.append(SkippedFile(member.name, NOT_IMPORTABLE))

    def _add_if_readable(self, file: ImportFile, name: str) -> None:
        """One stray file does not hold up the folder or zip that it is in."""
        if notion.is_notion_page(name):
            self._notion_pages.append(file)
            return
        try:
            self._add_file(file)
        except CrmError as error:
            is_stray = name.lower().endswith(".json")  # settings, more often than records
            self.passed_over.append((SkippedFile if is_stray else UnreadFile)(name, str(error)))

    def _add_file(self, file: ImportFile) -> None:
        head = _head(file)
        if isinstance(file, Path) and head and is_archive(file) and not _is_unsupported(file):
            self._add_archive(file)
        elif found := next((each for each in FORMATS if each.recognises(head)), None):
            if size_of(file) > found.largest:
                limit = f"{found.largest >> 20:,} MB for {found.noun}"
                raise CrmError(f"{name_of(file)} is over the limit of {limit}.")
            self.files.append((found, file))
        elif head and size_of(file) > MAX_FILE_BYTES:
            self._add_tables(file)
        elif linkedin.holds_messages(head):
            self._linkedin_messages.append(file)
        elif twenty.lists_targets(head):
            links = list(twenty.read_targets(file))
            self.links += links
            self.empty += [] if links else [name_of(file)]
        else:
            self._add_tables(file)

    def _add_tables(self, file: ImportFile) -> None:
        sheets = open_tables(file, self.encoding)
        for sheet in sheets:
            if sheet.header:
                self.sheets.append(sheet)
            elif isinstance(sheet, HiddenSheet):
                self.passed_over.append(
                    SkippedFile(sheet.name, "it is hidden; show it to import it")
                )
            else:
                reason = "it has no header row that names its columns"
                self.passed_over.append(SkippedFile(sheet.name, reason))
        if not sheets:
            self.empty.append(name_of(file))


def detect_inputs(paths: Sequence[Path], encoding: str | None = None) -> ImportInputs:
    """Refuses a file of the wrong kind, or one past a limit, before anything is written."""
    inputs = ImportInputs(encoding)
    # The files of an unpacked export may all have been picked at once.
    reasons = tables_to_skip(
        (path.as_posix() for path in paths), lambda name: _head_if_readable(Path(name))
    )
    is_picked_alone = len(reasons) == len(set(paths))
    for path in dict.fromkeys(paths):
        if not is_picked_alone and (reason := reasons.get(path.as_posix())):
            inputs.passed_over.append(SkippedFile(name_of(path), reason))
        else:
            inputs.add(path)
    inputs.join_related()
    inputs.sheets = list(_with_unique_names(inputs.sheets))
    return inputs


def _nothing_in(place: str, passed_over: Sequence[SkippedFile]) -> CrmError:
    unread = [each for each in passed_over if isinstance(each, UnreadFile)]
    named = [each for each in passed_over if each.reason != NOT_IMPORTABLE]
    why = "".join(
        f" {name}: {reason}" for name, reason in unread[:3] or (named or passed_over)[-1:]
    )
    return CrmError(f"There is no mail, calendar or list of records in {place}.{why}")


def _is_unsupported(path: Path) -> bool:
    with path.open("rb") as stream:
        return unsupported_format(stream, path.name) is not None


def _head(file: ImportFile) -> bytes:
    if isinstance(file, Path) and not file.is_file():
        return b""  # a pipe or device, which reading would use up
    try:
        with file.open("rb") as stream:
            return stream.read(HEAD_SIZE)
    except OSError as error:
        raise CrmError(f"Cannot read {name_of(file)}: {error.strerror}.") from error


def _head_if_readable(path: Path) -> bytes:
    with suppress(CrmError):
        return _head(path)
    return b""


def _with_unique_names(sheets: list[Sheet]) -> Iterator[Sheet]:
    """Numbers repeated names, such as "export.csv": corrections find their table by its name."""
    seen: Counter[str] = Counter()
    for sheet in sheets:
        seen[sheet.name] += 1
        number = seen[sheet.name]
        yield replace(sheet, name=f"{sheet.name} ({number})") if number > 1 else sheet
