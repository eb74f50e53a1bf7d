"""What a model has written about a record. Each point quotes something that it was shown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Table, select, text

from crm_desktop.db.bulk import AnyRow, among
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.agent import brief_points
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.activities import Activity
from crm_desktop.domain.gate import Observation
from crm_desktop.domain.gate.sentences import supports
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.meetings import next_meetings
from crm_desktop.services.crm.timeline.activity_entries import activity_ids
from crm_desktop.services.crm.timeline.scope import scope_of
from crm_desktop.services.features.research.subjects import Jotting

_point = brief_points.c
_IS_THEIR_MAIL = text("""
    SELECT sender = ANY(CAST(:addresses AS text[])) OR (
        sender IN (SELECT value FROM own_addresses) AND EXISTS (
            SELECT FROM message_parties AS party
            WHERE party.address = ANY(CAST(:addresses AS text[]))
              AND (party.sent_at, party.message_id) = (messages.sent_at, messages.id)
        )
    ) FROM messages WHERE id = :id
""")


class SourceKind(StrEnum):
    THREAD = auto()
    ACTIVITY = auto()
    FACT = auto()


class Stored(NamedTuple):
    kind: SourceKind
    id: UUID


Source = Stored | Ref | str  # the last is a page's address


@dataclass(frozen=True)
class Line:
    text: str
    detail: str
    source: Source
    at: datetime | None = None
    activity: Activity | None = None
    by_agent: bool = False


@dataclass(frozen=True)
class Brief:
    meeting: Activity
    sections: dict[str, list[Line]]  # by title, without the empty ones
    others: int  # guests who are no contacts, or beyond those that it covers


class Point(NamedTuple):
    text: str
    quote: str
    at: datetime
    message_id: UUID | None = None
    activity_id: UUID | None = None
    url: str | None = None


def comes_from(store: Store, ref: Ref, seen: Observation | Jotting) -> bool:
    """Whether they wrote it, the founder wrote it to them, or it is an activity of theirs."""
    with store.transaction() as connection:
        scope = scope_of(connection, ref)
        if isinstance(seen, Jotting):
            theirs = activity_ids(scope).subquery()
            return bool(connection.scalar(select(theirs).where(theirs.c.activity_id == seen.id)))
        values = {"id": seen.id, "addresses": scope.addresses}
        return bool(connection.scalar(_IS_THEIR_MAIL, values))


def replace_points(change: Change, ref: Ref, points: Sequence[Point]) -> None:
    """A point whose source or record has gone since the run read it is left out."""

    def is_there(table: Table, row_id: UUID | None) -> bool:
        return row_id is None or bool(change.rows(table, [row_id]))

    if not is_there(table_of(ref.kind), ref.id):
        return
    owner = ref.kind.id_column
    old = change.connection.scalars(select(_point.id).where(_point[owner] == ref.id)).all()
    change.delete(brief_points, old, restorable=False)
    rows = [
        {"id": derived_id(ref.id, at, *point), owner: ref.id, "position": at, **point._asdict()}
        for at, point in enumerate(points)
        if is_there(messages, point.message_id) and is_there(activities, point.activity_id)
    ]
    change.create(brief_points, rows)


def points_on(connection: Connection, kind: RecordKind, ids: Collection[UUID]) -> list[Line]:
    """The stored points of these records, without old ones that their quote does not support."""
    owner, record = _point[kind.id_column], table_of(kind)
    query = (
        select(brief_points, messages.c.thread_id, record.c.name)
        .outerjoin_from(brief_points, messages)
        .join(record, record.c.id == owner)
        .where(among(owner, ids))
        .order_by(owner, _point.position)
    )
    return [
        Line(row.text, f"“{row.quote}”", _source(row), row.at, by_agent=True)
        for row in connection.execute(query)
        if supports(row.quote, row.text, row.name)
    ]


def _source(row: AnyRow) -> Source:
    if row.thread_id:
        return Stored(SourceKind.THREAD, row.thread_id)
    return Stored(SourceKind.ACTIVITY, row.activity_id) if row.activity_id else str(row.url)


def coming_meetings(store: Store, within: timedelta, limit: int) -> list[Activity]:
    with store.transaction() as connection:
        return next_meetings(connection, within, limit)


def meeting_and_points(
    store: Store, ref: Ref, within: timedelta
) -> tuple[list[Activity], list[Line]]:
    """A contact's next meeting, if there is one, and what to know about the record."""
    with store.transaction() as connection:
        is_contact = ref.kind is RecordKind.CONTACT
        meetings = next_meetings(connection, within, 1, ref.id) if is_contact else []
        return meetings, points_on(connection, ref.kind, [ref.id])
