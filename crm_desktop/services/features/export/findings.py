"""Exports commitments, introductions and leads, each with its quote."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, func, select

from crm_desktop.db.bulk import AnySelect
from crm_desktop.db.tables.findings import deal_signals
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.findings.leads import Lead, Quoted, lead_of
from crm_desktop.services.crm.findings.stored import (
    COMMITMENTS,
    FindingStatus,
    leading_introductions,
    signals_by_organisation,
)
from crm_desktop.services.features.export.columns import Export, ExportColumn, ExportItem, stream

_TYPES = {"due_on": FieldType.DATE, "at": FieldType.INSTANT, "amount": FieldType.MONEY}
_LISTS = "people", "evidence"


def all_commitments(connection: Connection) -> Export:
    query = select(COMMITMENTS).order_by(*COMMITMENTS.c["sent_at", "id"])
    items = (
        {
            "message": row["header_id"],
            "by": "me" if row["by_founder"] else "them",
            "contact": row["address"],
            "quote": row["quote"],
            "due_on": row["due_on"] and row["due_on"].isoformat(),
            "status": row["status"],
            "at": _instant(row["sent_at"]),
        }
        for row in stream(connection, query)
    )
    columns = _columns("message", "by", "contact", "quote", "due_on", "status", "at")
    return Export(columns, items, lambda: _count(connection, query))


def all_introductions(connection: Connection) -> Export:
    """One for each person, applied or suggested."""
    found = leading_introductions().subquery().c
    query = (
        select(*found)
        .where(found.status != FindingStatus.DISMISSED.value)
        .order_by(found.sent_at, found.person)
    )
    items = (
        {
            "introducer": row["introducer"],
            "person": row["person"],
            "message": row["header_id"],
            "quote": row["quote"],
            "status": row["status"],
            "at": _instant(row["sent_at"]),
        }
        for row in stream(connection, query)
    )
    columns = _columns("introducer", "person", "message", "quote", "status", "at")
    return Export(columns, items, lambda: _count(connection, query))


def all_leads(connection: Connection) -> Export:
    signals = signals_by_organisation(connection)
    leads = list(filter(None, (lead_of(signals[each]) for each in sorted(signals))))
    cited = select(messages.c.id, messages.c.message_id).where(
        messages.c.id.in_(select(deal_signals.c.message_id))
    )
    header_ids = {str(row.id): row.message_id for row in connection.execute(cited)}
    columns = _columns("domain", "kind", "amount", "currency", "status", "stage", *_LISTS)
    return Export(columns, (_lead(each, header_ids) for each in leads), lambda: len(leads))


def _lead(lead: Lead, header_ids: Mapping[str, str]) -> ExportItem:
    parts: dict[str, Quoted[Any] | None] = {
        "kind": lead.kind,
        "stage": lead.stage,
        "status": lead.outcome,
        "amount": lead.amount,
    }
    return {
        "domain": lead.organisation,
        "kind": lead.kind.value.value,
        "amount": lead.amount and f"{lead.amount.value.amount:f}",
        "currency": lead.amount and lead.amount.value.currency,
        "status": lead.outcome.value.value,
        "stage": lead.stage.value.name.lower(),
        "people": [person.value for person in lead.people],
        "evidence": [
            {
                "kind": name,
                "quote": part.signal.quote,
                "message": header_ids[part.signal.message_id],
                "source": "us" if part.signal.from_us else lead.organisation,
                "at": _instant(part.signal.sent_at),
            }
            for name, part in parts.items()
            if part
        ],
    }


def _columns(*keys: str) -> tuple[ExportColumn, ...]:
    return tuple(
        ExportColumn(
            key, key.replace("_", " ").capitalize(), _TYPES.get(key, FieldType.TEXT), key in _LISTS
        )
        for key in keys
    )


def _count(connection: Connection, query: AnySelect) -> int:
    return connection.scalar(select(func.count()).select_from(query.subquery())) or 0


def _instant(at: datetime) -> str:
    return at.astimezone(UTC).isoformat()
