"""Tags and custom fields."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from crm_desktop.db.tables.records import custom_fields
from crm_desktop.domain.fields import Field, FieldType
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.records.elements import TAGS
from crm_desktop.services.crm.records.schema import CustomValueStorage, value_column
from tests.support.generators.large_crm.maker import Maker

CONTACT_FIELDS = 50

_TAGS = ("customer", "lead", "investor", "partner", "advisor", "press", "alumni", "conference")
_SOURCES = ("Referral", "Inbound", "Outbound", "Event")
_USUAL = {"Source": FieldType.SELECT, "Score": FieldType.NUMBER, "Reviewed on": FieldType.DATE}
_TYPES = *_USUAL.values(), FieldType.TEXT, FieldType.CHECKBOX, FieldType.LONG_TEXT


def add_tags_and_fields(maker: Maker, kind: RecordKind, ids: Sequence[UUID]) -> None:
    """The first of the records has a value in every field."""
    _add_tags(maker, kind, ids)
    count = CONTACT_FIELDS if kind is RecordKind.CONTACT else len(_USUAL)
    rare = {f"Detail {n}": _TYPES[n % len(_TYPES)] for n in range(len(_USUAL), count)}
    for position, (label, type_) in enumerate((_USUAL | rare).items()):
        field = Field("", label, type_, custom_id=maker.new_id())
        choices = list(_SOURCES) if type_ is FieldType.SELECT else []
        row = {"id": field.custom_id, "kind": kind.value, "label": label, "type": type_.value}
        maker.change.create(custom_fields, [row | {"choices": choices, "position": position}])
        others = maker.rng.sample(ids[1:], int(len(ids) * (0.03 if label in rare else 0.15)))
        _fill(maker, CustomValueStorage(kind), field, [ids[0], *others])


def _add_tags(maker: Maker, kind: RecordKind, ids: Sequence[UUID]) -> None:
    rng, tags = maker.rng, TAGS[kind]
    tagged = [record_id for record_id in ids if maker.chance(0.25)]
    rows = [
        tags.row(record_id, tag, position)
        for record_id in tagged
        for position, tag in enumerate(rng.sample(_TAGS, rng.randint(1, 2)))
    ]
    maker.change.create(tags.table, rows)


def _fill(maker: Maker, home: CustomValueStorage, field: Field, ids: Sequence[UUID]) -> None:
    rows = [
        {
            "id": derived_id(record_id, field.custom_id),
            home.owner: record_id,
            "field_id": field.custom_id,
            value_column(field): _value(maker, field.type),
        }
        for record_id in ids
    ]
    maker.change.create(home.values, rows)


def _value(maker: Maker, type_: FieldType) -> Any:
    match type_:
        case FieldType.SELECT:
            return maker.rng.choice(_SOURCES)
        case FieldType.NUMBER:
            return maker.rng.randint(1, 100)
        case FieldType.DATE:
            return maker.moment().date()
        case FieldType.CHECKBOX:
            return maker.chance(0.5)
    return maker.prose.subject()
