"""The built-in and custom fields of each kind of record, and the storage of their values."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from uuid import UUID

from sqlalchemy import Connection, RowMapping, select, text

from crm_desktop.db.bulk import AnyRow
from crm_desktop.db.tables.records import custom_fields
from crm_desktop.domain.claims import CUSTOM_PREFIX
from crm_desktop.domain.fields import BUILT_IN, Field, FieldType
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.custom_values import CustomValues
from crm_desktop.services.crm.records.field_storage import (
    Amounts,
    Columns,
    Held,
    Links,
    Lists,
    Stages,
)

_BY_TYPE = {FieldType.LINK: Links, FieldType.STAGE: Stages, FieldType.MONEY: Amounts}
_LIVE_FIELDS = text("""
    SELECT CAST(json_agg(json_build_array(id, label, type, choices) ORDER BY position, id) AS text)
    FROM custom_fields WHERE kind = :kind AND archived_at IS NULL
""")


def list_fields(store: Store, kind: RecordKind) -> tuple[Field, ...]:
    with store.transaction() as connection:
        return fields_of(connection, kind)


def fields_of(connection: Connection, kind: RecordKind) -> tuple[Field, ...]:
    return *BUILT_IN[kind], *_parse_fields(connection.scalar(_LIVE_FIELDS, {"kind": kind.value}))


@lru_cache(2 * len(RecordKind))
def _parse_fields(as_json: str | None) -> tuple[Field, ...]:
    """Nearly every read needs the fields, and they seldom change."""
    return tuple(_field(UUID(key), *rest) for key, *rest in json.loads(as_json or "[]"))


def custom_rows(connection: Connection, kind: RecordKind) -> Sequence[AnyRow]:
    """In order, with the archived ones."""
    query = select(custom_fields).where(custom_fields.c.kind == kind)
    return connection.execute(query.order_by(*custom_fields.c["position", "id"])).all()


def custom_field(row: AnyRow) -> Field:
    return _field(row.id, row.label, row.type, row.choices)


def custom_key(field_id: UUID) -> str:
    return CUSTOM_PREFIX + field_id.hex


def _field(key: UUID, label: str, type_: str, choices: Sequence[str]) -> Field:
    return Field(custom_key(key), label, FieldType(type_), choices=tuple(choices), custom_id=key)


def home_of(kind: RecordKind, field: Field) -> Columns:
    return _storage_type(field)(kind)


def read_values(
    connection: Connection, kind: RecordKind, fields: Iterable[Field], rows: Sequence[RowMapping]
) -> Held:
    """In a number of queries that grows with neither the rows nor the custom fields."""
    by_storage: defaultdict[type[Columns], list[Field]] = defaultdict(list)
    for field in fields:
        by_storage[_storage_type(field)].append(field)
    held: Held = {}
    for storage, its_fields in by_storage.items():
        held |= storage(kind).read(connection, its_fields, rows)
    return held


def _storage_type(field: Field) -> type[Columns]:
    if field.custom_id:
        return CustomValues
    return Lists if field.is_list else _BY_TYPE.get(field.type, Columns)
