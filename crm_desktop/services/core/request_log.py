"""The log of outgoing requests: the host, the purpose and the record. Never the content."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, func, insert, or_, select

from crm_desktop.db.tables.settings import outside_requests
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store, announce

MOST_KEPT = 100_000

MOST_SHOWN = 1000


def request_recorder(store: Store, purpose: str, about: Ref | None = None) -> Callable[[str], None]:
    """A callback that a connector calls with each host, to log a request before it is made."""
    kind, record_id = about or (None, None)

    def note(destination: str) -> None:
        entry = insert(outside_requests).values(
            destination=destination, purpose=purpose, record_kind=kind, record_id=record_id
        )
        with store.transaction() as connection:
            newest = connection.execute(entry.returning(outside_requests.c.id)).scalar_one()
            connection.execute(
                delete(outside_requests).where(outside_requests.c.id <= newest - MOST_KEPT)
            )
            announce(connection, outside_requests.name)

    return note


@dataclass(frozen=True)
class LoggedRequest:
    at: datetime
    destination: str
    purpose: str
    record: Link | None
    is_about_record: bool  # even one that has since gone


def list_logged_requests(store: Store, text: str = "") -> list[LoggedRequest]:
    """The newest requests whose destination, purpose or record contains the text."""
    log = outside_requests.c
    name = func.coalesce(*(table_of(kind).c.name for kind in RecordKind))
    query = select(outside_requests, name.label("name")).order_by(log.id.desc()).limit(MOST_SHOWN)
    for table in map(table_of, RecordKind):
        query = query.outerjoin_from(outside_requests, table, table.c.id == log.record_id)
    if text := text.replace("\0", "").strip():
        columns = log.destination, log.purpose, name
        query = query.where(or_(*(each.icontains(text, autoescape=True) for each in columns)))
    with store.transaction() as connection:
        return [
            LoggedRequest(
                row.at,
                row.destination,
                row.purpose,
                Link(Ref(RecordKind(row.record_kind), row.record_id), row.name)
                if row.name
                else None,
                row.record_id is not None,
            )
            for row in connection.execute(query)
        ]
