"""The imports that the window runs in a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crm_desktop.importers.detection import detect_inputs
from crm_desktop.importers.mail.survey import survey
from crm_desktop.importers.planning import plan_tables
from crm_desktop.importers.records import RecordImport
from crm_desktop.importers.run import own_addresses_for, run_import
from crm_desktop.importers.tables import KnownCustom, TablePlan
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.features.exact_copy.importing import describe_package
from crm_desktop.services.features.importing.custom_fields import read_custom_columns
from crm_desktop.services.features.importing.report import ImportReport, ImportRequest
from crm_desktop.services.features.importing.transactions import dry_run_changes
from crm_desktop.services.opening import open_store
from crm_desktop.system.worker import WorkerChannel

DRY_RUN_ROWS = 3000  # or a batch more; the window cannot save while they are tried


@dataclass(frozen=True)
class ImportPreview:
    plans: tuple[TablePlan, ...]
    known_custom: KnownCustom = field(default_factory=dict)
    code_page: str = ""  # of the first table that is not Unicode
    report: ImportReport | None = (
        None  # none while there are questions; cancelled if of a first part
    )


def preview_import(store: Store, request: ImportRequest) -> ImportPreview:
    """Plans the tables, then imports their first rows as a dry run that is rolled back."""
    inputs = detect_inputs(request.paths, request.encoding)
    code_page = next((sheet.code_page for sheet in inputs.sheets if sheet.code_page), "")
    planned = plan_tables(store, inputs.sheets, request)
    plans = tuple(plan for _, plan in planned)
    known = read_custom_columns(store)
    if any(plan.questions for plan in plans):
        return ImportPreview(plans, known, code_page)
    report = ImportReport()
    report.note_files(inputs.empty, inputs.passed_over)
    for package in inputs.packages:
        describe_package(package, report)
    with dry_run_changes(store, own_addresses_for(store, request)) as transaction:
        dry_run = RecordImport(
            transaction, report, is_cancelled=lambda: report.rows + report.meetings >= DRY_RUN_ROWS
        )
        report.cancelled = not dry_run.run(inputs, planned)
    return ImportPreview(plans, known, code_page, report)


def survey_job(channel: WorkerChannel, paths: Sequence[Path]) -> bool:
    """Reports whether there are records, then surveys of the mail. Returns whether there is any."""
    inputs = detect_inputs(paths)
    mailboxes = inputs.mailboxes
    channel.progress(inputs.has_records)
    for snapshot in survey(mailboxes) if mailboxes else ():
        if channel.is_cancelled():
            break
        channel.progress(snapshot)
    return bool(mailboxes)


def preview_job(
    channel: WorkerChannel, location: Location, request: ImportRequest
) -> ImportPreview:
    with open_store(location) as store:
        return preview_import(store, request)


def import_job(channel: WorkerChannel, location: Location, request: ImportRequest) -> ImportReport:
    with open_store(location) as store:
        return run_import(store, request, channel.progress, channel.is_cancelled)
