"""The stages of research, cheapest first: mail, web sources, a model. Each has a handler."""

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
from crm_desktop.services.core.agent_control import is_agents_device
from crm_desktop.services.core.queue import Priority, TaskKind, queue
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.research.follow_up import STAGES
from crm_desktop.services.features.research.history_lookups import read_unread_mail
from crm_desktop.services.features.research.read_scope import Reach, is_private_record
from crm_desktop.services.features.sources.catalogue import SITE, Source
from crm_desktop.services.features.sources.settings import enabled_sources
from crm_desktop.services.features.sources.subjects import load_known

_ROOM = 600_000

_SECONDS = 300
_SOONEST_RETRY = timedelta(minutes=15)
_SITE_RETRY = timedelta(days=1)


def _read_ahead(runs: Sequence[Run]) -> None:
    wanted = {run.subject.id: run.task.unread_since for run in runs if run.subject and run.task}
    if wanted:
        mail = read_unread_mail(runs[0].store, wanted, PAGE_MESSAGES + 1)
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
    if is_private_record(run.store, subject.ref):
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
    temporary = [(source, each) for source, each in outcome.setbacks if isinstance(each, Passing)]
    # A site that is down holds up only its own record.
    of_services = [error for source, error in temporary if source is not SITE]
    if of_services and not (outcome.answered or run.writes):
        raise of_services[0]
    waits = [
        (_wait_after(source, error), str(error))
        for source, error in temporary
        if not isinstance(error, NeedsPerson)
    ]
    if waits:
        wait, reason = min(waits)
        again = [record_id], Priority.SWEEP, reason, TaskKind.WEB
        run.writes.append(lambda change: queue(change.connection, *again, wait=wait))


def _wait_after(source: Source, error: Passing) -> timedelta:
    asked = timedelta(seconds=error.retry_after)
    return _SITE_RETRY if source is SITE else max(_SOONEST_RETRY, asked)


WEB = Handler(
    TaskKind.WEB,
    _research,
    slow=True,
    enabled=lambda store: bool(enabled_sources(store)),
    goes_outside=lambda _: True,
)

HANDLERS: list[Handler] = [
    RESEARCH,
    RECHECK,
    WEB,
    MODEL,
]


def later_stages(store: Store) -> dict[str, bool]:
    """The enabled stages after mail, each with whether it sends a record off this computer.

    Empty on a device that does not run the agents.
    """
    if not store.location.database_url and not is_agents_device(store):
        return {}
    on = (each for each in HANDLERS if each.kind in STAGES and each.enabled(store))
    return {each.kind: each.goes_outside(store) for each in on}
