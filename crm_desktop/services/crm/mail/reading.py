"""Stored mail as a person reads it."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import func, select

from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.addresses import is_among
from crm_desktop.domain.mail import Party
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.rows import envelope_of

MOST_MESSAGES = 200


@dataclass(frozen=True)
class ThreadMessage:
    id: UUID
    sender: Party
    recipients: tuple[Party, ...]
    from_me: bool
    at: datetime
    body: str
    attachments: tuple[str, ...]
    message_id: str = ""


@dataclass(frozen=True)
class Thread:
    id: UUID
    subject: str
    messages: tuple[ThreadMessage, ...]  # oldest first
    earlier: int  # how many more there are before these

    def to_answer(self) -> tuple[str, ...]:
        """Whom a reply goes to: the last sender, or those whom the founder last wrote to."""
        last = self.messages[-1]
        return tuple(p.address for p in (last.recipients if last.from_me else (last.sender,)))


def read_thread(store: Store, thread_id: UUID) -> Thread | None:
    shown = [column for column in messages.c if column.name != "words"]
    query = (
        select(*shown, func.count().over().label("total"))
        .where(messages.c.thread_id == thread_id)
        .order_by(messages.c.sent_at.desc(), messages.c.id)
        .limit(MOST_MESSAGES)
    )
    with store.transaction() as connection:
        own = own_addresses_in(connection)
        rows = connection.execute(query).all()[::-1]
    if not rows:
        return None
    read = tuple(
        ThreadMessage(
            row.id,
            mail.sender,
            mail.to + mail.cc,
            is_among(row.sender, own),
            row.sent_at,
            row.body,
            tuple(row.attachments or ()),
            row.message_id,
        )
        for row, mail in zip(rows, map(envelope_of, rows), strict=True)
    )
    return Thread(thread_id, rows[0].subject, read, rows[0].total - len(rows))
