"""Whose activity a record's timeline shows, and from when."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, text

from crm_desktop.domain.records import RecordKind, Ref

# A deal is talked about before it is entered, and wound up after it closes.
LEAD_UP = timedelta(days=30)
AFTERMATH = timedelta(days=14)
DAWN, DUSK = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)

_ALWAYS = "CAST(NULL AS timestamptz), CAST(NULL AS timestamptz)"
# Each kind's people, its deals, and the times at which it began and closed.
_PARTS = {
    RecordKind.CONTACT: ("SELECT CAST(:id AS uuid)", "'{}'", _ALWAYS),
    RecordKind.COMPANY: (
        "SELECT id FROM contacts WHERE company_id = :id",
        "CAST(ARRAY(SELECT id FROM deals WHERE company_id = :id) AS text)",
        _ALWAYS,
    ),
    RecordKind.DEAL: (
        "SELECT contact_id FROM deal_people WHERE deal_id = :id",
        "'{}'",
        """(SELECT least(created_at, stage_since, closed_at,
                         (SELECT min(at) FROM stage_moves WHERE deal_id = :id))
            FROM deals WHERE id = :id),
           (SELECT closed_at FROM deals WHERE id = :id)""",
    ),
}
_SCOPES = {
    kind: text(f"""
        WITH people (id) AS ({people})
        SELECT CAST(ARRAY(SELECT id FROM people) AS text), CAST(ARRAY(
            SELECT value FROM contact_emails WHERE contact_id = ANY(ARRAY(SELECT id FROM people))
        ) AS text), {deals}, {times}
    """)
    for kind, (people, deals, times) in _PARTS.items()
}


class Scope(NamedTuple):
    """Whose activity a timeline shows, and for what period.

    The arrays stay as Postgres wrote them, since thousands of ids are only handed back to it.
    """

    ref: Ref
    people: str
    addresses: str
    deals: str
    since: datetime
    until: datetime


def scope_of(connection: Connection, ref: Ref) -> Scope:
    row = connection.execute(_SCOPES[ref.kind], {"id": ref.id}).one()
    people, addresses, deals, began, closed = row
    since, until = began - LEAD_UP if began else DAWN, closed + AFTERMATH if closed else DUSK
    return Scope(ref, people, addresses, deals, since, until)
