"""What merge, purge, sync, export, restore and compaction need to know about a table.

Each table declares it where it is defined. References need no declaring: they are read from the
foreign keys.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any
from uuid import UUID

from sqlalchemy import Table

from crm_desktop.domain.ids import derived_id

TABLE_NAME = "<table name>"  # in `Behaviour.id_from`, where it stands for the name itself


class Storage(Enum):
    SHARED = auto()  # written by change sets, so it is undone, synced and exported
    DERIVED = auto()  # each database computes its own; only a first copy takes it along
    LOCAL = auto()  # belongs to this database, and is never synced
    JOURNAL = auto()  # the change sets themselves


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    # The columns that a row's id is derived from, in order. Null ones are left out.
    id_from: tuple[str, ...] = ()
    # Whether a moved row gets its derived id even if it had some other id before.
    always_derive_id: bool = False
    # The columns by which a merge finds two rows to be one. By default it compares them all.
    same_by: tuple[str, ...] = ()
    # Columns that make sense only together, so a merge or sync takes them from one side.
    column_groups: tuple[tuple[str, ...], ...] = ()
    # Columns whose difference between two devices is not worth showing as a conflict.
    no_conflict: tuple[str, ...] = ()
    # A purge deletes each row that has one of the person's addresses in one of these.
    address_columns: tuple[str, ...] = ()
    # A purge deletes each row whose text in these names the person, whichever record it is under.
    text_columns: tuple[str, ...] = ()
    # Whether a shared table is in the export of everything, and is read from one.
    exported: bool = True
    # No timeline, undo or import reads back what agents write here, so its journal is compacted.
    compacted: bool = False
    # Whether a local table's rows outlive the restoring of a backup.
    survives_restore: bool = False
    # Whether its rows are in a backup. If not, they are built again after a restore.
    backed_up: bool = True


def storage_of(table: Table) -> Storage:
    storage: Storage = table.info["storage"]
    return storage


def behaviour_of(table: Table) -> Behaviour:
    behaviour: Behaviour = table.info["behaviour"]
    return behaviour


def is_shared(table: Table) -> bool:
    return storage_of(table) is Storage.SHARED


def row_id(table: Table, row: Mapping[Any, Any]) -> UUID:
    """The id that the table derives for a row. The row may leave out its null columns."""
    values = (
        table.name if name == TABLE_NAME else row.get(name) if table.c[name].nullable else row[name]
        for name in behaviour_of(table).id_from
    )
    if not (parts := [value for value in values if value is not None]):
        raise ValueError(f"{table.name} derives no id for this row")
    return derived_id(*parts)


def with_id(table: Table, row: Mapping[str, Any]) -> dict[str, Any]:
    return {"id": row_id(table, row), **row}
