"""Imports whatever files it is given, as one step to undo."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import UUID

from crm_desktop import CrmError
from crm_desktop.domain.ids import ids_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.spreadsheet import FORMER_EMAILS
from crm_desktop.domain.values import parse_address, parse_domain
from crm_desktop.importers.detection import ImportInputs, detect_inputs
from crm_desktop.importers.mail.filters import MailFilter
from crm_desktop.importers.mail.run import MailImport
from crm_desktop.importers.planning import PlannedSheet, plan_tables, remember_corrections
from crm_desktop.importers.records import RecordImport
from crm_desktop.importers.tables import Sheet
from crm_desktop.importers.tables.headers import header_key
from crm_desktop.importers.tables.systems import OWN
from crm_desktop.importers.tables.targets import RowKind
from crm_desktop.services.core.database_health import refresh_if_doubled, tidy_after_bulk_work
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.duplicates.auto_merge import auto_merge_after_import
from crm_desktop.services.crm.mail.import_checkpoints import (
    ImportCheckpoint,
    end_import,
    running_import,
)
from crm_desktop.services.crm.mail.own_address_edits import my_addresses
from crm_desktop.services.crm.mail.strangers import list_strangers
from crm_desktop.services.crm.purge.bad_row_files import FOLDER
from crm_desktop.services.features.exact_copy.importing import import_package
from crm_desktop.services.features.export.columns import PRIVATE_LINKS
from crm_desktop.services.features.importing.links import link_awaited
from crm_desktop.services.features.importing.report import (
    MOST_STRANGERS_COUNTED,
    ImportReport,
    ImportRequest,
)
from crm_desktop.services.features.importing.transactions import ChangeFactory, committing_changes
from crm_desktop.system.progress import WorkCancelled

_WITHOUT_RULES = (
    "An earlier version wrote this export, without private rules and private pipelines. "
    "Set those again before you turn on a hosted model or MCP."
)


def run_import(
    store: Store,
    request: ImportRequest,
    on_progress: Callable[[ImportReport], None] = lambda _: None,
    is_cancelled: Callable[[], bool] = lambda: False,
    inputs: ImportInputs | None = None,
) -> ImportReport:
    """Runs or resumes an import. What was stored before a cancel or a crash stays."""
    inputs = inputs or detect_inputs(request.paths, request.encoding)
    rules, planned = _mail_filter(store, request), _confirmed_plans(store, inputs, request)
    _check_choices(inputs, rules)
    fingerprint = _fingerprint(request, inputs, rules)
    with running_import(store, fingerprint, request.to_json()) as checkpoint:
        job = _Import(store, request, inputs, checkpoint, on_progress, is_cancelled)
        try:
            job.run(planned)
        except WorkCancelled:
            job.report.cancelled = True
    report = job.report
    unread = inputs.unread
    report.note_files(inputs.empty, [each for each in inputs.passed_over if each not in unread])
    for name, why in unread:
        report.note_unread(name, why)
    if report.meetings_added and report.contacts and not job.rules.own_addresses:
        report.remark("If you were made a contact yourself, undo, and say which address is yours.")
    tidy_after_bulk_work(store)
    return report


def own_addresses_for(store: Store, request: ImportRequest) -> frozenset[str]:
    return my_addresses(store) | set(map(parse_address, request.own_addresses))


def marking_private_links(transaction: ChangeFactory, sheets: Iterable[Sheet]) -> ChangeFactory:
    """Wraps a transaction factory, to mark as private the new records that an export lists so.

    Each is marked in the transaction that creates it, under the id that the table gives it.
    """
    private = {record_id for sheet in sheets for record_id in _private_ids(sheet)}

    @contextmanager
    def marking() -> Iterator[Change]:
        with transaction() as change:
            yield change
            for table in map(table_of, RecordKind):
                made = private.intersection(change.created(table))
                change.update(table, {record_id: {"private": True} for record_id in made})

    return marking


def _private_ids(sheet: Sheet) -> Iterator[UUID]:
    for at, header in enumerate(sheet.header):
        if header_key(header) == header_key(PRIVATE_LINKS.label):
            for row in sheet.rows():
                yield from ids_in("".join(row.cells[at : at + 1]))


@dataclass
class _Import:
    """Each stage raises Stopped if it is cancelled."""

    store: Store
    request: ImportRequest
    inputs: ImportInputs
    checkpoint: ImportCheckpoint
    on_progress: Callable[[ImportReport], None]
    is_cancelled: Callable[[], bool]

    def __post_init__(self) -> None:
        self.report = ImportReport(**self.checkpoint.progress.get("report", {}))
        self.report.cancelled = False
        self.rules = _mail_filter(self.store, self.request)

    def run(self, planned: Sequence[PlannedSheet]) -> None:
        """Imports this CRM's exports first, for their ids, then mail, then the other rows."""
        inputs = self.inputs
        own = [(sheet, plan) for sheet, plan in planned if plan.system == OWN.name]
        others = [(sheet, plan) for sheet, plan in planned if plan.system != OWN.name]
        if not self.checkpoint.progress:  # else it had come as far as the mail
            self._import_packages()
            self._import_rows(replace(inputs, files=[], links=[]), own)
            self.report.fraction = 0 if inputs.mailboxes or others else 1
        if inputs.mailboxes:
            self._import_mail()
        self._import_rows(inputs, others)
        if planned or inputs.files or inputs.links or inputs.mailboxes:
            self._merge_duplicates()
        else:  # Those whom an exact copy keeps apart stay apart.
            with self._transaction()() as change:
                link_awaited(change)
        if any(p.kind == RowKind.CONTACTS and FORMER_EMAILS.label not in s.header for s, p in own):
            self.report.remark(_WITHOUT_RULES)
        end_import(self.store, self.checkpoint.group_id)

    def _transaction(self) -> ChangeFactory:
        step = self.checkpoint.group_id, self.request.label
        return committing_changes(self.store, *step, self.rules.own_addresses)

    def _import_packages(self) -> None:
        def watch(fraction: float) -> None:
            if self.is_cancelled():
                raise WorkCancelled
            self.report.fraction = fraction
            self.on_progress(self.report)

        step = self.checkpoint.group_id, self.request.label
        for package in self.inputs.packages:
            import_package(self.store, package, *step, self.report, watch)
            self.rules = _mail_filter(self.store, self.request)

    def _import_mail(self) -> None:
        self.report.had_mail = True
        mail = self.inputs.mailboxes, self.rules, self.report
        callbacks = self.on_progress, self.is_cancelled
        job = MailImport(self.store, self.checkpoint, self.request.label, *mail, *callbacks)
        self.report = job.run()
        self.report.strangers = len(list_strangers(self.store, MOST_STRANGERS_COUNTED))
        if self.report.fraction < 1:
            raise WorkCancelled

    def _import_rows(self, inputs: ImportInputs, planned: Sequence[PlannedSheet]) -> None:
        if not (planned or inputs.files or inputs.links):
            return
        report, rejects = self.report, self.store.location.data_dir / FOLDER
        for sheet in (sheet for sheet, _ in planned if sheet.code_page):
            report.remark(f"{sheet.name} is not Unicode, and was read as {sheet.code_page}.")
        watch = _progress_callback(self.store, report, self.on_progress)
        transaction = marking_private_links(self._transaction(), (sheet for sheet, _ in planned))
        job = RecordImport(transaction, report, watch, self.is_cancelled, rejects)
        if not job.run(inputs, planned):
            raise WorkCancelled

    def _merge_duplicates(self) -> None:
        merged, report = auto_merge_after_import(self._transaction()), self.report
        report.contacts = max(0, report.contacts - merged[RecordKind.CONTACT])
        report.companies = max(0, report.companies - merged[RecordKind.COMPANY])


