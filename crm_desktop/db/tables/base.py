"""Helpers that declare tables, columns and indexes."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    Uuid,
    false,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.schema import SchemaItem

from crm_desktop.db.tables.behaviour import Behaviour, Storage, behaviour_of, storage_of

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)

Instant = DateTime(timezone=True)
# Addresses and search terms are compared byte for byte, which is much faster than by locale.
Key = Text(collation="C")


_DEFAULT = Behaviour()


def declare(
    name: str, storage: Storage, *items: SchemaItem, behaviour: Behaviour = _DEFAULT
) -> Table:
    """Declares a table. All go through here, so that each states its storage."""
    info = {"storage": storage, "behaviour": behaviour}
    return Table(name, metadata, *items, info=info)


def tables_stored(storage: Storage) -> tuple[Table, ...]:
    """Each comes after those that it refers to."""
    return tuple(table for table in metadata.sorted_tables if storage_of(table) is storage)


def behaviours() -> Iterator[tuple[Table, Behaviour]]:
    return ((table, behaviour_of(table)) for table in metadata.sorted_tables)


def journalled(name: str, *items: SchemaItem, behaviour: Behaviour = _DEFAULT) -> Table:
    """A table that only change sets write, so that its rows can be undone and synced."""
    return declare(
        name,
        Storage.SHARED,
        Column("id", Uuid, primary_key=True),
        *items,
        Column("origin", Text, nullable=False),
        Column("created_in", Uuid, nullable=False),
        Column("created_at", Instant, nullable=False, server_default=func.now()),
        # Per field written since: its owner, the time, and the change set as its version.
        Column("stamps", JSONB, nullable=False, server_default=text("'{}'")),
        behaviour=behaviour,
    )


def part_of(column: str, table: str, *, nullable: bool = False) -> Column[Any]:
    """The row belongs to another, and goes with it."""
    owner = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(column, Uuid, owner, nullable=nullable, index=True)


def link_to(column: str, table: str) -> Column[Any]:
    """The row points at another, and outlives it."""
    return Column(column, Uuid, ForeignKey(f"{table}.id", ondelete="SET NULL"), index=True)


def derived(name: str, type_: Any, **options: Any) -> Column[Any]:
    """A column computed from other rows. Each device keeps its own, outside the journal."""
    return Column(name, type_, comment="derived", **options)


def list_of(name: str, owner_column: str, owner: str, *, behaviour: Behaviour = _DEFAULT) -> Table:
    """Each element of a list is a row, so that it is owned, undone and synced by itself."""
    return journalled(
        name,
        part_of(owner_column, owner),
        Column("value", Key, nullable=False),
        Column("position", Integer, nullable=False, server_default=text("0")),
        behaviour=behaviour,
    )


def sortable(table: Table, *columns: str) -> None:
    """Indexes that hand a list its first page in either direction."""
    for column in columns:
        # The planner drops IS NOT NULL where it must hold, and would then pass over the index.
        not_blank = f" AND {column} IS NOT NULL" if table.c[column].nullable else ""
        filled = text(f"archived_at IS NULL{not_blank}")
        name = f"{table.name}_by_{column}_idx"
        Index(name, table.c[column], table.c.id, postgresql_where=filled)


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())
