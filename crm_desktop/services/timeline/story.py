"""What the journal and a record's rows say about its fields, in their stored form."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, TextClause, text

from crm_desktop.db.bulk import AnyRow
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.records.elements import LISTS
from crm_desktop.services.records.homes.custom import VALUE_COLUMNS
from crm_desktop.services.records.schema import custom_key

PEOPLE = "deal_people"

_JOURNAL = text("""
    SELECT at, actor, change_set_id, action, table_name, row_ids[1] AS row_id, field, old, new,
           old_stamp ? 'owner' AS was_owned
    FROM changes JOIN change_sets AS s ON s.id = change_set_id
    WHERE record_id = ANY(ARRAY(SELECT id FROM redirects WHERE target_id = :id) || :id)
      -- Of the records merged into it, all but the merges themselves.
      AND (record_id = :id OR s.id NOT IN (SELECT created_in FROM redirects WHERE target_id = :id))
      AND table_name = ANY(CAST(:tables AS text[]))
      AND NOT reverted AND reverts IS NULL AND field IS DISTINCT FROM 'position'
    ORDER BY changes.id DESC LIMIT :limit
""")


class Written(NamedTuple):
    at: datetime
    actor: Actor
    change_set_id: UUID
    key: str  # of the field
    old: Any
    new: Any
    is_first: bool


class Story(NamedTuple):
    record: Mapping[str, Any]  # its row, as JSON
    written: list[Written]  # newest first


def story_of(connection: Connection, ref: Ref, limit: int) -> Story | None:
    """A creation journals its id alone, so when a part was added is read from the part itself."""
    rows = connection.execute(_rows_query(ref.kind), {"id": ref.id}).all()
    if not rows:
        return None
    values = {"id": ref.id, "tables": [ref.kind.value, *_part_tables(ref.kind)], "limit": limit}
    entries = connection.execute(_JOURNAL, values).all()
    record = next(row for table, row in rows if table == ref.kind)
    parts = {row["id"]: (table, row) for table, row in rows if table != ref.kind}
    written: list[Written] = []
    for entry in entries:  # from the newest, winding each part back to how it began
        written += _unwind(ref.kind, entry, parts)
    written += [each for part in parts.values() for each in _added(ref.kind, *part)]
    return Story(record, sorted(written, key=lambda each: each.at, reverse=True))


def _unwind(
    kind: RecordKind, entry: AnyRow, parts: dict[str, tuple[str, dict[str, Any]]]
) -> Iterator[Written]:
    table, row_id = entry.table_name, str(entry.row_id)
    who = entry.at, Actor(entry.actor), entry.change_set_id
    if table == kind and entry.action == "update":
        is_first = entry.old is None or not entry.was_owned
        yield Written(*who, entry.field, entry.old, entry.new, is_first)
    elif table != kind and entry.action == "delete" and entry.old:
        key, value = _content(kind, table, entry.old)
        yield Written(*who, key, value, None, False)
        if row_id in parts:  # it was added again since, under the same id
            yield from _added(kind, *parts[row_id])
        parts[row_id] = table, entry.old
    elif entry.action == "update" and row_id in parts:
        row = parts[row_id][1]
        key, new = _content(kind, table, row)
        row[entry.field] = entry.old
        old = _content(kind, table, row)[1]
        yield Written(*who, key, old, new, old is None)


def _added(kind: RecordKind, table: str, row: Mapping[str, Any]) -> Iterator[Written]:
    key, value = _content(kind, table, row)
    at = datetime.fromisoformat(row["created_at"])
    yield Written(at, Actor(row["origin"]), UUID(row["created_in"]), key, None, value, True)


def _content(kind: RecordKind, table: str, row: Mapping[str, Any]) -> tuple[str, Any]:
    """The key of the field that a part belongs to, and its value."""
    if table == PEOPLE:
        return PEOPLE, row.get("contact_id")
    if key := _part_tables(kind)[table]:
        return key, None if row.get("former") else row.get("value")
    held = (row.get(column) for column in VALUE_COLUMNS)
    return custom_key(UUID(row["field_id"])), next((v for v in held if v is not None), None)


@cache
def _part_tables(kind: RecordKind) -> dict[str, str | None]:
    lists = {each.table.name: each.field for each in LISTS.values() if each.kind is kind}
    people = {PEOPLE: PEOPLE} if kind is RecordKind.DEAL else {}
    return {**lists, **people, f"{kind.noun}_values": None}


@cache
def _rows_query(kind: RecordKind) -> TextClause:
    owners = {kind.value: "id"} | dict.fromkeys(_part_tables(kind), f"{kind.noun}_id")
    return text(
        " UNION ALL ".join(
            f"SELECT '{table}', to_jsonb(t) - 'stamps' FROM {table} AS t WHERE {owner} = :id"
            for table, owner in owners.items()
        )
    )
