"""The columns and items of an export. Ids, dates and numbers are text, so none is rounded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, Table, true

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import CustomColumn

Item = dict[str, Any]

BATCH = 500  # A note or a message may be long.


class Column(NamedTuple):
    key: str  # in JSON
    label: str  # in a spreadsheet
    type: FieldType = FieldType.TEXT
    is_list: bool = False


@dataclass(frozen=True)
class Export:
    columns: tuple[Column, ...]
    items: Iterator[Item]
    count: Callable[[], int]
    custom: tuple[CustomColumn, ...] = ()  # the keys of each item's "custom"


ID = Column("id", "CRM ID")
PEOPLE = Column("contacts", "People", is_list=True)
PEOPLE_IDS = Column("contact_ids", "People CRM ID", is_list=True)


def is_wanted(records: Table, with_archived: bool) -> ColumnElement[bool]:
    return true() if with_archived else records.c.archived_at.is_(None)


def stream(connection: Connection, query: Executable) -> Iterator[Item]:
    # All rows will be read, which the planner does not expect of a cursor.
    connection.exec_driver_sql("SET LOCAL cursor_tuple_fraction = 1; SET LOCAL work_mem = '64MB'")
    with connection.execute(query, execution_options={"yield_per": BATCH}) as rows:
        keys = list(map(str, rows.keys()))
        for batch in rows.partitions():
            yield from [dict(zip(keys, row, strict=True)) for row in batch]