def _confirmed_plans(
    store: Store, inputs: ImportInputs, request: ImportRequest
) -> list[PlannedSheet]:
    planned = plan_tables(store, inputs.sheets, request)
    if questions := [each for _, plan in planned for each in plan.questions]:
        raise CrmError("\n".join(map(str, questions)))
    remember_corrections(store, request, planned)
    return planned


def _check_choices(inputs: ImportInputs, rules: MailFilter) -> None:
    if not inputs.packages:
        if any(mailbox.size for mailbox in inputs.mailboxes) and not rules.own_addresses:
            raise CrmError("Say which address is yours, so that your mail can be told from theirs.")
    elif rules.since or rules.without_labels or rules.without_domains:
        raise CrmError(
            f"{inputs.packages[0].name} is an export of a whole CRM, and comes in whole. "
            "To leave some mail out, unpack it and import its mail.mbox and tables."
        )


def _progress_callback(
    store: Store, report: ImportReport, on_progress: Callable[[ImportReport], None]
) -> Callable[[], None]:
    before = 0

    def on_stored() -> None:
        nonlocal before
        now = report.rows_added + report.meetings_added
        refresh_if_doubled(store, before, now)
        before = now
        on_progress(report)

    return on_stored


def _mail_filter(store: Store, request: ImportRequest) -> MailFilter:
    return MailFilter(
        own_addresses_for(store, request),
        frozenset(request.without_labels),
        frozenset(map(parse_domain, request.without_domains)),
        request.since,
    )


def _fingerprint(request: ImportRequest, inputs: ImportInputs, rules: MailFilter) -> str:
    """Identifies the files and filters, since a checkpoint is valid only for the very same ones."""
    mail = [(str(box.path), box.size, box.path.stat().st_mtime_ns) for box in inputs.mailboxes]
    paths = sorted(str(path.resolve()) for path in request.paths)
    choices = map(sorted, (rules.own_addresses, rules.without_labels, rules.without_domains))
    return hashlib.sha256(ascii((mail, paths, *choices, rules.since)).encode()).hexdigest()
