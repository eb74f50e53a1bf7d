"""Events, read from the journal. Each is a row that some change set made, and has that row's id.

A change set keeps its rows' ids when it is pulled, so an event is the same on every device.
Undo and redo raise none, nor does an import but for a few job changes. Nothing that a team agent
can write is one.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.domain.manifest.shape import Event

FRESH = timedelta(days=7)  # Anything older is history.
MOST_JOB_CHANGES = 3  # from one import


class Happening(NamedTuple):
    event: Event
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


_IS_NEWS = "s.seq > :after AND s.seq <= :head AND s.at >= :since AND s.reverts IS NULL"
_BY_HAND = "s.actor = 'human'"
# A live account brought them, by something that happened after it was connected.
_JUST_MET = """EXISTS (
    SELECT FROM accounts AS a
    WHERE a.id = s.group_id AND it.last_contact_at >= greatest(a.created_at, :since)
)"""
_ADDED: dict[Event, str] = {"contact.created": "contacts", "company.created": "companies"}
_MOVES = text(f"""
    SELECT it.id, s.at, it.deal_id, it.stage_id, stages.outcome, (
        SELECT outcome FROM stage_moves AS earlier JOIN stages ON stages.id = earlier.stage_id
        WHERE earlier.deal_id = it.deal_id AND earlier.at <= it.at AND earlier.id <> it.id
        ORDER BY earlier.at DESC LIMIT 1
    ) AS was, deals.created_in = s.id AS is_new
    FROM {_made("stage_moves")}
    JOIN stages ON stages.id = it.stage_id JOIN deals ON deals.id = it.deal_id
    WHERE {_IS_NEWS} AND {_BY_HAND} ORDER BY s.seq
""")
_JOB_CHANGES = text(f"""
    SELECT it.id, s.at, it.contact_id FROM {_made("job_changes")}
    WHERE {_IS_NEWS} AND it.at >= :fresh AND s.actor <> 'import'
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
) -> Iterator[Happening]:
    span = {"after": after, "head": head, "since": since, "fresh": now - FRESH}
    for event, table in _ADDED.items():
        added = f"SELECT it.id, s.at FROM {_made(table)} WHERE {_IS_NEWS}"
        for key, at in connection.execute(text(f"{added} AND ({_BY_HAND} OR {_JUST_MET})"), span):
            yield Happening(event, key, at, (key,))
    for move in connection.execute(_MOVES, span):
        for event in _of_move(move.was, move.outcome, is_new=move.is_new):
            yield Happening(event, move.id, move.at, (move.deal_id,), move.stage_id)
    if job_changes := connection.execute(_JOB_CHANGES, span).all():
        flood = set(connection.scalars(_BEYOND_AN_IMPORTS_SHARE, span | {"span": FRESH}))
        for key, at, contact_id in job_changes:
            if key not in flood:
                yield Happening("contact.job_changed", key, at, (contact_id,))


def ended_meetings(connection: Connection, since: datetime, now: datetime) -> list[Happening]:
    rows = connection.execute(_ENDED, {"since": since, "now": now})
    return [Happening("meeting.ended", key, at, tuple(records)) for key, at, records in rows]


def next_meeting_end(connection: Connection, now: datetime) -> datetime | None:
    end: datetime | None = connection.scalar(_NEXT_END, {"since": now})
    return end


def _of_move(was: str | None, outcome: str, *, is_new: bool) -> Iterator[Event]:
    yield "deal.created" if is_new else "deal.stage.changed"
    if outcome != "open" and outcome != was:
        yield "deal.closed"
    elif outcome == "open" and was in ("won", "lost"):
        yield "deal.opened"
