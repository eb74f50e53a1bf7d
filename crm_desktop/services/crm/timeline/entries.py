"""The kinds of timeline entry, and the queries for the mail and activities in a record's scope."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.db.bulk import AnyRow
from crm_desktop.domain.addresses import is_among
from crm_desktop.domain.fields import Field
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.quoting import own_text
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import excerpt
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.crm.activities.reading import LinkedActivity
from crm_desktop.services.crm.deals.threads import choices_of
from crm_desktop.services.crm.job_changes.reading import JobChange
from crm_desktop.services.crm.timeline.scope import Scope

_SHOWN = """
    m.thread_id, m.sent_at, subject, sender, sender_name, left(body, 1500) AS opening,
    (SELECT count(*) FROM messages WHERE thread_id = m.thread_id) AS messages
"""
# The newest N messages of many addresses belong to the addresses with the N newest, so a
# company of thousands costs one index probe each. Threads are then shown at their newest message.
_THREADS = text(f"""
    WITH latest AS (
        SELECT address, dense_rank() OVER (ORDER BY sent_at DESC) AS place
        FROM unnest(CAST(:addresses AS text[])) AS given (address), LATERAL (
            SELECT sent_at FROM message_parties AS party
            WHERE party.address = given.address AND sent_at BETWEEN :since AND :until
            ORDER BY sent_at DESC LIMIT 1
        ) AS newest
    ), page AS (
        SELECT DISTINCT message_id, sent_at FROM latest, LATERAL (
            SELECT message_id, sent_at FROM message_parties AS party
            WHERE party.address = latest.address AND sent_at BETWEEN :since AND :until
            ORDER BY sent_at DESC LIMIT :messages
        ) AS theirs
        WHERE place <= :messages ORDER BY sent_at DESC LIMIT :messages
    ), heads AS (
        SELECT DISTINCT ON (thread_id) id, thread_id, page.sent_at
        FROM page JOIN messages ON id = page.message_id
        WHERE thread_id <> ALL(CAST(:chosen AS uuid[]))
        ORDER BY thread_id, page.sent_at DESC
    )
    SELECT scanned, shown.* FROM (SELECT count(*) AS scanned FROM page) AS scan LEFT JOIN (
        SELECT {_SHOWN} FROM (SELECT id FROM heads ORDER BY sent_at DESC LIMIT :limit) AS newest
        JOIN messages AS m USING (id)
    ) AS shown ON true
""")
_ATTACHED = text(f"""
    SELECT {_SHOWN} FROM unnest(CAST(:ids AS uuid[])) AS given (id), LATERAL (
        SELECT * FROM messages WHERE thread_id = given.id ORDER BY sent_at DESC LIMIT 1
    ) AS m
    ORDER BY m.sent_at DESC LIMIT :limit
""")


@dataclass(frozen=True)
class ThreadEntry:
    """A conversation, at its newest message."""

    id: UUID
    at: datetime
    subject: str
    sender: str
    from_me: bool
    excerpt: str
    messages: int
    attached: bool = False  # to this deal, by hand


@dataclass(frozen=True)
class FieldEntry:
    """A field was set, changed or cleared; or a list gained or lost an element."""

    at: datetime
    actor: Actor
    field: Field
    old: Any
    new: Any
    is_first: bool = False  # it replaced a blank or a guess


@dataclass(frozen=True)
class FilledEntry:
    """The record was made, or one import or run of the agent filled several of its blanks."""

    at: datetime
    actor: Actor
    filled: tuple[FieldEntry, ...]
    created: bool


Entry = ThreadEntry | FieldEntry | FilledEntry | LinkedActivity | JobChange


def time_of(entry: Entry) -> datetime:
    return entry.activity.place if isinstance(entry, LinkedActivity) else entry.at


def thread_entries(connection: Connection, scope: Scope, limit: int) -> list[ThreadEntry]:
    """The newest threads, in no order."""
    choices = choices_of(connection, scope.ref.id) if scope.ref.kind is RecordKind.DEAL else {}
    rows = _newest(connection, scope, choices, limit)
    if attached := [thread_id for thread_id, is_in in choices.items() if is_in]:
        rows += connection.execute(_ATTACHED, {"ids": attached, "limit": limit})
    own = own_addresses_in(connection) if rows else frozenset()
    return [
        ThreadEntry(
            row.thread_id,
            row.sent_at,
            row.subject,
            row.sender_name or row.sender,
            is_among(row.sender, own),
            excerpt(own_text(row.opening)),
            row.messages,
            row.thread_id in choices,
        )
        for row in rows
    ]


def _newest(
    connection: Connection, scope: Scope, chosen: Collection[UUID], limit: int
) -> list[AnyRow]:
    """It looks further back only while long threads crowd out the others."""
    values = {"addresses": scope.addresses, "since": scope.since, "until": scope.until}

    def scan(messages: int) -> Sequence[AnyRow]:
        bounds = {"chosen": list(chosen), "limit": limit, "messages": messages}
        return connection.execute(_THREADS, values | bounds).all()

    depth = 4 * limit
    while len(rows := scan(depth)) < limit and rows[0].scanned == depth:
        depth *= 8
    return [row for row in rows if row.thread_id]
