"""The built-in and custom fields of each kind of record, and the storage of their values."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, exists, select, text, true

from crm_desktop.db.bulk import AnyRow, AnySelect, among, array_text
from crm_desktop.db.tables.behaviour import row_id
from crm_desktop.db.tables.records import custom_fields
from crm_desktop.domain.claims import CUSTOM_PREFIX
from crm_desktop.domain.fields import BUILT_IN, STRENGTH, Field, FieldInput, FieldType
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import values_table
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.dismissals import dismiss_applied
from crm_desktop.services.crm.records.field_storage import (
    AmountStorage,
    ColumnStorage,
    FieldValues,
    LinkStorage,
    ListStorage,
    StageStorage,
    StrengthStorage,
    Test,
)

_COLUMNS = {
    FieldType.LONG_TEXT: "long_text",
    FieldType.NUMBER: "number",
    FieldType.DATE: "day",
    FieldType.CHECKBOX: "ticked",
}
VALUE_COLUMNS = "text", *_COLUMNS.values()
_VALUES = {
    kind: text(f"""
        SELECT {kind.id_column}, field_id, {", ".join(VALUE_COLUMNS)}
        FROM {kind.noun}_values WHERE {kind.id_column} = ANY(CAST(:ids AS uuid[]))
    """)
    for kind in RecordKind
}

_BY_TYPE = {
    FieldType.LINK: LinkStorage,
    FieldType.STAGE: StageStorage,
    FieldType.MONEY: AmountStorage,
}
_LIVE_FIELDS = text("""
    SELECT CAST(json_agg(json_build_array(id, label, type, choices) ORDER BY position, id) AS text)
    FROM custom_fields WHERE kind = :kind AND archived_at IS NULL
""")


def value_column(field: Field) -> str:
    return _COLUMNS.get(field.type, "text")


class CustomValueStorage(ColumnStorage):
    """Storage for custom fields, whose values are rows of a table beside the records."""

    def __init__(self, kind: RecordKind) -> None:
        super().__init__(kind)
        self.values, self.owner = values_table(kind), kind.id_column

    def read(
        self, connection: Connection, fields: Sequence[Field], rows: Sequence[RowMapping]
    ) -> FieldValues:
        by_id = {field.custom_id: field for field in fields}
        ids = {"ids": array_text(row["id"] for row in rows)}
        return {
            (row[self.owner], field.key): [value]
            for row in connection.execute(_VALUES[self.kind], ids).mappings()
            if (field := by_id.get(row["field_id"]))
            and (value := row[value_column(field)]) is not None
        }

    def write(self, change: Change, ids: Collection[UUID], field: Field, entry: FieldInput) -> None:
        value = field.parse(entry)
        if value is None:
            dismiss_applied(change, self.kind, ids, field.key)
        self.put(change, ((record_id, field, value) for record_id in ids))

    def put(self, change: Change, values: Iterable[tuple[UUID, Field, Any]]) -> None:
        """A cleared value keeps its row, which says who cleared it."""
        change.put(self.values, [self.row(*each) for each in values])

    def row(self, record_id: UUID, field: Field, value: Any) -> dict[str, Any]:
        return {
            "id": row_id(self.values, {self.owner: record_id, "field_id": field.custom_id}),
            self.owner: record_id,
            "field_id": field.custom_id,
            value_column(field): value,
        }

    def touch_holders(self, change: Change, field_ids: Collection[UUID]) -> None:
        holders = select(self.values.c[self.owner]).where(among(self.values.c.field_id, field_ids))
        change.touched[self.table].update(change.connection.scalars(holders))

    def sorted_by(
        self, connection: Connection, rows: AnySelect, field: Field
    ) -> tuple[AnySelect, ColumnElement[Any]]:
        return rows.outerjoin_from(self.table, self.values, self._of(field)), self.values.c[
            value_column(field)
        ]

    def is_left_out(self, field: Field, filled: AnySelect) -> ColumnElement[bool]:
        return self.has(field, lambda _: true()).is_(False)

    def has(self, field: Field, test: Test) -> ColumnElement[bool]:
        column = self.values.c[value_column(field)]
        return (
            exists().where(self._of(field), column.is_not(None), test(column)).correlate(self.table)
        )

    def _of(self, field: Field) -> ColumnElement[bool]:
        return (self.values.c[self.owner] == self.table.c.id) & (
            self.values.c.field_id == field.custom_id
        )


def touch_holders(change: Change) -> None:
    """Marks the records with a value in a field that this change archived or restored."""
    if custom_fields.name not in change.tables:
        return
    version = custom_fields.c.stamps["archived_at"]["version"].astext
    switched = select(*custom_fields.c["id", "kind"]).where(version == str(change.id))
    for field_id, kind in change.connection.execute(switched).all():
        CustomValueStorage(RecordKind(kind)).touch_holders(change, [field_id])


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


def storage_for(kind: RecordKind, field: Field) -> ColumnStorage:
    return _storage_type(field)(kind)


def read_values(
    connection: Connection, kind: RecordKind, fields: Iterable[Field], rows: Sequence[RowMapping]
) -> FieldValues:
    """In a number of queries that grows with neither the rows nor the custom fields."""
    by_storage: defaultdict[type[ColumnStorage], list[Field]] = defaultdict(list)
    for field in fields:
        by_storage[_storage_type(field)].append(field)
    held: FieldValues = {}
    for storage, its_fields in by_storage.items():
        held |= storage(kind).read(connection, its_fields, rows)
    return held


def _storage_type(field: Field) -> type[ColumnStorage]:
    if field.custom_id:
        return CustomValueStorage
    if field == STRENGTH:
        return StrengthStorage
    return ListStorage if field.is_list else _BY_TYPE.get(field.type, ColumnStorage)
