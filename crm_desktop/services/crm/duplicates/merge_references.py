"""Moves every reference to one record over to another, by following the foreign keys."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from uuid import UUID

from sqlalchemy import Column, RowMapping, Table, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.behaviour import behaviour_of, row_id
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.services.core.journal.change import Change, references_from, references_to
from crm_desktop.services.crm.duplicates.field_precedence import (
    Row,
    Write,
    own_columns,
    values_to_absorb,
)
from crm_desktop.services.crm.records.elements import LISTS

_LISTS = {elements.table: elements for elements in LISTS.values()}
_KEYS = {table for table, elements in _LISTS.items() if elements.is_key}


class ReferenceMover:
    """Moves references. A row whose id is derived from the record is recreated, with its parts.

    The old rows go when the record is deleted, as do those that collapsed into a duplicate.
    """

    def __init__(self, change: Change, table: Table, gone_id: UUID, kept_id: UUID) -> None:
        self._change, self._kept_id = change, kept_id
        self._new_ids: dict[Table, dict[UUID, UUID]] = {table: {gone_id: kept_id}}

    def run(self) -> None:
        for table in metadata.sorted_tables:
            targets = self._new_ids.items()
            moves = {
                column: ids
                for target, ids in targets
                for column, *_ in references_to(target)
                if column.table is table
            }
            if rows := self._referring(table, moves):
                self._move(table, rows, moves)

    def _referring(
        self, table: Table, moves: Mapping[Column[Any], Mapping[UUID, UUID]]
    ) -> list[RowMapping]:
        queries = (select(table).where(among(column, ids)) for column, ids in moves.items())
        found = (row for q in queries for row in self._change.connection.execute(q).mappings())
        return list({row["id"]: row for row in found}.values())

    def _move(
        self, table: Table, rows: list[RowMapping], moves: Mapping[Column[Any], Mapping[UUID, UUID]]
    ) -> None:
        offset, names = self._end_of_list(table), own_columns(table)
        moved, id_of = [], self._id_maker(table)
        for row in rows:
            new = dict(row) | {
                c.name: ids.get(row[c.name], row[c.name]) for c, ids in moves.items()
            }
            if offset:
                new["position"] = row["position"] + offset
            moved.append((row, new | {"id": id_of(row, new)}))
        duplicates = self._duplicates(table, [new for _, new in moved], moves)
        created: list[Row] = []
        writes: list[Write] = []
        for row, new in moved:
            if duplicate := duplicates.get(new["id"]):
                writes += values_to_absorb(
                    duplicate, new, [n for n in names if n not in ("position", "former")]
                )
                if duplicate.get("former") and not new["former"]:  # current on either is current
                    writes.append((duplicate, "former", False, stamp_of(new, "former")))
                self._new_ids.setdefault(table, {})[row["id"]] = duplicate["id"]
            elif new["id"] != row["id"]:
                created.append(new | {"created_in": self._change.id})
                self._new_ids.setdefault(table, {})[row["id"]] = new["id"]
            else:
                writes += ((row, n, new[n], stamp_of(row, n)) for n in names if new[n] != row[n])
        self._change.create(table, created)
        self._change.overwrite(table, writes)

    def _duplicates(
        self, table: Table, moved: list[Row], moves: Mapping[Column[Any], Mapping[UUID, UUID]]
    ) -> dict[UUID, RowMapping]:
        """For each moved row, the one already there with its derived id, or just the same."""
        parts = {column for column, _, is_part in references_from(table) if is_part}
        arrivals = {c: {i: i for i in ids.values()} for c, ids in moves.items() if c in parts}
        there = self._referring(table, arrivals)
        if not there:
            return {}
        names = behaviour_of(table).same_by or own_columns(table)
        by_id = {row["id"]: row for row in there}
        alike = {repr([row[name] for name in names]): row for row in there}
        found = {
            new["id"]: by_id.get(new["id"]) or alike.get(repr([new[name] for name in names]))
            for new in moved
        }
        return {new_id: duplicate for new_id, duplicate in found.items() if duplicate}

    def _id_maker(self, table: Table) -> Callable[[Row, Row], UUID]:
        """An element takes the id of its duplicate on the kept record, and no two take the same."""
        if not (elements := _LISTS.get(table)) or table in _KEYS:
            return partial(moved_id, table)
        rows = elements.rows_of(self._change.connection, [self._kept_id])
        kept, given = {row["id"]: row["value"] for row in rows}, set()

        def element_id(_: Row, moved: Row) -> UUID:
            new_id: UUID = elements.row_beside(kept, self._kept_id, moved["value"])["id"]
            while new_id in given:
                new_id = derived_id(new_id, moved["value"])
            given.add(new_id)
            return new_id

        return element_id

    def _end_of_list(self, table: Table) -> int:
        """The kept record's elements stay first."""
        if table not in _LISTS:
            return 0
        held = _LISTS[table].rows_of(self._change.connection, [self._kept_id])
        return int(held[-1]["position"]) + 1 if held else 0


def moved_id(table: Table, row: Row, moved: Row) -> UUID:
    """An id that was derived from the row's columns is derived again from their new values."""
    behaviour = behaviour_of(table)
    if behaviour.id_from and (behaviour.always_derive_id or row["id"] == row_id(table, row)):
        return row_id(table, moved)
    unchanged: UUID = row["id"]
    return unchanged
