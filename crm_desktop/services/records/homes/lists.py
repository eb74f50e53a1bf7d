"""Fields that are a list of elements."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any
from uuid import UUID

from sqlalchemy import (
    ColumnElement,
    Connection,
    RowMapping,
    TextClause,
    exists,
    func,
    select,
    text,
    true,
)

from crm_desktop.db.bulk import AnySelect, array_text
from crm_desktop.domain.fields import Entry, Field, FieldType
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.journal.change import Change
from crm_desktop.services.records.elements import EMAILS, LISTS
from crm_desktop.services.records.employers import link_by_address
from crm_desktop.services.records.homes.columns import Columns, Held, Test


class Lists(Columns):
    def read(
        self, connection: Connection, fields: Sequence[Field], rows: Sequence[RowMapping]
    ) -> Held:
        held: Held = defaultdict(list)
        query = _elements_query(self.kind, tuple(field.key for field in fields))
        ids = {"ids": array_text(row["id"] for row in rows)}
        for record_id, key, value in connection.execute(query, ids):
            held[record_id, key].append(value)
        return held

    def write(self, change: Change, ids: Collection[UUID], field: Field, entry: Entry) -> None:
        """Replaces the whole list."""
        elements, values = LISTS[self.kind, field.key], parse_list(field, str(entry or ""))
        held = elements.rows_of(change.connection, ids)
        elements.remove(
            change, [row for row in held if not elements.is_among(row["value"], values)]
        )
        elements.add(change, [(record_id, value) for record_id in ids for value in values])
        if len(ids) == 1:
            (record_id,) = ids
            elements.put_in_order(change, record_id, values)
            if elements is EMAILS:
                known = {row["value"] for row in held if not row["former"]}
                link_by_address(change, record_id, [new for new in values if new not in known])

    def sorted_by(
        self, connection: Connection, rows: AnySelect, field: Field
    ) -> tuple[AnySelect, ColumnElement[Any]]:
        if field.key in self.table.c:  # the first element is kept on the record
            return rows, self.table.c[field.key]
        elements = LISTS[self.kind, field.key]
        owner = elements.table.c[elements.owner_column]
        lowest = (
            select(owner, func.min(func.lower(elements.table.c.value)).label("key"))
            .group_by(owner)
            .subquery()
        )
        return rows.outerjoin_from(
            self.table, lowest, lowest.c[owner.name] == self.table.c.id
        ), lowest.c.key

    def is_left_out(self, field: Field, filled: AnySelect) -> ColumnElement[bool]:
        return self.has(field, lambda _: true()).is_(False)

    def has(self, field: Field, test: Test) -> ColumnElement[bool]:
        elements = LISTS[self.kind, field.key]
        mine = elements.table.c[elements.owner_column] == self.table.c.id
        return exists().where(mine, elements.is_current, test(elements.table.c.value))


@cache
def _elements_query(kind: RecordKind, keys: tuple[str, ...]) -> TextClause:
    lists = (
        f"""SELECT {each.owner_column}, '{each.field}', value, position, id
            FROM {each.table.name} WHERE {each.owner_column} = ANY(CAST(:ids AS uuid[]))
            {"AND NOT former" if each.keeps_former else ""}"""
        for each in (LISTS[kind, key] for key in keys)
    )
    return text(f"""
        SELECT owner, key, value FROM ({" UNION ALL ".join(lists)}) AS element (owner, key)
        ORDER BY position, id
    """)


def parse_list(field: Field, text: str) -> list[str]:
    separators = r"\s+" if field.type is FieldType.URL else r"[;,\n]"
    return [field.parse(part) for part in re.split(separators, text) if part.strip()]
