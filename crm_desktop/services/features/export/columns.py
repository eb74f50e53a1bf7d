"""The columns and items of an export. Ids, dates and numbers are text, so none is rounded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Executable, Table, true

from crm_desktop.db.bulk import batches
from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.privacy.conditions import private_records

ExportItem = dict[str, Any]

BATCH = 500  # A note or a message may be long.


class ExportColumn(NamedTuple):
    key: str  # in JSON
    label: str  # in a spreadsheet
    type: FieldType = FieldType.TEXT
    is_list: bool = False


@dataclass(frozen=True)
class Export:
    columns: tuple[ExportColumn, ...]
    items: Iterator[ExportItem]
    count: Callable[[], int]
    custom: tuple[CustomColumn, ...] = ()  # the keys of each item's "custom"


ID = ExportColumn("id", "CRM ID")
PEOPLE = ExportColumn("contacts", "People", is_list=True)
PEOPLE_IDS = ExportColumn("contact_ids", "People CRM ID", is_list=True)


def is_wanted(records: Table, with_archived: bool) -> ColumnElement[bool]:
    return true() if with_archived else records.c.archived_at.is_(None)


def stream(connection: Connection, query: Executable) -> Iterator[ExportItem]:
    # All rows will be read, which the planner does not expect of a cursor.
    connection.exec_driver_sql("SET LOCAL cursor_tuple_fraction = 1; SET LOCAL work_mem = '64MB'")
    with connection.execute(query, execution_options={"yield_per": BATCH}) as rows:
        keys = list(map(str, rows.keys()))
        for batch in rows.partitions():
            yield from [dict(zip(keys, row, strict=True)) for row in batch]


PRIVATE_LINKS = ExportColumn("private_links", "Private links", is_list=True)


def with_private_links(connection: Connection, export: Export) -> Export:
    """Adds a column of the linked records that are private, since an import may create them."""
    columns = *export.columns, PRIVATE_LINKS
    return replace(export, columns=columns, items=_items(connection, export.items))


def _items(connection: Connection, items: Iterator[ExportItem]) -> Iterator[ExportItem]:
    for some in batches(items, BATCH):
        private: set[str] = set()
        for kind in RecordKind:
            if ids := {each for item in some for each in _linked(item, kind)}:
                private.update(map(str, private_records(connection, kind, list(map(UUID, ids)))))
        for item in some:
            linked = (
                (each for kind in RecordKind for each in _linked(item, kind)) if private else ()
            )
            item[PRIVATE_LINKS.key] = [each for each in linked if each in private]
            yield item


def _linked(item: ExportItem, kind: RecordKind) -> list[str]:
    one = item.get(kind.id_column)
    return [one] if one else item.get(f"{kind.noun}_ids", [])
