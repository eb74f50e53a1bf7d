"""Queues a run for each event and each schedule that has come due. It is idempotent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, func, select, text

from crm_desktop import CrmError
from crm_desktop.db.bulk import existing
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.db.tables.team_agents import team_runs
from crm_desktop.domain.ids import derived_id, new_id
from crm_desktop.domain.manifest.schedules import due_times
from crm_desktop.domain.manifest.schema import EventName, Manifest
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.team_agents.agents import TeamAgent, agents_in
from crm_desktop.services.features.team_agents.mail_events import MAIL_EVENTS, mail_events
from crm_desktop.services.features.team_agents.runs import RunState, may_work, writing_run_state
from crm_desktop.services.features.team_agents.selection import (
    matching_records,
    read_scope_of,
    stage_ids,
)

FRESH = timedelta(days=7)  # Anything older is history.
MOST_JOB_CHANGES = 3  # from one import

MANUAL, SCHEDULE = "manual", "schedule"

_CURSOR = "team_agents/cursor"
_CLOCK_SKEW = timedelta(hours=1)  # A time further ahead came from a wrong clock.
_run = team_runs.c

Row = dict[str, Any]


class EventOccurrence(NamedTuple):
    event: EventName
    id: UUID
    at: datetime
    records: tuple[UUID, ...]
    stage_id: UUID | None = None


def _made(table: str) -> str:
    return f"""
        change_sets AS s
        JOIN changes AS c
            ON c.change_set_id = s.id AND c.action = 'create' AND c.table_name = '{table}'
        JOIN {table} AS it ON it.id = ANY(c.row_ids) AND it.created_in = s.id
    """


_IS_NEW = "s.seq > :after AND s.seq <= :head AND s.at >= :since AND s.reverts IS NULL"
_BY_HAND = "s.actor = 'human'"
# The deals, people and companies that come with accepted leads are history, unless they are recent.
_NO_LEADS = "NOT EXISTS (SELECT FROM lead_verdicts WHERE created_in = s.id)"
_NOT_FROM_OLD_LEADS = f"(it.last_contact_at >= :fresh OR {_NO_LEADS})"
# A live account brought them, by something that happened after it was connected.
_JUST_MET = """EXISTS (
    SELECT FROM accounts AS a
    WHERE a.id = s.group_id AND it.last_contact_at >= greatest(a.created_at, :since)
)"""
_ADDED: dict[EventName, str] = {"contact.created": "contacts", "company.created": "companies"}
_MOVES = text(f"""
    SELECT it.id, s.at, it.deal_id, it.stage_id, stages.outcome, (
        SELECT outcome FROM stage_moves AS earlier JOIN stages ON stages.id = earlier.stage_id
        WHERE earlier.deal_id = it.deal_id AND earlier.at <= it.at AND earlier.id <> it.id
        ORDER BY earlier.at DESC LIMIT 1
    ) AS was, deals.created_in = s.id AS is_new
    FROM {_made("stage_moves")}
    JOIN stages ON stages.id = it.stage_id JOIN deals ON deals.id = it.deal_id
    WHERE {_IS_NEW} AND {_BY_HAND} AND (it.at >= :fresh OR {_NO_LEADS}) ORDER BY s.seq
""")
_JOB_CHANGES = text(f"""
    SELECT it.id, s.at, it.contact_id FROM {_made("job_changes")}
    WHERE {_IS_NEW} AND it.at >= :fresh AND s.actor <> 'import'
""")
# The mail that revealed one is the last stored that names an employer of theirs. It was imported
# unless a live account brought it, and it was sent after that was connected.
_BEYOND_AN_IMPORTS_SHARE = text(f"""
    SELECT id FROM (
        SELECT it.id, row_number() OVER (PARTITION BY mail.group_id ORDER BY s.seq, it.id) AS place
        FROM job_changes AS it JOIN change_sets AS s ON s.id = it.created_in, LATERAL (
            SELECT stored.group_id, m.sent_at FROM facts
            JOIN evidence ON evidence.fact_id = facts.id
            JOIN messages AS m ON m.id = evidence.message_id
            JOIN change_sets AS stored ON stored.id = m.created_in
            WHERE facts.contact_id = it.contact_id AND facts.field = 'employer'
                AND stored.seq < s.seq AND stored.at >= s.at - :span
            ORDER BY stored.seq DESC LIMIT 1
        ) AS mail
        WHERE it.at >= s.at - :span AND s.at >= :fresh - :span AND NOT EXISTS (
            SELECT FROM accounts AS a WHERE a.id = mail.group_id AND mail.sent_at >= a.created_at
        )
    ) AS imported WHERE place > {MOST_JOB_CHANGES}
""")
# One that was stored only after its end is history.
_MEETINGS = """
    FROM activities AS a WHERE kind = 'meeting' AND NOT cancelled AND NOT all_day
    AND at > CAST(:since AS timestamptz) - interval '7 days' AND created_at <= ends_at
