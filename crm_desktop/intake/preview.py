"""What an import of records would do, found by doing it and taking it back."""

from dataclasses import dataclass, field

from crm_desktop.intake.everything.importing import describe
from crm_desktop.intake.importing import own_addresses_for
from crm_desktop.intake.planning import plan_tables
from crm_desktop.intake.records import RecordImport
from crm_desktop.intake.report import ImportRequest, Report
from crm_desktop.intake.sources import recognise
from crm_desktop.intake.tables import KnownCustom, Plan
from crm_desktop.services.importing.custom import known_custom
from crm_desktop.services.importing.running import rehearsing
from crm_desktop.services.store import Store

REHEARSED_ROWS = 3000  # or a batch more; the window cannot save while they are tried


@dataclass(frozen=True)
class Preview:
    plans: tuple[Plan, ...]
    known_custom: KnownCustom = field(default_factory=dict)
    code_page: str = ""  # of the first table that is not Unicode
    report: Report | None = None  # none while there are questions; cancelled if of a first part


def preview(store: Store, request: ImportRequest) -> Preview:
    sources = recognise(request.paths, request.encoding)
    code_page = next((sheet.code_page for sheet in sources.sheets if sheet.code_page), "")
    planned = plan_tables(store, sources.sheets, request)
    plans = tuple(plan for _, plan in planned)
    with store.transaction() as connection:
        known = known_custom(connection)
    if any(plan.questions for plan in plans):
        return Preview(plans, known, code_page)
    report = Report()
    report.note_files(sources.empty, sources.passed_over)
    for package in sources.packages:
        describe(package, report)
    with rehearsing(store, own_addresses_for(store, request)) as turn:
        trial = RecordImport(
            turn, report, is_cancelled=lambda: report.rows + report.meetings >= REHEARSED_ROWS
        )
        report.cancelled = not trial.run(sources, planned)
    return Preview(plans, known, code_page, report)
