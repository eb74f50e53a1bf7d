"""Every kind of task, and the order of the stages of research."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from pydantic import ValidationError

from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.service_errors import NeedsPerson, Passing
from crm_desktop.host.child import ChildFailure, Runner
from crm_desktop.host.research.handler import Handler
from crm_desktop.host.research.model_stage import MODEL
from crm_desktop.host.run import Access, Run
from crm_desktop.host.sources.requests import outcome_of
from crm_desktop.host.tools import call_tool
from crm_desktop.host.tools.reading import PAGE_MESSAGES, show_mail
from crm_desktop.protocol.research import Assignment, Report
from crm_desktop.protocol.rpc import RpcError
from crm_desktop.protocol.web import WebAssignment
from crm_desktop.services.core.agent_control import agents_run_here
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.queue import Priority, TaskKind, queue
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.duplicates.auto_merge import join_researched
from crm_desktop.services.crm.job_changes.detection import note_job_changes
from crm_desktop.services.crm.privacy.conditions import private_records
from crm_desktop.services.crm.records.redirects import resolve_all
from crm_desktop.services.features.research import Connection
from crm_desktop.services.features.research.history_lookups import unread_mail
from crm_desktop.services.features.research.leases import Task
from crm_desktop.services.features.research.planning import note_visits, pass_on
from crm_desktop.services.features.research.read_scope import Reach
from crm_desktop.services.features.sources.catalogue import SITE, Source
from crm_desktop.services.features.sources.settings import sources_on
from crm_desktop.services.features.sources.subjects import load_known

_ROOM = 600_000

_SECONDS = 300
_SOONEST_RETRY = timedelta(minutes=15)
_SITE_RETRY = timedelta(days=1)

# Cheapest first, so that each stage is left only what those before it could not find.
_STAGES = TaskKind.WEB, TaskKind.MODEL
_FOLLOWERS: dict[str, tuple[str, ...]] = {
    TaskKind.RESEARCH: _STAGES,
    TaskKind.RECHECK: _STAGES,
    TaskKind.WEB: _STAGES[1:],
}


def _read_ahead(runs: Sequence[Run]) -> None:
    wanted = {run.subject.id: run.task.unread_since for run in runs if run.subject and run.task}
    if wanted:
        with runs[0].store.transaction() as connection:
            mail = unread_mail(connection, wanted, PAGE_MESSAGES + 1)
        for run in runs:
            run.read_ahead = mail.get(run.subject.id, []) if run.subject else []


def _read_mail(run: Run, runner: Runner) -> None:
    subject = run.subject
    if not run.task or not subject or not run.read_ahead:
        return
    run.room = _ROOM
    assignment = Assignment(
        record=subject.id,
        name=subject.name,
        addresses=sorted(subject.addresses),
        reason=run.task.reason,
        unread=show_mail(run, run.read_ahead),
    )
    answer = runner.call(run, "research", dict(assignment))
    try:
        report = Report.model_validate(answer or {})
    except ValidationError:
        raise ChildFailure("The agent sent a malformed report.") from None
    for call in report.calls:
        with suppress(RpcError):  # The gate has the last word.
            call_tool(run, call.tool, call.arguments)


RESEARCH = Handler(TaskKind.RESEARCH, _read_mail, prepare=_read_ahead)
RECHECK = Handler(TaskKind.RECHECK, _read_mail, prepare=_read_ahead)


def _research(run: Run, runner: Runner) -> None:
    if not (subject := run.subject):
        return
    with run.store.transaction() as connection:
        if private_records(connection, subject.kind, [subject.id]):
            return
    run.reach, run.access = Reach(withholds_private=True, mail=False), run.access | Access.WEB
    run.room = 100_000
    known = run.once(load_known, subject.ref)
    assignment = WebAssignment(
        record=subject.id,
        is_company=subject.kind is RecordKind.COMPANY,
        name=known.name,
        blanks=list(known.blanks),
    )
    runner.call(run, "research_web", assignment.model_dump(mode="json"), timeout=_SECONDS)
    _see_to_setbacks(run, subject.id)


def _see_to_setbacks(run: Run, record_id: UUID) -> None:
    """If no source answered, the task waits. Otherwise it ends, and comes back for the rest."""
    outcome = outcome_of(run)
    passing = [(source, each) for source, each in outcome.setbacks if isinstance(each, Passing)]
    # A site that is down holds up only its own record.
    of_services = [trouble for source, trouble in passing if source is not SITE]
    if of_services and not (outcome.answered or run.writes):
        raise of_services[0]
    waits = [
        (_wait_after(source, trouble), str(trouble))
        for source, trouble in passing
        if not isinstance(trouble, NeedsPerson)
    ]
    if waits:
        wait, reason = min(waits)
        again = [record_id], Priority.SWEEP, reason, TaskKind.WEB
        run.writes.append(lambda change: queue(change.connection, *again, wait=wait))


def _wait_after(source: Source, trouble: Passing) -> timedelta:
    asked = timedelta(seconds=trouble.retry_after)
    return _SITE_RETRY if source is SITE else max(_SOONEST_RETRY, asked)


WEB = Handler(
    TaskKind.WEB,
    _research,
    slow=True,
    enabled=lambda connection: bool(sources_on(connection)),
    goes_outside=lambda _: True,
)

HANDLERS: list[Handler] = [
    RESEARCH,
    RECHECK,
    WEB,
    MODEL,
]


def later_stages(store: Store, connection: Connection) -> list[str]:
    """Those that are on. A device's own queue gets none unless it is the one to work them."""
    if not store.location.database_url and not agents_run_here(store, connection):
        return []
    return [each.kind for each in HANDLERS if each.kind in _STAGES and each.enabled(connection)]


def follow_up(store: Store, change: Change, finished: Sequence[Task]) -> None:
    """What comes of finished tasks once their evidence is weighed: merges, job changes, a stage."""
    connection, stages = change.connection, later_stages(store, change.connection)
    outside = {each.kind for each in HANDLERS if each.goes_outside(connection)}
    alike: defaultdict[tuple[str, int, str], set[UUID]] = defaultdict(set)
    subjects = {task.subject.id for task in finished if task.subject}
    join_researched(store.within(connection), subjects)
    now = resolve_all(connection, subjects)
    for task in finished:
        if task.subject:
            alike[task.kind, task.priority, task.reason].add(now[task.subject.id])
    note_job_changes(change, set(now.values()))
    for (kind, priority, reason), some in alike.items():
        ids = sorted(some)
        if kind in stages:
            note_visits(change, kind, ids)
        for stage in _FOLLOWERS.get(kind, ()):
            if stage in stages:
                # Whoever one stage has seen lately goes straight on to the next.
                taken = pass_on(
                    connection, ids, stage, priority, reason, withholds_private=stage in outside
                )
                ids = [each for each in ids if each not in taken]
