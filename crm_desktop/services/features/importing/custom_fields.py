"""Stores unrecognised columns in custom fields, which are created as needed."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, RowMapping, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import among
from crm_desktop.db.tables.records import custom_fields
from crm_desktop.domain.fields import BUILT_IN, Field, FieldType
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.ownership import Stamp
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold, one_line
from crm_desktop.domain.values import BadValue
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.custom_fields import (
    LONGEST_LABEL,
    MOST_CHOICES,
    create_custom_field,
)
from crm_desktop.services.crm.records.schema import (
    CustomValueStorage,
    custom_field,
    custom_rows,
    fields_of,
    value_column,
)
from crm_desktop.services.features.importing.drafts import (
    RecordDraft,
    may_overwrite,
    needs_write,
    new_stamps,
)
from crm_desktop.services.features.importing.source_dates import is_confirmed
from crm_desktop.services.features.importing.summary import BatchSummary


class _CustomValue(NamedTuple):
    draft: RecordDraft
    field: Field
    value: Any
    column: CustomColumn


def custom_columns(connection: Connection) -> dict[RecordKind, list[CustomColumn]]:
    return {
        kind: [
            CustomColumn(field.label, field.type, field.choices)
            for field in fields_of(connection, kind)
            if field.custom_id
        ]
        for kind in RecordKind
    }


def write_custom_values(
    change: Change,
    summary: BatchSummary,
    kind: RecordKind,
    drafts: Sequence[RecordDraft],
    known: Mapping[UUID, RowMapping],
) -> None:
    by_column: defaultdict[CustomColumn, dict[UUID, Any]] = defaultdict(dict)
    for draft in drafts:
        for column, value in draft.custom.items():
            by_column[column][draft.id] = value
    by_id = {draft.id: draft for draft in drafts}
    values: dict[tuple[UUID, UUID | None], _CustomValue] = {}
    for column, stated in by_column.items():
        try:
            field = _field(change, summary, kind, column, stated)
        except CrmError as error:
            summary.remarks.append(f"The column “{column.label}” was left out. {error}")
            summary.differing.update(stated)
            continue
        for record_id, value in _fitted(summary, column, field, stated).items():
            new = _CustomValue(by_id[record_id], field, value, column)
            if values.setdefault((record_id, field.custom_id), new).value != value:
                summary.leave_out(record_id, column.label, "another column has the same name")
    if values:
        _write(change, summary, CustomValueStorage(kind), values.values(), known)


def _field(
    change: Change,
    summary: BatchSummary,
    kind: RecordKind,
    column: CustomColumn,
    stated: dict[UUID, Any],
) -> Field:
    label = one_line(column.label)[:LONGEST_LABEL].strip()
    custom = custom_rows(change.connection, kind)
    # A custom field may be older than the built-in field of its name.
    reserved = {fold(field.label) for field in BUILT_IN[kind]} - {fold(r.label) for r in custom}
    if fold(label) in reserved:
        label += " (imported)"
    rows = (r for r in custom if fold(r.label) == fold(label))
    row = next((r for r in rows if not r.archived_at), None)
    if (row.type if row else column.type) != FieldType.SELECT:
        choices = []
    else:
        used = (one_line(str(value)) for value in stated.values())
        offered = (*(row.choices if row else ()), *column.choices, *used)
        choices = list({fold(text): text for text in reversed(offered) if text}.values())
        choices = sorted(choices, key=offered.index)[:MOST_CHOICES]
    if not row:
        field = create_custom_field(change, kind, label, column.type, choices)
        summary.made["custom field"] += 1
        return field
    if len(choices) > len(row.choices):  # More options replace nothing, whoever made the field.
        stamp = Stamp(change.actor, change.at)
        change.overwrite(custom_fields, [(row._mapping, "choices", choices, stamp)])
    return replace(custom_field(row), choices=tuple(choices))


def _fitted(
    summary: BatchSummary, column: CustomColumn, field: Field, stated: dict[UUID, Any]
) -> dict[UUID, Any]:
    """Converts values to the field's type, which an earlier file may have chosen."""
    if field.type is column.type and field.type is not FieldType.SELECT:
        return stated
    fitted = {}
    for record_id, value in stated.items():
        try:
            fitted[record_id] = field.parse(str(value))
        except BadValue as error:
            summary.remarks.append(f"A value of “{field.label}” was left out. {error}")
            summary.leave_out(record_id, column.label, "it does not fit the field of that name")
    return fitted


def _write(
    change: Change,
    summary: BatchSummary,
    storage: CustomValueStorage,
    values: Collection[_CustomValue],
    known: Mapping[UUID, RowMapping],
) -> None:
    query = select(storage.values).where(
        among(storage.values.c[storage.owner], known),
        among(storage.values.c.field_id, {each.field.custom_id for each in values}),
    )
    rows = change.connection.execute(query).mappings() if known else ()
    held = {(row[storage.owner], row["field_id"]): row for row in rows}
    new, writes = [], []
    for draft, field, value, key in values:
        record_id, as_of, column = draft.id, draft.age_of(key), value_column(field)
        if not (row := held.get((record_id, field.custom_id))):
            new.append(storage.row(record_id, field, value) | {"stamps": new_stamps(as_of)})
            if record_id in known:
                summary.note_update(record_id, field.label)
        elif draft.is_outdated(key, row, column):
            if value != row[column]:
                summary.note_outdated(record_id, field.label)
        elif may_overwrite(summary, known[record_id], field.label, row, column, value) and (
            needs_write(row, column, value) or is_confirmed(row, column, as_of)
        ):
            writes.append((row, column, value, Stamp(change.actor, change.at, as_of)))
    change.create(storage.values, new)
    change.overwrite(storage.values, writes)


def read_custom_columns(store: Store) -> dict[RecordKind, list[CustomColumn]]:
    with store.transaction() as connection:
        return custom_columns(connection)
