"""Custom fields, whose values are rows of a table beside the records."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, exists, select, text, true

from crm_desktop.db.bulk import AnySelect, among, array_text
from crm_desktop.db.tables.behaviour import row_id
from crm_desktop.db.tables.records import custom_fields
from crm_desktop.domain.fields import Entry, Field, FieldType
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import values_table
from crm_desktop.services.crm.records.dismissals import dismiss_applied
from crm_desktop.services.crm.records.field_storage import Columns, Held, Test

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


def value_column(field: Field) -> str:
    return _COLUMNS.get(field.type, "text")


class CustomValues(Columns):
    """Storage for custom fields, whose values are rows of a table beside the records."""

    def __init__(self, kind: RecordKind) -> None:
        super().__init__(kind)
        self.values, self.owner = values_table(kind), kind.id_column

    def read(
        self, connection: Connection, fields: Sequence[Field], rows: Sequence[RowMapping]
    ) -> Held:
        by_id = {field.custom_id: field for field in fields}
        ids = {"ids": array_text(row["id"] for row in rows)}
        return {
            (row[self.owner], field.key): [value]
            for row in connection.execute(_VALUES[self.kind], ids).mappings()
            if (field := by_id.get(row["field_id"]))
            and (value := row[value_column(field)]) is not None
        }

    def write(self, change: Change, ids: Collection[UUID], field: Field, entry: Entry) -> None:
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
        CustomValues(RecordKind(kind)).touch_holders(change, [field_id])