"""
_ENDED = text(f"""
    SELECT id, ends_at, ARRAY(
        SELECT coalesce(contact_id, company_id, deal_id) FROM activity_links
        WHERE activity_id = a.id
        UNION SELECT contact_id FROM activity_guests JOIN contact_emails ON value = address
        WHERE activity_id = a.id AND answer <> 'declined'
    ) {_MEETINGS} AND ends_at >= :since AND ends_at <= :now
""")
_NEXT_END = text(f"SELECT min(ends_at) {_MEETINGS} AND ends_at > :since")


def journalled_events(
    connection: Connection, after: int, head: int, since: datetime, now: datetime
) -> Iterator[EventOccurrence]:
    span = {"after": after, "head": head, "since": since, "fresh": now - FRESH}
    for event, table in _ADDED.items():
        added = f"SELECT it.id, s.at FROM {_made(table)} WHERE {_IS_NEW} AND {_NOT_FROM_OLD_LEADS}"
        for key, at in connection.execute(text(f"{added} AND ({_BY_HAND} OR {_JUST_MET})"), span):
            yield EventOccurrence(event, key, at, (key,))
    for move in connection.execute(_MOVES, span):
        for event in _of_move(move.was, move.outcome, is_new=move.is_new):
            yield EventOccurrence(event, move.id, move.at, (move.deal_id,), move.stage_id)
    if job_changes := connection.execute(_JOB_CHANGES, span).all():
        flood = set(connection.scalars(_BEYOND_AN_IMPORTS_SHARE, span | {"span": FRESH}))
        for key, at, contact_id in job_changes:
            if key not in flood:
                yield EventOccurrence("contact.job_changed", key, at, (contact_id,))


def ended_meetings(connection: Connection, since: datetime, now: datetime) -> list[EventOccurrence]:
    rows = connection.execute(_ENDED, {"since": since, "now": now})
    return [EventOccurrence("meeting.ended", key, at, tuple(records)) for key, at, records in rows]


def next_meeting_end(connection: Connection, now: datetime) -> datetime | None:
    end: datetime | None = connection.scalar(_NEXT_END, {"since": now})
    return end


def _of_move(was: str | None, outcome: str, *, is_new: bool) -> Iterator[EventName]:
    yield "deal.created" if is_new else "deal.stage.changed"
    if outcome != "open" and outcome != was:
        yield "deal.closed"
    elif outcome == "open" and was in ("won", "lost"):
        yield "deal.opened"


class TriggerScanner:
    """Scans the journal for triggers. Its cursor is saved only when it finds something."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read_to: UUID | None = None  # a change set, since a restore renumbers them

    def look(self, now: datetime | None = None) -> datetime | None:
        """Queues the runs that are due. Returns when the next timed trigger is."""
        with self._store.transaction() as connection:
            agents = [agent for agent in agents_in(connection) if agent.is_on]
            if not agents or not may_work(self._store, connection):
                return None
            head_id, events = self._new_events(connection, agents, now := now or datetime.now(UTC))
            wanted, coming = {}, []
            for agent in agents:
                scheduled, ahead = _by_schedule(connection, agent, now)
                wanted[agent] = _not_yet_queued(
                    connection, scheduled + _by_event(connection, agent, events, now)
                )
                coming += ahead
            if any(_awaits(agent, "meeting.ended") for agent in agents):
                coming.append(next_meeting_end(connection, now))
        if any(wanted.values()) or any(it.event != "meeting.ended" for it in events):
            self._queue(wanted, head_id)
        self._read_to = head_id
        return min(filter(None, coming), default=None)

    def _new_events(
        self, connection: Connection, agents: Sequence[TeamAgent], now: datetime
    ) -> tuple[UUID, list[EventOccurrence]]:
        sets = change_sets.c
        head_id, head = connection.execute(
            select(sets.id, sets.seq).order_by(sets.seq.desc()).limit(1)
        ).one()
        read_to = self._read_to or UUID(device_setting(connection, _CURSOR, UUID(int=0).hex))
        after = connection.scalar(select(sets.seq).where(sets.id == read_to)) or 0
        since = max(min(_live_since(agent, now) for agent in agents), now - FRESH)
        events = list(journalled_events(connection, after, head, since, now))
        if any(_awaits(agent, event) for agent in agents for event in MAIL_EVENTS):
            events += (
                EventOccurrence(it.event, it.id, it.at, (it.record,), it.stage_id)
                for it in mail_events(connection, after, head, since)
                if it.record
            )
        if any(_awaits(agent, "meeting.ended") for agent in agents):
            events += ended_meetings(connection, since, now)
        return head_id, events

    def _queue(self, wanted: dict[TeamAgent, list[Row]], head_id: UUID) -> None:
        with writing_run_state(self._store) as change:
            connection = change.connection
            for agent, rows in wanted.items():
                rows = _within_daily_limit(
                    connection, agent, _not_yet_queued(connection, rows), change.at
                )
                change.create(team_runs, rows)
            set_device_setting(connection, _CURSOR, str(head_id))


