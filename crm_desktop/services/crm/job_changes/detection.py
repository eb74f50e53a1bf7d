"""Detects job changes from employer facts, and adds or withdraws their follow-up tasks."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, exists, func, select, text

from crm_desktop.db.bulk import AnySelect, among, batches
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.agent import job_changes
from crm_desktop.db.tables.behaviour import row_id
from crm_desktop.db.tables.facts import facts
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.domain.claims import Claim, ClaimStatus, resolve_field_claims
from crm_desktop.domain.employers import may_be_same_employer
from crm_desktop.domain.evidence import ConfidenceBand, confidence_band
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor, Stamp
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.queue import EVER, NEWS_SPAN
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.edits import ActivityWithRecords, write_activities
from crm_desktop.services.crm.facts.inputs import FactInputs, load_fact_inputs
from crm_desktop.services.crm.mail.rows import PartyRole

# Only the newest receipt of a source is kept, so the first sighting is looked up in their mail.
_FIRST_MENTION = text(f"""
    SELECT min(first.sent_at) FROM unnest(CAST(:addresses AS text[])) AS theirs (address), LATERAL (
        SELECT party.sent_at FROM message_parties AS party
        JOIN messages AS m ON m.id = party.message_id
        WHERE party.address = theirs.address AND party.role = '{PartyRole.SENDER.value}'
          AND party.sent_at > :after AND strpos(lower(m.body), lower(:employer)) > 0
        ORDER BY party.sent_at LIMIT 1
    ) AS first
