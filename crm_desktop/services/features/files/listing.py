"""The files of a record or a thread, and one file with its text."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import func, select, text

from crm_desktop.db.bulk import AnyRow, array_text
from crm_desktop.db.tables.files import files
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.addresses import is_among
from crm_desktop.domain.files import FileProblem, visible_name
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.deals.threads import thread_attachments
from crm_desktop.services.crm.timeline.entries import scope_of

GONE = "That file is no longer in the CRM."

_SHOWN = select(
    *files.c["id", "name", "at", "size", "message_id"],
    *messages.c["thread_id", "sender", "sender_name"],
).outerjoin_from(files, messages)
# The same mail as on the timeline. A file that was sent back and forth is listed once.
_OF_RECORD = """
    WITH found AS (
        SELECT id FROM files
        WHERE {column} = :id OR deal_id = ANY(CAST(:deals AS uuid[]))
           OR contact_id = ANY(CAST(:staff AS uuid[]))
        UNION SELECT id FROM files WHERE message_id IN (
            SELECT message_id FROM message_parties
            WHERE address = ANY(CAST(:addresses AS text[])) AND sent_at BETWEEN :since AND :until
        )
        UNION SELECT files.id FROM files JOIN messages ON messages.id = files.message_id
        WHERE thread_id = ANY(CAST(:attached AS uuid[]))
    ), newest AS (
        SELECT DISTINCT ON (name, coalesce(digest, CAST(files.id AS text)))
               files.id, name, at, size, files.message_id, thread_id, sender, sender_name
        FROM found JOIN files USING (id) LEFT JOIN messages ON messages.id = files.message_id
        WHERE thread_id IS NULL OR thread_id <> ALL(CAST(:detached AS uuid[]))
        ORDER BY name, coalesce(digest, CAST(files.id AS text)), thread_id IS NOT NULL, at DESC
    )
    SELECT *, count(*) OVER () AS total FROM newest ORDER BY at DESC, name LIMIT :limit
"""


@dataclass(frozen=True)
class FileSummary:
    id: UUID
    name: str
    at: datetime
    size: int | None
    message_id: UUID | None  # None for a file that the founder attached
    thread_id: UUID | None
    sender: str  # "" for the founder


class RecordFiles(NamedTuple):
    files: tuple[FileSummary, ...]  # newest first
    total: int


class FileDetail(NamedTuple):
    summary: FileSummary
    text: str | None  # None until it has been read
    problem: FileProblem | None


def files_of_record(store: Store, ref: Ref, limit: int) -> RecordFiles:
    """A company's include those of its people and deals."""
    with store.transaction() as connection:
        scope = scope_of(connection, ref)
        choices = thread_attachments(connection, ref.id) if ref.kind is RecordKind.DEAL else {}
        values = {
            "id": ref.id,
            "deals": scope.deals,
            "staff": scope.people if ref.kind is RecordKind.COMPANY else "{}",
            "addresses": scope.addresses,
            "since": scope.since,
            "until": scope.until,
            "attached": array_text(key for key, attached in choices.items() if attached),
            "detached": array_text(key for key, attached in choices.items() if not attached),
            "limit": limit,
        }
        rows = connection.execute(text(_OF_RECORD.format(column=ref.kind.id_column)), values).all()
        return RecordFiles(
            _summaries(rows, own_addresses_in(connection)), rows[0].total if rows else 0
        )


def files_of_thread(store: Store, thread_id: UUID) -> tuple[FileSummary, ...]:
    query = _SHOWN.where(messages.c.thread_id == thread_id)
    with store.transaction() as connection:
        rows = connection.execute(query.order_by(files.c.at, func.lower(files.c.name))).all()
        return _summaries(rows, own_addresses_in(connection))


def read_file(store: Store, file_id: UUID) -> FileDetail | None:
    query = _SHOWN.add_columns(*files.c["text", "problem"]).where(files.c.id == file_id)
    with store.transaction() as connection:
        if not (row := connection.execute(query).first()):
            return None
        (summary,) = _summaries([row], own_addresses_in(connection))
    return FileDetail(summary, row.text, FileProblem(row.problem) if row.problem else None)


def _summaries(rows: Iterable[AnyRow], own: frozenset[str]) -> tuple[FileSummary, ...]:
    return tuple(
        FileSummary(
            row.id,
            visible_name(row.name),
            row.at,
            row.size,
            row.message_id,
            row.thread_id,
            "" if not row.sender or is_among(row.sender, own) else row.sender_name or row.sender,
        )
        for row in rows
    )