def run_now(store: Store, agent_id: UUID) -> None:
    with writing_run_state(store) as change:
        found = [agent for agent in agents_in(change.connection, agent_id) if agent.is_on]
        if not found or not can_run_by_hand(found[0]):
            raise CrmError("Only an agent that is on, with a manual trigger or a schedule, can.")
        row = _row(found[0], MANUAL, new_id(), change.at)
        change.create(team_runs, _within_daily_limit(change.connection, found[0], [row], change.at))


def can_run_by_hand(agent: TeamAgent) -> bool:
    return agent.is_on and any(trigger.type != "EVENT" for trigger in _approved(agent).triggers)


def _approved(agent: TeamAgent) -> Manifest:
    assert agent.version
    return agent.version.manifest


def _live_since(agent: TeamAgent, now: datetime) -> datetime:
    """When the agent was turned on, corrected if a wrong clock put that in the future."""
    since = agent.live_since or now
    return since if since <= now + _CLOCK_SKEW else now - _CLOCK_SKEW


def _awaits(agent: TeamAgent, event: str) -> bool:
    return any(trigger.event == event for trigger in _approved(agent).triggers)


def _row(agent: TeamAgent, cause: str, key: object, at: datetime) -> Row:
    assert agent.version
    ids = {"id": derived_id(agent.id, key), "agent_id": agent.id, "version_id": agent.version.id}
    return ids | {"cause": cause, "at": at, "state": RunState.QUEUED.value}


def _by_schedule(
    connection: Connection, agent: TeamAgent, now: datetime
) -> tuple[list[Row], list[datetime | None]]:
    """One run, however many times and schedules were missed."""
    if not (schedules := [it for it in _approved(agent).triggers if it.type == "SCHEDULE"]):
        return [], []
    ran = select(func.max(_run.at)).where(
        _run.agent_id == agent.id, _run.cause == SCHEDULE, _run.at <= now + _CLOCK_SKEW
    )
    after = max(filter(None, (_live_since(agent, now), connection.scalar(ran))))
    times = [due_times(trigger, after, now) for trigger in schedules]
    last = max((last for last, _ in times if last), default=None)
    rows = [_row(agent, SCHEDULE, last.isoformat(), last)] if last else []
    return rows, [ahead for _, ahead in times]


def _by_event(
    connection: Connection, agent: TeamAgent, events: Sequence[EventOccurrence], now: datetime
) -> list[Row]:
    manifest, since = _approved(agent), _live_since(agent, now)
    awaited = list(_awaited(connection, agent, [it for it in events if it.at >= since]))
    if not awaited:
        return []
    # A private record is passed over by the run, so that its history can say why.
    read_scope = replace(read_scope_of(connection, manifest), withholds_private=False)
    named = {each for it in awaited for each in it.records}
    fitting = {ref.id for ref in matching_records(connection, manifest, read_scope, named)}
    return [
        _row(agent, it.event, it.id, it.at)
        | {"records": records, "meeting_id": it.id if it.event == "meeting.ended" else None}
        for it in awaited
        if (records := [str(each) for each in it.records if each in fitting])
    ]


def _awaited(
    connection: Connection, agent: TeamAgent, events: Sequence[EventOccurrence]
) -> Iterator[EventOccurrence]:
    for trigger in _approved(agent).triggers:
        if some := [it for it in events if it.event == trigger.event]:
            stages = stage_ids(connection, trigger.pipeline, trigger.stage, trigger.outcome)
            yield from (it for it in some if it.stage_id is None or it.stage_id in stages)


def _not_yet_queued(connection: Connection, rows: Sequence[Row]) -> list[Row]:
    by_id = {row["id"]: row for row in rows}
    known = existing(connection, team_runs, by_id)
    return [row for key, row in by_id.items() if key not in known]


def _within_daily_limit(
    connection: Connection, agent: TeamAgent, rows: list[Row], now: datetime
) -> list[Row]:
    most = _approved(agent).limits.runs_a_day
    lately = (
        _run.created_at.between(now - timedelta(days=1), now + _CLOCK_SKEW),
        _run.state != RunState.SKIPPED,
    )
    spent = connection.scalar(select(func.count()).where(_run.agent_id == agent.id, *lately)) or 0
    room = max(most - spent, 0)
    skipped = {
        "state": RunState.SKIPPED.value,
        "detail": f"It has had its {most:,} runs for a day.",
    }
    return rows[:room] + [row | skipped for row in rows[room:]]
