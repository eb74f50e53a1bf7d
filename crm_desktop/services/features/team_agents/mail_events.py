"""The events of live mail: a message received, and each finding in one.

Mail is live if a connected account brought it, and it was sent after that was connected. Imports
and an account's earlier mail are history, and raise nothing.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Table, exists, func, literal, select

from crm_desktop.db.bulk import AnySelect, among
from crm_desktop.db.tables.accounts import accounts
from crm_desktop.db.tables.deals import deals
from crm_desktop.db.tables.findings import commitments, deal_signals, introductions
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.mail import message_parties, messages
from crm_desktop.domain.findings.leads import lead_of
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.manifest.schema import EventName
from crm_desktop.services.crm.findings.stored import (
    COMMITMENTS,
    FindingStatus,
    contact_with,
    leading_introductions,
    signals_by_organisation,
)
from crm_desktop.services.crm.mail.rows import PartyRole
from crm_desktop.services.crm.privacy.conditions import private_messages
from crm_desktop.services.features.deal_suggestions import deal_suggestions
from crm_desktop.services.features.leads import waiting_leads
from crm_desktop.services.features.research.read_scope import private_among

MAIL_EVENTS: tuple[EventName, ...] = (
    "mail.received",
    "commitment.found",
    "introduction.found",
    "lead.found",
    "deal.change_found",
)


class MailEvent(NamedTuple):
    event: EventName
    id: UUID
    at: datetime
    record: UUID | None  # None for a stranger
    message_id: UUID
    stage_id: UUID | None = None


def mail_events(connection: Connection, after: int, head: int, since: datetime) -> list[MailEvent]:
    """Those of the change sets after `after`, up to `head`."""
    span = _JournalSpan(connection, after, head, since)
    found = [*span.received(), *span.commitments(), *span.introductions(), *span.deals()]
    if not (events := [each for each in found if each.record]):
        return []
    # An agent that may not read a private record is kept from it by its run. A private message
    # would show through a record that is not.
    hidden = private_messages(connection, {each.message_id for each in events})
    private = private_among(connection, {each.record for each in events if each.record})
    return [each for each in events if each.message_id not in hidden or each.record in private]


class _JournalSpan:
    def __init__(self, connection: Connection, after: int, head: int, since: datetime) -> None:
        self._connection = connection
        sets, stored_by = change_sets.c, change_sets.alias()
        self._is_new = sets.seq > after, sets.seq <= head, sets.at >= since, sets.reverts.is_(None)
        self._is_live = (messages.c.sent_at >= since) & exists().where(
            stored_by.c.id == messages.c.created_in,
            accounts.c.id == stored_by.c.group_id,
            messages.c.sent_at >= accounts.c.created_at,
        )

    def received(self) -> Iterator[MailEvent]:
        party, mail = message_parties.c, messages.c
        is_by_another = exists().where(
            party.address == mail.sender,
            party.sent_at == mail.sent_at,
            party.message_id == mail.id,
            party.role == PartyRole.SENDER.value,
        )
        query = select(mail.id, mail.sent_at, contact_with(mail.sender), mail.id.label("message"))
        yield from self._as("mail.received", query.where(self._made(messages), is_by_another))

    def commitments(self) -> Iterator[MailEvent]:
        if ids := self._new(commitments, commitments.c.id):
            found = COMMITMENTS.c
            query = select(*found["id", "sent_at", "contact_id", "message_id"])
            wanted = among(found.id, ids), found.status == FindingStatus.OPEN.value
            yield from self._as("commitment.found", query.where(*wanted))

    def introductions(self) -> Iterator[MailEvent]:
        if ids := self._new(introductions, introductions.c.id):
            found = leading_introductions().subquery().c
            query = select(*found["id", "sent_at", "person_id", "message_id"])
            wanted = among(found.id, ids), found.status != FindingStatus.DISMISSED.value
            yield from self._as("introduction.found", query.where(*wanted))

    def deals(self) -> Iterator[MailEvent]:
        if not (organisations := self._new(deal_signals, deal_signals.c.organisation)):
            return
        connection = self._connection
        earlier = signals_by_organisation(connection, organisations, ~self._is_live)
        live = signals_by_organisation(connection, organisations, self._is_live)
        for proposed in waiting_leads(connection):
            name = proposed.organisation
            if name in live and not lead_of(earlier.get(name, ())):
                latest = max(live[name], key=lambda signal: signal.sent_at)
                holders = connection.execute(
                    select(*(contact_with(literal(each)) for each in proposed.names))
                ).one()
                first = next(filter(None, holders), None)
                yield MailEvent(
                    "lead.found", proposed.id, latest.sent_at, first, UUID(latest.message_id)
                )
        said_live = {signal.message_id for signals in live.values() for signal in signals}
        for suggestion in deal_suggestions(connection):
            if news := [each for each in suggestion.signals if each.message_id in said_live]:
                signal = max(news, key=lambda each: each.sent_at)
                deal_id, message_id = suggestion.deal.ref.id, UUID(signal.message_id)
                stage_id = connection.scalar(select(deals.c.stage_id).where(deals.c.id == deal_id))
                key = derived_id(deal_id, message_id)
                yield MailEvent(
                    "deal.change_found", key, signal.sent_at, deal_id, message_id, stage_id
                )

    def _made(self, table: Table) -> ColumnElement[bool]:
        """For a query that has `messages`: the row is new, and the message is live."""
        created = (
            select(func.unnest(changes.c.row_ids))
            .join_from(changes, change_sets)
            .where(*self._is_new, changes.c.action == "create", changes.c.table_name == table.name)
        )
        return table.c.id.in_(created) & self._is_live

    def _new(self, table: Table, column: ColumnElement[Any]) -> set[Any]:
        query = select(column).join_from(table, messages, messages.c.id == table.c.message_id)
        return set(self._connection.scalars(query.where(self._made(table))))

    def _as(self, event: EventName, query: AnySelect) -> Iterator[MailEvent]:
        return (MailEvent(event, *row) for row in self._connection.execute(query))
