"""Imports whatever files it is given, as one step to undo."""

import hashlib
from collections.abc import Callable
from operator import attrgetter

from crm_desktop import CrmError
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.values import parse_address, parse_domain
from crm_desktop.intake.mail.importing import MailImport
from crm_desktop.intake.mail.rules import Rules
from crm_desktop.intake.planning import Planned, plan_tables, remember_corrections
from crm_desktop.intake.records import RecordImport
from crm_desktop.intake.report import MOST_STRANGERS_COUNTED, ImportRequest, Report
from crm_desktop.intake.sources import Sources, recognise
from crm_desktop.services.health import refresh_if_doubled, tidy_after_bulk_work
from crm_desktop.services.importing.running import Turn, committing
from crm_desktop.services.importing.links import link_awaited
from crm_desktop.system.progress import Stopped
from crm_desktop.intake.everything.importing import import_package
from crm_desktop.services.mail.checkpoints import end_import, running_import
from crm_desktop.services.mail.identity import my_addresses
from crm_desktop.services.people.joining import join_twins
from crm_desktop.services.people.rows_to_fix import FOLDER
from crm_desktop.services.people.strangers import list_strangers
from crm_desktop.services.store import Store


def run_import(
    store: Store,
    request: ImportRequest,
    on_progress: Callable[[Report], None] = lambda _: None,
    is_cancelled: Callable[[], bool] = lambda: False,
    sources: Sources | None = None,
) -> Report:
    """What was stored before a cancel or a crash stays, and the same request takes it up again."""
    sources = sources or recognise(request.paths, request.encoding)
    rules, planned = _rules(store, request), _settled_plans(store, sources, request)
    if sources.packages and (rules.since or rules.without_labels or rules.without_domains):
        raise CrmError(
            f"{sources.packages[0].name} is an export of a whole CRM, and comes in whole. "
            "To leave some mail out, unpack it and import its mail.mbox and tables."
        )
    has_mail = any(mailbox.size for mailbox in sources.mailboxes)
    if has_mail and not (rules.own_addresses or sources.packages):
        raise CrmError("Say which address is yours, so that your mail can be told from theirs.")
    fingerprint = _fingerprint(request, sources, rules)
    with running_import(store, fingerprint, request.to_json()) as checkpoint:
        report = Report(**checkpoint.progress.get("report", {}))
        if sources.packages and not checkpoint.progress:  # Mail's progress is saved after them.
            watch_packages = _package_watcher(report, on_progress, is_cancelled)
            try:
                for package in sources.packages:
                    step = checkpoint.group_id, request.label
                    import_package(store, package, *step, report, watch_packages)
            except Stopped:
                report.cancelled = True
            rules = _rules(store, request)
        if sources.mailboxes and not report.cancelled:  # first, so that rows find its people
            report.had_mail = True
            watching = on_progress, is_cancelled
            mail = sources.mailboxes, rules, report
            report = MailImport(store, checkpoint, request.label, *mail, *watching).run()
            report.cancelled = report.fraction < 1
            report.strangers = len(list_strangers(store, MOST_STRANGERS_COUNTED))
        turn = committing(store, checkpoint.group_id, request.label, rules.own_addresses)
        has_rows = bool(sources.sheets or sources.files)
        if has_rows and not report.cancelled:
            for sheet in filter(attrgetter("code_page"), sources.sheets):
                report.remark(f"{sheet.name} is not Unicode, and was read as {sheet.code_page}.")
            watch = _watcher(store, report, on_progress)
            job = RecordImport(turn, report, watch, is_cancelled, store.location.data_dir / FOLDER)
            report.cancelled = not job.run(sources, planned)
        if not report.cancelled:
            if has_rows or sources.mailboxes or not sources.packages:
                _join_twins(turn, report)
            else:  # Those whom the export keeps apart stay apart.
                with turn() as change:
                    report.links_waiting = link_awaited(change)
            end_import(store, checkpoint.group_id)
    report.note_files(sources.empty, sources.passed_over)
    for name, why in sources.unread:
        report.note_unread(name, why)
    if report.meetings_added and report.contacts and not rules.own_addresses:
        report.remark("If you were made a contact yourself, undo, and say which address is yours.")
    tidy_after_bulk_work(store)
    return report


def own_addresses_for(store: Store, request: ImportRequest) -> frozenset[str]:
    return my_addresses(store) | set(map(parse_address, request.own_addresses))


def _settled_plans(store: Store, sources: Sources, request: ImportRequest) -> list[Planned]:
    planned = plan_tables(store, sources.sheets, request)
    if questions := [each for _, plan in planned for each in plan.questions]:
        raise CrmError("\n".join(map(str, questions)))
    remember_corrections(store, request, planned)
    return planned


def _join_twins(turn: Turn, report: Report) -> None:
    joined = join_twins(turn)
    report.contacts = max(0, report.contacts - joined[RecordKind.CONTACT])
    report.companies = max(0, report.companies - joined[RecordKind.COMPANY])


def _package_watcher(
    report: Report, on_progress: Callable[[Report], None], is_cancelled: Callable[[], bool]
) -> Callable[[float], None]:
    def watch(fraction: float) -> None:
        if is_cancelled():
            raise Stopped
        report.fraction = fraction
        on_progress(report)

    return watch


def _watcher(
    store: Store, report: Report, on_progress: Callable[[Report], None]
) -> Callable[[], None]:
    before = 0

    def on_stored() -> None:
        nonlocal before
        now = report.rows_added + report.meetings_added
        refresh_if_doubled(store, before, now)
        before = now
        on_progress(report)

    return on_stored


def _rules(store: Store, request: ImportRequest) -> Rules:
    return Rules(
        own_addresses_for(store, request),
        frozenset(request.without_labels),
        frozenset(map(parse_domain, request.without_domains)),
        request.since,
    )


def _fingerprint(request: ImportRequest, sources: Sources, rules: Rules) -> str:
    """A position means something only in the very same files, read by the same rules."""
    mail = [(str(box.path), box.size, box.path.stat().st_mtime_ns) for box in sources.mailboxes]
    paths = sorted(str(path.resolve()) for path in request.paths)
    choices = map(sorted, (rules.own_addresses, rules.without_labels, rules.without_domains))
    return hashlib.sha256(ascii((mail, paths, *choices, rules.since)).encode()).hexdigest()
