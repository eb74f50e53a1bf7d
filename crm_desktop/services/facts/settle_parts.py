"""Settles the fields whose values are rows beside their record: lists and custom fields."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping

from crm_desktop.domain.claims import (
    CUSTOM_PREFIX,
    PHONE,
    Claim,
    Status,
    applied_value,
    claim_key,
    custom_text,
    settle_element,
    settle_field,
)
from crm_desktop.domain.fields import Field
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.values import BadValue
from crm_desktop.services.facts.fields import claimed_fields
from crm_desktop.services.journal.change import Change
from crm_desktop.services.records.elements import ElementList
from crm_desktop.services.records.homes.custom import CustomValues, value_column

Claims = dict[UUID, dict[str, list[Claim]]]  # by record, then by field

# What the agent found comes after what a person entered.
_FOUND_POSITION = 1000


def _is_among(elements: ElementList, claim: Claim, values: Iterable[str]) -> bool:
    if claim.evidence:
        return elements.is_among(claim.newest.value, values)
    return claim.key in map(elements.key, values)


def settle_list(change: Change, elements: ElementList, claims: Claims) -> dict[UUID, Status]:
    name = elements.field
    ids = [record_id for record_id, its in claims.items() if name == PHONE or name in its]
    entered: defaultdict[UUID, dict[UUID, str]] = defaultdict(dict)
    found: dict[UUID, str] = {}
    for row in elements.rows_of(change.connection, ids) if ids else ():
        if not stamp_of(row, "value").by_person:
            found[row["id"]] = row["value"]
        elif name in claims[record_id := row[elements.owner_column]]:
            entered[record_id][row["id"]] = row["value"]
    statuses, wanted = {}, {}
    for record_id in ids:
        placed = dict(entered[record_id])
        for claim in sorted(claims[record_id].get(name, ()), key=lambda claim: claim.key):
            is_entered = _is_among(elements, claim, entered[record_id].values())
            statuses[claim.id] = settle_element(claim, held_by_person=is_entered)
            if statuses[claim.id] is Status.APPLIED and not is_entered:
                value = claim.newest.value
                new = elements.row_beside(placed, record_id, value, _FOUND_POSITION)
                wanted[new["id"]], placed[new["id"]] = new, value
    respelled = {
        i: {"value": r["value"]}
        for i, r in wanted.items()
        if found.get(i, r["value"]) != r["value"]
    }
    change.delete(elements.table, found.keys() - wanted.keys())
    change.update(elements.table, respelled)
    change.create(elements.table, [row for row_id, row in wanted.items() if row_id not in found])
    return statuses


def settle_custom(change: Change, kind: RecordKind, claims: Claims) -> dict[UUID, Status]:
    keys = [(i, key) for i, its in claims.items() for key in its if key.startswith(CUSTOM_PREFIX)]
    if not keys:
        return {}
    home, known = CustomValues(kind), claimed_fields(change.connection, {key for _, key in keys})
    slots = {
        derived_id(record_id, field.custom_id): (record_id, field)
        for record_id, key in keys
        if (field := known.get((kind, key)))
    }
    rows = {row["id"]: row for row in change.rows(home.values, slots)}
    statuses: dict[UUID, Status] = {}
    writes = []
    for row_id, (record_id, field) in slots.items():
        held, stamp = _held(rows.get(row_id), field)
        fitting = [claim for claim in claims[record_id][field.key] if _fits(field, claim)]
        held_key = None if held is None else claim_key(field.key, custom_text(held))
        statuses |= settle_field(fitting, stamp, held_key)
        value = field.parse(applied_value(fitting, statuses))
        may_write = not stamp.by_person and (value is not None or stamp.owner is Actor.AGENT)
        if may_write and value != held:
            writes.append((record_id, field, value))
    home.put(change, writes)
    return statuses


def _held(row: RowMapping | None, field: Field) -> tuple[Any, Stamp]:
    column = value_column(field)
    return (row[column], stamp_of(row, column)) if row else (None, Stamp())


def _fits(field: Field, claim: Claim) -> bool:
    """A select may since have lost the option."""
    with suppress(BadValue):
        return not claim.evidence or field.parse(claim.newest.value) is not None
    return False
