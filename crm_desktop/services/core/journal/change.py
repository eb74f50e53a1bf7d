"""`Change`, the only writer of journalled tables, and the foreign keys that it follows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Column, Connection, RowMapping, Table, delete, insert, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import among, copy_dicts, copy_rows, existing, patch_rows
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.behaviour import is_shared
from crm_desktop.db.tables.deals import deals
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of
from crm_desktop.services.core.journal.undone_rows import keep_rows

RECORD_TABLES = (deals, contacts, companies)  # each may point at those after it

Patches = Mapping[UUID, Mapping[str, Any]]


class ForeignKeyLink(NamedTuple):
    column: Column[Any]
    target: Table
    is_part: bool  # the row belongs to its target, rather than pointing at it


@cache
def references_from(table: Table) -> tuple[ForeignKeyLink, ...]:
    return tuple(
        ForeignKeyLink(column, key.column.table, key.ondelete == "CASCADE")
        for column in table.c
        for key in column.foreign_keys
    )


@cache
def references_to(target: Table) -> tuple[ForeignKeyLink, ...]:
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


class UndoStep(StrEnum):
    DO = "do"
    UNDO = "undo"
    REDO = "redo"


@dataclass
class Change:
    """A change set: writes rows, respects field ownership, and journals each write."""

    connection: Connection
    device_id: UUID
    actor: Actor
    label: str
    step: UndoStep | None = None
    group_id: UUID = field(default_factory=new_id)
    reverts: UUID | None = None
    id: UUID = field(default_factory=new_id)
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    # The records whose derived values may be out of date, and the tables to announce.
    touched: defaultdict[Table, set[UUID]] = field(default_factory=lambda: defaultdict(set))
    tables: set[str] = field(default_factory=set)
    is_auto_merge: bool = False
    keeps_deleted: bool = False  # saves non-restorable deletions in `undone_rows`
    _entries: list[dict[str, Any]] = field(default_factory=list)
    _written: set[UUID] = field(default_factory=set)  # shared with its siblings

    @property
    def is_journalled(self) -> bool:
        """Whether this change set, or a sibling, has been written to the journal."""
        return bool(self._written)

    @property
    def alters_values(self) -> bool:
        """Whether any value changed, as against only its owner, or a row being relied on."""
        return any(
            entry["action"] != "rely" and ("new" not in entry or entry["old"] != entry["new"])
            for entry in self._entries
        )

    def follow_up(self, actor: Actor, label: str) -> "Change":
        """A change set by someone else in the same transaction, outside the undo history."""
        return Change(
            self.connection, self.device_id, actor, label, touched=self.touched, tables=self.tables
        )

    def sibling(self) -> "Change":
        """A further change set of the same step, so that a large one is journalled in pieces."""
        return replace(self, id=new_id(), _entries=[])

    def rows(self, table: Table, ids: Iterable[UUID]) -> Sequence[RowMapping]:
        if not (ids := list(ids)):
            return []
        return self.connection.execute(select(table).where(among(table.c.id, ids))).mappings().all()

    def row(self, table: Table, row_id: UUID, if_gone: str) -> RowMapping:
        if not (rows := self.rows(table, [row_id])):
            raise CrmError(if_gone)
        return rows[0]

    def create(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if not rows:
            return
        made = {"origin": self.actor.value, "created_in": self.id, "created_at": self.at}
        copy_dicts(self.connection, table, [{**made, **row} for row in rows])
        self._journal("create", table, [row["id"] for row in rows])
        for row in rows:
            self._touch(table, row)

    def create_unowned(
        self, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
    ) -> None:
        """A faster `create` for rows that belong to no record. The id comes first."""
        if not rows:
            return
        made = self.actor.value, str(self.id), self.at.isoformat()
        columns = [*columns, "origin", "created_in", "created_at"]
        copy_rows(self.connection, table, columns, (row + made for row in rows))
        self._journal("create", table, [row[0] for row in rows])

    def note_created(self, table: Table, ids: list[UUID]) -> None:
        """Journals rows that the caller inserted in SQL, with this change set as `created_in`."""
        if ids:
            self._journal("create", table, ids)

    def put(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Creates the rows that are missing, and updates the others."""
        by_id = {row["id"]: row for row in rows}
        present = existing(self.connection, table, by_id)
        self.create(table, [row for row_id, row in by_id.items() if row_id not in present])
        fixed = {column.name for column in table.c if column.primary_key or column.foreign_keys}
        self.update(
            table, {i: {k: v for k, v in by_id[i].items() if k not in fixed} for i in present}
        )

    def rely_on(self, table: Table, ids: list[UUID]) -> None:
        """Notes rows that this would have created, so that undoing their maker leaves them."""
        if ids:
            self._entries.append(self._entry("rely", table, ids))

    def mention(self, table: Table, ids: Collection[UUID]) -> None:
        """Lists rows for other devices to sync again, without journalling their content."""
        if ids:
            self._entries.append(self._entry("mention", table, list(ids)))

    def keep(self, table: Table, ids: Collection[UUID]) -> None:
        """Notes rows that stay, although another device deleted them."""
        if ids:
            self._journal("keep", table, list(ids))

    def created(self, table: Table) -> list[UUID]:
        return [row_id for entry in self._logged("create", table) for row_id in entry["row_ids"]]

    def deleted(self, table: Table) -> list[dict[str, Any]]:
        """The rows that were deleted restorably, as they were."""
        return [entry["old"] for entry in self._logged("delete", table) if "old" in entry]

    def row_counts(self, action: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for entry in self._entries:
            if entry["action"] == action:
                counts[entry["table_name"]] += len(entry["row_ids"])
        return counts

    def update(self, table: Table, patches: Patches) -> set[UUID]:
        """Writes the fields whose owner yields to this actor. Returns the rows that changed."""
        stamp = Stamp(self.actor, self.at)
        writes = [
            (row, name, value, stamp)
            for row in self.rows(table, patches)
            for name, value in patches[row["id"]].items()
            if self._may_write(stamp_of(row, name), differs=value != row[name])
        ]
        self.overwrite(table, writes)
        return {row["id"] for row, *_ in writes}

    def overwrite(self, table: Table, writes: Iterable[tuple[RowMapping, str, Any, Stamp]]) -> None:
        """Sets each field's value and owner, whoever owns it now."""
        patches: dict[UUID, dict[str, Any]] = {}
        for row, name, value, stamp in writes:
            patch = patches.setdefault(row["id"], {"stamps": dict(row["stamps"])})
            patch[name] = value
            patch["stamps"][name] = stamp.to_json() | {"version": self.id}
            old_stamp = stamp_of(row, name).to_json()
            record_id = self._touch(table, row)
            self._touch(table, {"id": row["id"], name: value})
            values = {"field": name, "old": row[name], "new": value, "old_stamp": old_stamp}
            self._journal("update", table, [row["id"]], record_id=record_id, **values)
        patch_rows(self.connection, table, patches)

    def delete(self, table: Table, ids: Collection[UUID], *, restorable: bool = True) -> None:
        """Removes rows with their parts. If not restorable, the journal keeps their ids alone."""
        if not ids:
            return
        for column, _, is_part in references_to(table):
            query = select(column.table.c.id if is_part else column.table).where(among(column, ids))
            rows = self.connection.execute(query).mappings().all()
            if is_part:
                self.delete(column.table, [row["id"] for row in rows], restorable=restorable)
            else:
                self.overwrite(column.table, [(row, column.name, None, Stamp()) for row in rows])
        if self.keeps_deleted and not restorable:
            keep_rows(self.connection, self.id, table, ids)
        returned = [c for c in table.c if restorable or c.primary_key or c.foreign_keys]
        removal = delete(table).where(among(table.c.id, ids)).returning(*returned)
        removed = self.connection.execute(removal).mappings().all()
        for row in removed:
            record_id = self._touch(table, row)
            if restorable:
                self._journal("delete", table, [row["id"]], record_id=record_id, old=dict(row))
        if removed and not restorable:
            self._journal("delete", table, [row["id"] for row in removed])

    def close(self) -> None:
        """Writes the journal entries. A change set that changed nothing is not journalled."""
        if not self._entries and not self.reverts:
            return
        names = "id", "group_id", "actor", "device_id", "at", "label", "step", "reverts"
        row = {name: getattr(self, name) for name in (*names, "is_auto_merge")}
        self.connection.execute(insert(change_sets), row)
        copy_dicts(self.connection, changes, self._entries)
        self._written.add(self.id)

    def _may_write(self, held: Stamp, *, differs: bool) -> bool:
        """Whether to write a field. Entering an unchanged value still takes over its ownership."""
        return held.yields_to(self.actor) if differs else held.ranks_below(self.actor)

    def _touch(self, table: Table, row: Mapping[Any, Any]) -> UUID | None:
        """Marks the row's records as touched. Returns the one whose history shows the row."""
        records = list(records_of(table, row))
        for record_table, record_id in records:
            self.touched[record_table].add(record_id)
        return records[0][1] if records else None

    def _journal(self, action: str, table: Table, ids: list[UUID], **values: Any) -> None:
        self.tables.add(table.name)
        self._entries.append(self._entry(action, table, ids) | values)

    def _entry(self, action: str, table: Table, ids: list[UUID]) -> dict[str, Any]:
        return {
            "change_set_id": self.id,
            "action": action,
            "table_name": table.name,
            "row_ids": ids,
        }

    def _logged(self, action: str, table: Table) -> Iterator[dict[str, Any]]:
        return (e for e in self._entries if (e["action"], e["table_name"]) == (action, table.name))


def version_of(row: Mapping[Any, Any], name: str) -> UUID:
    """The change set that last wrote a field."""
    stamped = row["stamps"].get(name, {}).get("version")
    return UUID(str(stamped or row["created_in"]))