""")

_REVIEWED = "job_changes/reviewed_at"
_LONGEST_WRITE = timedelta(minutes=1)  # A change is dated before it is committed.
_CONGRATULATE = "Congratulate "

# A follow-up that the founder has not touched goes when its reason does.
_ORPHANED_TASKS = select(activities.c.id).where(
    activities.c.kind == ActivityKind.TASK.value,
    activities.c.done_at.is_(None),
    activities.c.origin == Actor.AGENT.value,
    activities.c.subject.startswith(_CONGRATULATE),
    activities.c.stamps == {},
    ~exists().where(job_changes.c.task_id == activities.c.id),
)


class EmployerMove(NamedTuple):
    contact_id: UUID
    name: str
    fact_id: UUID
    employer: str
    previous: str
    at: datetime
    is_current: bool  # of a live contact, who has not moved on since


def find_moves(connection: Connection, contact_ids: Collection[UUID]) -> list[EmployerMove]:
    with_several = (
        select(facts.c.contact_id)
        .where(among(facts.c.contact_id, contact_ids), facts.c.field == "employer")
        .group_by(facts.c.contact_id)
        .having(func.count() > 1)
    )
    ids = connection.scalars(with_several).all()
    all_inputs = load_fact_inputs(connection, ids).values() if ids else ()
    return [move for inputs in all_inputs for move in _moves(connection, inputs)]


def _moves(connection: Connection, inputs: FactInputs) -> Iterator[EmployerMove]:
    person, jobs = inputs.record, _jobs(inputs.claims()["employer"])
    addresses = [address.value for address in inputs.addresses]
    for old, new in pairwise(jobs):
        employer = new.newest.value
        values = {"addresses": addresses, "after": old.newest.at, "employer": employer}
        sightings = [item.at for item in new.evidence if item.primary and item.at >= old.newest.at]
        at = min(filter(None, (connection.scalar(_FIRST_MENTION, values), *sightings)))
        is_current = new is jobs[-1] and person["archived_at"] is None
        yield EmployerMove(
            person["id"], person["name"], new.id, employer, old.newest.value, at, is_current
        )


def _jobs(claims: Sequence[Claim]) -> list[Claim]:
    """The verified employers, oldest first. "Acme" and then "Acme Robotics" are one."""
    statuses = resolve_field_claims(claims, Stamp(), None)
    verified = (
        claim
        for claim in claims
        if statuses[claim.id] in (ClaimStatus.APPLIED, ClaimStatus.SUPERSEDED)
        and confidence_band(list(claim.evidence)) is ConfidenceBand.VERIFIED
    )
    jobs: list[Claim] = []
    for claim in sorted(verified, key=lambda claim: claim.newest.recency):
        if jobs and may_be_same_employer(jobs[-1].newest.value, claim.newest.value):
            jobs.pop()
        jobs.append(claim)
    return jobs


def review_job_changes(store: Store) -> None:
    """Catches up with changes outside research: dismissals, merges, undone imports, sync."""
    with store.transaction() as connection:
        reviewed = datetime.fromisoformat(device_setting(connection, _REVIEWED, EVER.isoformat()))
        since, now = reviewed - _LONGEST_WRITE, datetime.now(UTC)
        ids = connection.scalars(_contacts_to_review(since)).all()
        taskless = _restored_without_task(connection, since)
        has_work = ids or taskless or connection.scalar(_ORPHANED_TASKS.limit(1))
    if has_work:
        with writing(store, "Note job changes", Actor.AGENT, step=None) as change:
            change.update(job_changes, {row_id: {"task_id": None} for row_id in taskless})
            note_job_changes(change, {*ids, *taskless.values()})
            _delete_orphaned_tasks(change)
            set_device_setting(change.connection, _REVIEWED, now.isoformat())


def _contacts_to_review(since: datetime) -> AnySelect:
    """The contacts with several employers, or a job change, whose claims were weighed anew."""
    has_moved = facts.c.contact_id.in_(select(job_changes.c.contact_id))
    return (
        select(facts.c.contact_id)
        .where(facts.c.field == "employer")
        .group_by(facts.c.contact_id)
        .having(func.max(facts.c.status_at) >= since, (func.count() > 1) | has_moved)
    )


def _restored_without_task(connection: Connection, since: datetime) -> dict[UUID, UUID]:
    """Job changes that an undo brought back after their task was withdrawn, with their contacts.

    A task that the founder deleted is missing too, and stays so.
    """
    journal = select(change_sets.c.actor).join_from(changes, change_sets)
    restored = journal.with_only_columns(func.unnest(changes.c.row_ids)).where(
        change_sets.c.reverts.is_not(None),
        change_sets.c.at >= since,
        changes.c.table_name == job_changes.name,
    )
    without_task = select(job_changes).where(
        job_changes.c.task_id.is_not(None),
        ~exists().where(activities.c.id == job_changes.c.task_id),
        job_changes.c.id.in_(restored),
    )
    last_deleter = journal.where(changes.c.action == "delete").order_by(changes.c.id.desc())
    return {
        row.id: row.contact_id
        for row in connection.execute(without_task).all()
        if connection.scalar(last_deleter.where(changes.c.row_ids.contains([row.task_id])))
        == Actor.AGENT
    }


def note_job_changes(change: Change, contact_ids: Collection[UUID]) -> None:
    for ids in batches(contact_ids):
        _update_batch(change, ids)


def _delete_orphaned_tasks(change: Change) -> None:
    change.delete(activities, change.connection.scalars(_ORPHANED_TASKS).all(), restorable=False)


def _update_batch(change: Change, ids: list[UUID]) -> None:
    query = select(job_changes).where(among(job_changes.c.contact_id, ids))
    stored = {row.fact_id: row for row in change.connection.execute(query)}
    moves = find_moves(change.connection, ids)
    if not stored and not moves:
        return
    rows, tasks = [], []
    for move in moves:
        known = stored.pop(move.fact_id, None)
        if known and known.previous == move.previous:  # A page is dated by its latest reading.
            move = move._replace(at=min(move.at, known.at))
        row = _row(move, known.id if known else None)
        if move.is_current and move.at > change.at - NEWS_SPAN:
            had_task = known and known.task_id
            row["task_id"] = had_task or derived_id("follow-up", row["id"])
            if not had_task:
                tasks.append(_follow_up(move, row["task_id"], change.at))
        elif known and known.at == move.at and move.is_current:
            row["task_id"] = known.task_id  # It was news when the task was made.
        rows.append(row)
    change.delete(job_changes, [row.id for row in stored.values()], restorable=False)
    change.put(job_changes, rows)
    write_activities(change, tasks)
    _delete_orphaned_tasks(change)


def _row(move: EmployerMove, known_id: UUID | None) -> dict[str, Any]:
    said = {name: getattr(move, name) for name in ("employer", "previous", "at")}
    keys = {"contact_id": move.contact_id, "fact_id": move.fact_id}
    return {"id": known_id or row_id(job_changes, keys), **keys, **said, "task_id": None}


def _follow_up(move: EmployerMove, task_id: UUID, now: datetime) -> ActivityWithRecords:
    subject = f"{_CONGRATULATE}{move.name} on joining {move.employer}"
    task = Activity(ActivityKind.TASK, subject, at=now, due_on=now.astimezone().date(), id=task_id)
    return task, [Ref(RecordKind.CONTACT, move.contact_id)]
