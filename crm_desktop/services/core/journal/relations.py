"""How journalled rows hang together, read from the foreign keys."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Column, Table

from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.behaviour import is_shared
from crm_desktop.db.tables.deals import deals
from crm_desktop.db.tables.records import companies, contacts

RECORD_TABLES = (deals, contacts, companies)  # each may point at those after it


class Reference(NamedTuple):
    column: Column[Any]
    target: Table
    is_part: bool  # the row belongs to its target, rather than pointing at it


@cache
def references_from(table: Table) -> tuple[Reference, ...]:
    return tuple(
        Reference(column, key.column.table, key.ondelete == "CASCADE")
        for column in table.c
        for key in column.foreign_keys
    )


@cache
def references_to(target: Table) -> tuple[Reference, ...]:
    return tuple(
        reference
        for table in metadata.sorted_tables
        if is_shared(table)
        for reference in references_from(table)
        if reference.target is target
    )


def records_of(table: Table, row: Mapping[Any, Any]) -> Iterator[tuple[Table, UUID]]:
    """The record that a row is, and those that it belongs to or points at."""
    if table in RECORD_TABLES:
        yield table, row["id"]
    for column, target, _ in references_from(table):
        if target in RECORD_TABLES and (record_id := row.get(column.name)):
            yield target, record_id
