"""What each side changed since the last sync, which edit of a field wins, and the conflicts.

A device pushes only what it has merged with all of the hub. So two writes are concurrent exactly
when one is waiting here and the other is being pulled, and no clocks are compared.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Table, func, select, true

from crm_desktop.db.bulk import AnyRow, among, existing
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.sync import conflicts
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.services.core.journal.change import Change, references_from, version_of
from crm_desktop.services.crm.duplicates.field_precedence import (
    TYPED,
    disagree,
    field_groups,
    own_columns,
    rank,
)
from crm_desktop.sync.staging import SHARED

Row = Mapping[Any, Any]
Ids = defaultdict[Table, set[UUID]]

_BY_NAME = {table.name: table for table in SHARED}
_ENTRIES = select(
    *changes.c["change_set_id", "action", "table_name", "row_ids", "record_id", "field"],
    *change_sets.c["reverts", "reverted"],
    changes.c.old.has_key("id").label("is_restorable"),
    ((changes.c.field == "private") & (changes.c.new == func.to_jsonb(true()))).label("is_mark"),
).join_from(changes, change_sets)

_COLUMN_FOR = {target: column.name for column, target, _ in references_from(conflicts)}


def no_ids() -> Ids:
    return defaultdict(set)


@dataclass
class SyncSide:
    """The change sets of this device or of the hub since the last sync, and the rows they name."""

    sets: set[UUID] = field(default_factory=set)
    typed: set[UUID] = field(default_factory=set)  # the change sets that are a person's
    named: Ids = field(default_factory=no_ids)
    made: Ids = field(default_factory=no_ids)
    relied: Ids = field(default_factory=no_ids)  # rows that an import would have made
    undone: Ids = field(default_factory=no_ids)  # rows that an undo deleted
    unimported: Ids = field(default_factory=no_ids)  # of those, an import's
    archived: Ids = field(default_factory=no_ids)
    marked: set[UUID] = field(default_factory=set)  # rows that were made private
    edited: set[UUID] = field(default_factory=set)  # rows and their records, by a person

    def wrote(self, row: Row, name: str) -> bool:
        return row["created_in"] in self.sets or version_of(row, name) in self.sets

    def typed_in(self, table: Table, row: Row) -> bool:
        return any(
            self.wrote(row, name) and stamp_of(row, name).owner is Actor.HUMAN
            for name in own_columns(table)
        )


def read_side(connection: Connection, which: ColumnElement[bool]) -> SyncSide:
    side = SyncSide()
    for set_id, actor in connection.execute(select(*change_sets.c["id", "actor"]).where(which)):
        side.sets.add(set_id)
        if actor == Actor.HUMAN:
            side.typed.add(set_id)
    for entry in connection.execute(_ENTRIES.where(among(changes.c.change_set_id, side.sets))):
        if (table := _BY_NAME.get(entry.table_name)) is not None:
            _note(side, table, entry)
    return side


def _note(side: SyncSide, table: Table, entry: AnyRow) -> None:
    if entry.action == "rely":
        side.relied[table].update(() if entry.reverted else entry.row_ids)
        return
    side.named[table].update(entry.row_ids)
    if entry.action == "delete" and entry.reverts:
        side.undone[table].update(entry.row_ids)
        side.unimported[table].update(() if entry.is_restorable else entry.row_ids)
    if entry.is_mark and not entry.reverted:
        side.marked.update(entry.row_ids)
    if entry.action in ("create", "keep"):
        side.made[table].update(entry.row_ids)
    elif entry.field == "archived_at":
        side.archived[table].update(entry.row_ids)
    elif entry.action != "mention" and entry.change_set_id in side.typed:
        side.edited.update((entry.row_ids[0], entry.record_id))


def deleted_by(connection: Connection, side: SyncSide) -> Ids:
    gone = no_ids()
    for table, ids in side.named.items():
        gone[table] = ids - existing(connection, table, ids)
    return gone


class LostEdit(NamedTuple):
    """A person's edit that lost to another's."""

    table: Table
    standing: Row
    other: Row
    names: tuple[str, ...]


def merge_row(
    table: Table, mine: Row, hubs: Row, ours: SyncSide, theirs: SyncSide, losses: list[LostEdit]
) -> dict[str, Any]:
    """The patch to apply to the hub's row. In a tie the hub's value wins: it was there first."""
    patch: dict[str, Any] = {}
    stamps = dict(hubs["stamps"])
    for names in field_groups(table):
        written = tuple(name for name in names if ours.wrote(mine, name))
        met = tuple(name for name in names if theirs.wrote(hubs, name))
        if not written:
            continue
        if names == ("private",) and met:  # Whoever said so, private wins.
            if mine["private"] and not hubs["private"]:
                patch["private"] = True
                stamps |= _stamps(mine, names, written, ours)
            continue
        my_rank, hubs_rank = rank(mine, written), rank(hubs, met)
        if names == ("choices",) and met and min(my_rank, hubs_rank) < TYPED:
            patch["choices"] = all_choices(hubs, mine)  # An import only ever adds options.
        elif my_rank > hubs_rank or (my_rank == hubs_rank and _breaks_tie(mine, hubs, names)):
            patch |= {name: mine[name] for name in names}
            stamps |= _stamps(mine, names, written, ours)
        elif my_rank == TYPED and disagree(table, mine, hubs, names):
            losses.append(LostEdit(table, hubs, mine, names))
    return patch and patch | {"stamps": stamps}


def outranks(one: Row, other: Row, names: tuple[str, ...]) -> bool:
    """Whether `one` wins: by its owner or, between two files, by which is newer."""
    ranks = rank(one, names), rank(other, names)
    return ranks[0] > ranks[1] or (ranks[0] == ranks[1] and _breaks_tie(one, other, names))


def all_choices(one: Row, other: Row) -> list[str]:
    return list(dict.fromkeys([*one["choices"], *other["choices"]]))


def _breaks_tie(mine: Row, hubs: Row, names: tuple[str, ...]) -> bool:
    """A record that was brought back stays, and a newer file beats an older one."""
    if names == ("archived_at",):
        return mine["archived_at"] is None
    return stamp_of(mine, names[0]).is_newer_than(stamp_of(hubs, names[0]).as_of)


def _stamps(
    row: Row, names: tuple[str, ...], written: tuple[str, ...], side: SyncSide
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Explicit stamps for these fields, since the merged row takes the hub's origin."""
    for name in names:
        version = version_of(row, name)
        if name in written and version not in side.sets:
            version = row["created_in"]
        yield name, stamp_of(row, name).to_json() | {"version": version}


def note_losses(change: Change, losses: Iterable[LostEdit]) -> None:
    """Stores each lost edit as a conflict, for the founder to review."""
    if rows := [_conflict_row(loss) for loss in losses]:
        change.put(conflicts, rows)


def _conflict_row(loss: LostEdit) -> dict[str, Any]:
    table, standing, other, names = loss
    name = next(name for name in names if standing[name] != other[name])
    owners = {t: standing[c.name] for c, t, is_part in references_from(table) if is_part}
    owners[table] = standing["id"]
    return {
        "id": derived_id(conflicts.name, other["id"], name, version_of(other, name)),
        "table_name": table.name,
        "row_id": standing["id"],
        "other": {name: other[name] for name in names},
        "other_version": version_of(other, name),
        "other_at": stamp_of(other, name).at or other["created_at"],
        **{_COLUMN_FOR[owner]: row_id for owner, row_id in owners.items() if owner in _COLUMN_FOR},
    }
