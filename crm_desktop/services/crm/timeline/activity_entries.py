"""The notes, calls, meetings and tasks in a scope."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, TextClause, TextualSelect, Uuid, text

from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.activities.reading import LINKED, LinkedActivity, linked_of
from crm_desktop.services.crm.timeline.scope import Scope

_WINDOW = "AND place BETWEEN :since AND :until"
_SOONEST = """
    CASE WHEN kind = 'task' THEN CAST(due_on AS timestamptz) ELSE at END, at, id
"""


def activity_entries(
    connection: Connection, scope: Scope, now: datetime, *, ahead: int, past: int
) -> tuple[list[LinkedActivity], list[LinkedActivity]]:
    """What is still to come, soonest first; and what has happened, in no order."""
    values = _values(scope) | {"now": now, "ahead": ahead, "past": past}
    rows = connection.execute(_query(scope.ref.kind), values).mappings()
    found = [linked_of(row) for row in rows]
    coming = [each for each in found if each.activity.place > now]
    return coming, [each for each in found if each.activity.place <= now]


def activity_ids(scope: Scope) -> TextualSelect:
    """All that its timeline shows, for use in another query."""
    query = " UNION ALL ".join(source.every() for source in _sources(scope.ref.kind))
    values = {key: value for key, value in _values(scope).items() if f":{key}" in query}
    return text(query).bindparams(**values).columns(activity_id=Uuid)


def _values(scope: Scope) -> dict[str, object]:
    return {key: value for key, value in scope._asdict().items() if key != "ref"} | {
        "id": scope.ref.id
    }


class _Source(NamedTuple):
    table: str
    column: str
    keys: str
    window: str = ""

    def every(self) -> str:
        return f"""
            SELECT activity_id FROM {self.table}
            WHERE {self.column} = ANY({self.keys}) {self.window}
        """

    def ahead(self) -> str:
        return f"{self.every()} AND place > :now"

    def past(self) -> str:
        """The newest N of many keys belong to the keys with the N newest: one probe for each."""
        newest = f"""
            SELECT activity_id, place FROM {self.table}
            WHERE {self.column} = given.key AND place <= :now {self.window} ORDER BY place DESC
        """
        return f"""
            SELECT activity_id, place FROM (
                SELECT key, dense_rank() OVER (ORDER BY place DESC) AS rank
                FROM unnest({self.keys}) AS given (key), LATERAL ({newest} LIMIT 1) AS one
            ) AS given, LATERAL ({newest} LIMIT :past) AS theirs
            WHERE rank <= :past
        """


@cache
def _query(kind: RecordKind) -> TextClause:
    past = " UNION ".join(source.past() for source in _sources(kind))
    ahead = " UNION ALL ".join(source.ahead() for source in _sources(kind))
    query = f"""
        SELECT {LINKED} FROM activities AS a WHERE id = ANY(ARRAY(
            SELECT activity_id FROM ({past}) AS past ORDER BY place DESC LIMIT :past
        ) || ARRAY(
            SELECT id FROM activities WHERE NOT cancelled AND id = ANY(ARRAY({ahead}))
            ORDER BY {_SOONEST} LIMIT :ahead
        ))
        ORDER BY {_SOONEST}
    """
    return text(" ".join(query.split()))  # psycopg parses one of over 4 kB afresh each time


def _sources(kind: RecordKind) -> Iterator[_Source]:
    yield _Source("activity_links", "contact_id", "CAST(:people AS uuid[])", _WINDOW)
    yield _Source("activity_guests", "address", "CAST(:addresses AS text[])", _WINDOW)
    if kind is not RecordKind.CONTACT:
        yield _Source("activity_links", kind.id_column, "ARRAY[CAST(:id AS uuid)]")
    if kind is RecordKind.COMPANY:
        yield _Source("activity_links", "deal_id", "CAST(:deals AS uuid[])")
