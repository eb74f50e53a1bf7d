"""Threads that were attached to a deal by hand, or detached from it."""

from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop.db.tables.behaviour import row_id
from crm_desktop.db.tables.deals import deal_threads
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.edits import describe

# A thread may since have turned out to be the tail of another. The choice then holds for that one.
_CHOICES = text("""
    SELECT id, attached, coalesce(
        (SELECT thread_id FROM messages WHERE subthread_id = chosen.thread_id LIMIT 1), thread_id
    ) AS thread_id
    FROM deal_threads AS chosen WHERE deal_id = :id ORDER BY created_at
""")


def thread_attachments(connection: Connection, deal_id: UUID) -> dict[UUID, bool]:
    return {row.thread_id: row.attached for row in connection.execute(_CHOICES, {"id": deal_id})}


def set_attached(store: Store, deal_id: UUID, thread_id: UUID, *, attached: bool) -> str:
    with writing(store, "") as change:
        verb = "Attach a thread to" if attached else "Detach a thread from"
        change.label = f"{verb} {describe(change, RecordKind.DEAL, [deal_id])}"
        choices = change.connection.execute(_CHOICES, {"id": deal_id})
        ids = [row.id for row in choices if row.thread_id == thread_id]
        choice = {"deal_id": deal_id, "thread_id": thread_id, "attached": attached}
        change.put(
            deal_threads, [{"id": i, **choice} for i in ids or [row_id(deal_threads, choice)]]
        )
    return change.label
