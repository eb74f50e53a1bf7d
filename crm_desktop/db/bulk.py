"""Reading and writing many rows in one statement."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar, cast
from uuid import UUID

import psycopg
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    Text,
    Uuid,
    any_,
    literal,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.types import NullType

from crm_desktop.db.engine import to_json

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`column = ANY(array)`: one parameter however many values there are, unlike IN."""
    if isinstance(column.type, Text | Uuid):
        # Left untyped, the parameter is a constant of the column's type to the planner.
        return column == any_(literal(array_text(values), NullType()))
    return column == any_(literal(list(values), ARRAY(column.type)))


def array_text(values: Iterable[UUID | str | None]) -> str:
    """An array literal of ids or texts, formatted several times faster than by the driver."""
    elements = [
        each.int.to_bytes(16).hex() if type(each) is UUID else _quoted(each) for each in values
    ]
    return uuid_array(elements)


def _quoted(value: object) -> str:
    if value is None:
        return "NULL"
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


def uuid_array(hex_ids: Iterable[str]) -> str:
    """An array literal, for ids that bulk work holds as text."""
    return "{" + ",".join(hex_ids) + "}"


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def existing(connection: Connection, table: Table, ids: Iterable[UUID]) -> set[UUID]:
    """The ids, among these, that are in the table."""
    found = (select(table.c.id).where(among(table.c.id, some)) for some in batches(ids, 50_000))
    return {row_id for query in found for row_id in connection.scalars(query)}


def driver(connection: Connection) -> psycopg.Connection[Any]:
    return cast("psycopg.Connection[Any]", connection.connection.driver_connection)


def copy_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Inserts by COPY. JSON columns take JSON text."""
    names = ", ".join(f'"{column}"' for column in columns)
    statement = f"COPY {table.name} ({names}) FROM STDIN"
    with driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def copy_dicts(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Inserts by COPY. Columns that a row leaves out take their defaults."""
    by_columns: dict[tuple[str, ...], list[Mapping[str, Any]]] = {}
    for row in rows:
        by_columns.setdefault(tuple(row), []).append(row)
    for columns, alike in by_columns.items():
        is_json = [isinstance(table.c[column].type, JSONB) for column in columns]
        values = (
            [to_json(v) if as_json else v for v, as_json in zip(row.values(), is_json, strict=True)]
            for row in alike
        )
        copy_rows(connection, table, columns, values)


def patch_rows(
    connection: Connection, table: Table, patches: Mapping[UUID, Mapping[str, Any]]
) -> None:
    """Gives each row its own new values, and leaves alone what its patch does not name."""
    if not patches:
        return
    names = ", ".join(f'"{name}"' for name in sorted(set().union(*patches.values())))
    statement = text(f"""
        UPDATE {table.name} AS target
        SET ({names}) = (SELECT {names} FROM jsonb_populate_record(target, patch.value))
        FROM jsonb_each(CAST(:patches AS jsonb)) AS patch
        WHERE target.id = CAST(patch.key AS uuid)
    """)
    connection.execute(statement, {"patches": to_json({str(k): v for k, v in patches.items()})})
