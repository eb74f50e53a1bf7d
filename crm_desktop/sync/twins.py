"""Joins records that are one: made apart on the two sides, or merged on one side only."""

from collections.abc import Iterator
from itertools import permutations
from uuid import UUID

from sqlalchemy import RowMapping, Table, select

from crm_desktop.db.bulk import AnyRow, among, existing
from crm_desktop.db.engine import to_json
from crm_desktop.db.tables import change_sets, changes
from crm_desktop.db.tables.people import redirects
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.deals.merging import COLUMN_GROUPS
from crm_desktop.services.field_ranks import TYPED, disagree, field_groups, rank
from crm_desktop.services.journal.change import Change
from crm_desktop.services.journal.relations import RECORD_TABLES
from crm_desktop.services.people.merging import merge_records
from crm_desktop.services.people.redirects import resolve
from crm_desktop.services.records.homes.custom import CustomValues
from crm_desktop.services.records.kinds import table_of
from crm_desktop.sync.fields import Loss, outranks
from crm_desktop.sync.losses import note_losses
from crm_desktop.sync.sides import Side

Pair = tuple[UUID, UUID]  # the record that stays, and the one that goes into it


class Twins:
    def __init__(self, change: Change, kind: RecordKind, ours: Side, theirs: Side) -> None:
        self._change, self._connection, self._kind = change, change.connection, kind
        self._table, self._sides = table_of(kind), (ours, theirs)

    def merge_again(self) -> None:
        """As part of the first merge's step, so that its undo returns each edit to its record."""
        for redirect in self._merged_on_one_side():
            again = self._change.follow_up(self._change.actor, self._change.label)
            first = select(change_sets.c.group_id).where(
                change_sets.c.id == redirect.created_in,
                change_sets.c.actor == Actor.HUMAN,
                ~change_sets.c.reverted,
            )
            again.group_id = self._connection.scalar(first) or again.group_id
            twins = Twins(again, self._kind, *self._sides)
            twins._join(redirect.target_id, redirect.id, again=True)
            again.close()

    def join(self, made_apart: list[Pair]) -> None:
        for kept_id, other_id in made_apart:
            self._join(kept_id, other_id, again=False)

    def _merged_on_one_side(self) -> list[AnyRow]:
        """Takes their redirects away, for the merge to make anew. The hub's way goes first."""
        _, theirs = self._sides
        named = {i for side in self._sides for t in (self._table, redirects) for i in side.named[t]}
        both = select(redirects).join(self._table, self._table.c.id == redirects.c.id)
        rows = self._connection.execute(both.where(among(redirects.c.id, named))).all()
        self._change.delete(redirects, [row.id for row in rows], restorable=False)
        return sorted(rows, key=lambda row: (row.id not in theirs.named[redirects], row.id))

    def _join(self, kept_id: UUID, other_id: UUID, *, again: bool) -> None:
        kept_id, other_id = (resolve(self._connection, each) for each in (kept_id, other_id))
        if len(existing(self._connection, self._table, {kept_id, other_id})) == 2:
            for table, kept, other in self._counterparts(kept_id, other_id):
                self._carry_over(table, kept, other, record_id=other_id, again=again)
            merge_records(
                self._change, self._kind, kept_id, other_id, self._picks(kept_id, other_id)
            )

    def _picks(self, *ids: UUID) -> dict[str, UUID]:
        """Whose stage and amount stand, where one deal's word counts for more."""
        if self._kind is not RecordKind.DEAL:
            return {}
        return {
            key: one["id"]
            for one, other in permutations(self._change.rows(self._table, ids))
            for key in COLUMN_GROUPS
            if outranks(one, other, (key,))
        }

    def _counterparts(
        self, kept_id: UUID, other_id: UUID
    ) -> Iterator[tuple[Table, RowMapping, RowMapping]]:
        records = {row["id"]: row for row in self._change.rows(self._table, [kept_id, other_id])}
        yield self._table, records[kept_id], records[other_id]
        home = CustomValues(self._kind)
        query = select(home.values).where(among(home.values.c[home.owner], records))
        rows = {
            (r[home.owner], r["field_id"]): r for r in self._connection.execute(query).mappings()
        }
        for (owner, field_id), row in rows.items():
            if owner == other_id and (kept := rows.get((kept_id, field_id))):
                yield home.values, kept, row

    def _carry_over(
        self, table: Table, kept: RowMapping, other: RowMapping, *, record_id: UUID, again: bool
    ) -> None:
        """No one chose between the values, so none that a person typed may be dropped unseen."""
        owner = CustomValues(self._kind).owner
        settled: dict[str, object] = {}
        for names in field_groups(table):
            name = names[0]
            if name in (owner, "field_id") or (name == "archived_at" and not again):
                continue
            is_news = not again or any(side.wrote(other, name) for side in self._sides)
            if is_news and name == "private":  # The merge keeps either's mark.
                continue
            if is_news and rank(other, names) == TYPED and disagree(kept, other, names):
                if rank(kept, names) < TYPED or self._replaced(record_id, other, name, kept[name]):
                    (kept,) = self._change.rows(table, [kept["id"]])
                    self._change.overwrite(
                        table, [(kept, n, other[n], stamp_of(other, n)) for n in names]
                    )
                    continue
                note_losses(self._change, [Loss(table, kept, other, names)])
            elif is_news and name != "archived_at":
                continue
            settled |= {each: kept[each] for each in names}
        # The merge is to find nothing to choose between.
        self._change.overwrite(
            table, [(other, n, v, stamp_of(other, n)) for n, v in settled.items() if v != other[n]]
        )

    def _replaced(self, record_id: UUID, row: RowMapping, name: str, value: object) -> bool:
        """Whether whoever edited this row had that very value before them."""
        olds = select(changes.c.old).where(
            changes.c.record_id == record_id,
            changes.c.row_ids[1] == row["id"],
            changes.c.field == name,
        )
        return value is not None and to_json(value) in map(to_json, self._connection.scalars(olds))


def keep_separated_private(change: Change, ours: Side, theirs: Side) -> None:
    """One side undid a merge while the other made one of the two private. The mark follows."""
    for undoer, marker in ((ours, theirs), (theirs, ours)):
        if not (separated := undoer.undone[redirects]):
            continue
        merges = select(changes.c.row_ids[1], changes.c.old["target_id"].astext).where(
            among(changes.c.change_set_id, undoer.sets),
            changes.c.table_name == redirects.name,
            changes.c.action == "delete",
            among(changes.c.row_ids[1], separated),
        )
        targets = {i: UUID(target) for i, target in change.connection.execute(merges) if target}
        halves = [i for i, target in targets.items() if marker.marked & {i, target}]
        for table in RECORD_TABLES:
            change.update(table, {i: {"private": True} for i in halves})
