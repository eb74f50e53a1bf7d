"""The founder's review of facts: accept, dismiss or correct."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from crm_desktop import CrmError
from crm_desktop.db.tables.facts import facts
from crm_desktop.domain.claims import claim_key, custom_text
from crm_desktop.domain.fields import Field
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Stamp
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import counted, excerpt
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.facts.inputs import claimed_fields
from crm_desktop.services.crm.facts.store_receipts import record_of
from crm_desktop.services.crm.records.elements import LISTS
from crm_desktop.services.crm.records.schema import CustomValueStorage, value_column

# For each field, the (record, value) pairs.
_Values = dict[tuple[RecordKind, Field], list[tuple[UUID, str]]]


class _Claim(NamedTuple):
    id: UUID
    kind: RecordKind
    record_id: UUID
    field: Field
    value: str


def accept(store: Store, fact_ids: Collection[UUID]) -> str:
    """The values become the person's own. Of two for one field, the newer stands."""
    with writing(store, "") as change:
        _write_values(change, _claims(change, fact_ids, "Accept"))
    return change.label


def dismiss(store: Store, fact_ids: Collection[UUID]) -> str:
    """The values are taken off their records, and are never offered again."""
    with writing(store, "") as change:
        _dismiss(change, _claims(change, fact_ids, "Dismiss"))
    return change.label


def correct(store: Store, fact_id: UUID, text: str) -> str:
    with writing(store, "") as change:
        (claim,) = _claims(change, [fact_id], "Correct")
        value = claim.field.parse(text)
        if _key(claim.field, value) != _key(claim.field, claim.value):
            _dismiss(change, [claim])
        if value is not None:
            _write_values(change, [claim._replace(value=custom_text(value))])
    return change.label


def _claims(change: Change, fact_ids: Collection[UUID], verb: str) -> list[_Claim]:
    rows = sorted(change.rows(facts, fact_ids), key=lambda c: (c["seen_at"] or change.at, c["id"]))
    fields = claimed_fields(change.connection, {row["field"] for row in rows})
    claims = [
        _Claim(row["id"], *ref, field, row["value"])
        for row in rows
        if (field := fields.get(((ref := record_of(row)).kind, row["field"])))
    ]
    if not claims:
        raise CrmError("That suggestion is no longer there.")
    only = f"“{excerpt(claims[0].value, length=80)}”"
    change.label = f"{verb} {only if len(claims) == 1 else counted(len(claims), 'suggestion')}"
    return claims


def _by_field(claims: Sequence[_Claim]) -> _Values:
    values: _Values = defaultdict(list)
    for claim in claims:
        values[claim.kind, claim.field].append((claim.record_id, claim.value))
    return values


def _write_values(change: Change, claims: Sequence[_Claim]) -> None:
    for (kind, field), values in _by_field(claims).items():
        if field.is_list:
            LISTS[kind, field.key].add(change, values)
        elif field.custom_id:
            CustomValueStorage(kind).put(
                change, [(i, field, field.parse(value)) for i, value in values]
            )
        else:
            change.update(table_of(kind), {i: {field.key: value} for i, value in values})


def _dismiss(change: Change, claims: Sequence[_Claim]) -> None:
    """A dismissed value that stands on its record goes too, even if a person once accepted it."""
    change.update(facts, {claim.id: {"dismissed": True} for claim in claims})
    for (kind, field), values in _by_field(claims).items():
        _remove_values(change, kind, field, {(i, _key(field, value)) for i, value in values})


def _remove_values(
    change: Change, kind: RecordKind, field: Field, barred: set[tuple[UUID, str | None]]
) -> None:
    ids, owner = {record_id for record_id, _ in barred}, kind.id_column
    if field.is_list:
        elements = LISTS[kind, field.key]
        rows = elements.rows_of(change.connection, ids)
        wrong = [row["id"] for row in rows if (row[owner], _key(field, row["value"])) in barred]
        change.delete(elements.table, wrong)
        return
    if field.custom_id:
        table, column = CustomValueStorage(kind).values, value_column(field)
        ids = {derived_id(record_id, field.custom_id) for record_id in ids}
    else:
        table, column, owner = table_of(kind), field.key, "id"
    handed_back = [
        # A name cannot be blank. Once it is no one's, it falls back to the next best.
        (row, column, row[column] if field.required else None, Stamp())
        for row in change.rows(table, ids)
        if (row[owner], _key(field, row[column])) in barred
    ]
    change.overwrite(table, handed_back)


def _key(field: Field, value: object) -> str | None:
    return None if value is None else claim_key(field.key, custom_text(value))
