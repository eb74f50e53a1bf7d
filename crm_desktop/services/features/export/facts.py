"""Exports the agent's facts about contacts and companies, with their evidence."""

from collections.abc import Iterator
from datetime import UTC

from sqlalchemy import Connection, func, select

from crm_desktop.db.bulk import batches
from crm_desktop.db.tables.facts import facts
from crm_desktop.domain.claims import Status
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.crm.facts.loading import CaseFile, load_case_files
from crm_desktop.services.features.export.shape import Column, Export, Item, is_wanted

_HANDLES = {RecordKind.CONTACT: "email", RecordKind.COMPANY: "name"}
_COLUMNS = (
    *(Column(key, key.capitalize()) for key in ("contact", "company", "field", "value", "status")),
    Column("evidence", "Evidence", is_list=True),
)


def all_facts(connection: Connection, *, with_archived: bool = False) -> Export:
    total = select(func.count(facts.c.id)).where(facts.c.status != Status.HIDDEN)
    items = _facts(connection, with_archived)
    return Export(_COLUMNS, items, lambda: connection.scalar(total) or 0)


def _facts(connection: Connection, with_archived: bool) -> Iterator[Item]:
    for kind, handle in _HANDLES.items():
        record = table_of(kind).c
        claimed = select(record.id).where(record.id.in_(select(facts.c[kind.id_column])))
        wanted = claimed.where(is_wanted(table_of(kind), with_archived)).order_by(record[handle])
        for ids in batches(connection.scalars(wanted).all(), 1000):
            case_files = load_case_files(connection, ids, kind)
            for record_id in ids:
                yield from _facts_of(case_files[record_id])


def _facts_of(case_file: CaseFile) -> Iterator[Item]:
    weighed = {claim.id: claim.evidence for some in case_file.claims().values() for claim in some}
    quotes = {(row.fact_id, row.observation_id): row.quote for row in case_file.evidence}
    whose = {
        "contact": None,
        "company": None,
        case_file.kind.noun: case_file.record[_HANDLES[case_file.kind]],
    }
    for fact in sorted(case_file.facts, key=lambda fact: (fact.field, fact.key)):
        if fact.status != Status.HIDDEN and weighed[fact.id]:
            yield {
                **whose,
                "field": fact.field,
                "value": fact.value,
                "status": fact.status,
                "evidence": [
                    {
                        "kind": item.kind.value,
                        "quote": quotes[fact.id, item.observation],
                        "source": item.source,
                        "message": item.observation,
                        "at": item.at.astimezone(UTC).isoformat(),
                    }
                    for item in weighed[fact.id]
                ],
            }
