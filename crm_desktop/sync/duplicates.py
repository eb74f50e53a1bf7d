"""Finds and merges the duplicate records that two sides created between syncs."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations, product
from typing import TypeVar
from uuid import UUID

from sqlalchemy import RowMapping, Table, func, select

from crm_desktop.db.bulk import AnyRow, among, existing
from crm_desktop.db.engine import to_json
from crm_desktop.db.tables.deals import stages
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.people import redirects
from crm_desktop.domain.duplicates.identity import (
    RecordTraits,
    SourceId,
    companies_differ,
    deals_differ,
    people_differ,
)
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold
from crm_desktop.services.core.journal.change import RECORD_TABLES, Change
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.crm.duplicates.detect_possible import read_distinct_pairs
from crm_desktop.services.crm.duplicates.field_precedence import (
    TYPED,
    disagree,
    field_groups,
    own_columns,
    rank,
)
from crm_desktop.services.crm.duplicates.merge import COLUMN_GROUPS, merge_records
from crm_desktop.services.crm.matching.candidates import sources_of
from crm_desktop.services.crm.matching.entries import MENTION
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS, PHONES, ElementList
from crm_desktop.services.crm.records.redirects import resolve, resolve_all
from crm_desktop.services.crm.records.schema import CustomValueStorage
from crm_desktop.sync.changes import LostEdit, Row, SyncSide, note_losses, outranks

Pair = tuple[UUID, UUID]  # the record that stays, and the one that goes into it

K = TypeVar("K")
V = TypeVar("V")

_ADDRESSES = {RecordKind.CONTACT: EMAILS, RecordKind.COMPANY: DOMAINS}
_MOST_PAIRS = 400  # with one key; among more, only the very same name counts


class DuplicateMerger:
    def __init__(self, change: Change, kind: RecordKind, ours: SyncSide, theirs: SyncSide) -> None:
        self._change, self._connection, self._kind = change, change.connection, kind
        self._table, self._sides = table_of(kind), (ours, theirs)

    def merge_again(self) -> None:
        """Repeats one side's merges in their first step, so that undo returns each edit."""
        for redirect in self._merged_on_one_side():
            again = self._change.follow_up(self._change.actor, self._change.label)
            first = select(change_sets.c.group_id).where(
                change_sets.c.id == redirect.created_in,
                change_sets.c.actor == Actor.HUMAN,
                ~change_sets.c.reverted,
            )
            again.group_id = self._connection.scalar(first) or again.group_id
            merger = DuplicateMerger(again, self._kind, *self._sides)
            merger._merge(redirect.target_id, redirect.id, again=True)
            again.close()

    def merge(self, made_apart: list[Pair]) -> None:
        for kept_id, other_id in made_apart:
            self._merge(kept_id, other_id, again=False)

    def _merged_on_one_side(self) -> list[AnyRow]:
        """Deletes and returns their redirects, for the merge to make anew. The hub's come first."""
        _, theirs = self._sides
        named = {i for side in self._sides for t in (self._table, redirects) for i in side.named[t]}
        both = select(redirects).join(self._table, self._table.c.id == redirects.c.id)
        rows = self._connection.execute(both.where(among(redirects.c.id, named))).all()
        self._change.delete(redirects, [row.id for row in rows], restorable=False)
        return sorted(rows, key=lambda row: (row.id not in theirs.named[redirects], row.id))

    def _merge(self, kept_id: UUID, other_id: UUID, *, again: bool) -> None:
        kept_id, other_id = (resolve(self._connection, each) for each in (kept_id, other_id))
        if len(existing(self._connection, self._table, {kept_id, other_id})) == 2:
            for table, kept, other in self._counterparts(kept_id, other_id):
                self._carry_over(table, kept, other, record_id=other_id, again=again)
            merge_records(
                self._change, self._kind, kept_id, other_id, self._picks(kept_id, other_id)
            )

    def _picks(self, *ids: UUID) -> dict[str, UUID]:
        """Which deal's stage and amount to keep, where one outranks the other."""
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
        storage = CustomValueStorage(self._kind)
        query = select(storage.values).where(among(storage.values.c[storage.owner], records))
        rows = {
            (r[storage.owner], r["field_id"]): r for r in self._connection.execute(query).mappings()
        }
        for (owner, field_id), row in rows.items():
            if owner == other_id and (kept := rows.get((kept_id, field_id))):
                yield storage.values, kept, row

    def _carry_over(
        self, table: Table, kept: RowMapping, other: RowMapping, *, record_id: UUID, again: bool
    ) -> None:
        """Keeps each typed value, or stores it as a conflict, since no one chose between them."""
        owner = CustomValueStorage(self._kind).owner
        settled: dict[str, object] = {}
        for names in field_groups(table):
            name = names[0]
            if name in (owner, "field_id") or (name == "archived_at" and not again):
                continue
            is_new = not again or any(side.wrote(other, name) for side in self._sides)
            if is_new and name == "private":  # The merge keeps either's mark.
                continue
            if is_new and rank(other, names) == TYPED and disagree(table, kept, other, names):
                if rank(kept, names) < TYPED or self._replaced(record_id, other, name, kept[name]):
                    (kept,) = self._change.rows(table, [kept["id"]])
                    self._change.overwrite(
                        table, [(kept, n, other[n], stamp_of(other, n)) for n in names]
                    )
                    continue
                note_losses(self._change, [LostEdit(table, kept, other, names)])
            elif is_new and name != "archived_at":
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


def keep_separated_private(change: Change, ours: SyncSide, theirs: SyncSide) -> None:
    """If one side undid a merge while the other made the record private, both halves are."""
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


@dataclass
class _Holders:
    """The records that each side gave one key."""

    hubs: set[UUID] = field(default_factory=set)
    mine: set[UUID] = field(default_factory=set)
    source: SourceId | None = None  # if that is the key


class SyncDuplicateFinder:
    """Finds the duplicates of one kind of record, by the identity rules."""

    def __init__(self, change: Change, kind: RecordKind, ours: SyncSide, theirs: SyncSide) -> None:
        self._change, self._connection, self._kind = change, change.connection, kind
        self._ours, self._theirs = ours, theirs
        self._table, self._owner = table_of(kind), kind.id_column
        self._addresses = _ADDRESSES.get(kind)
        self._by_key: defaultdict[Hashable, _Holders] = defaultdict(_Holders)
        self._displaced: list[RowMapping] = []
        self._displaced_sources: list[RowMapping] = []
        self._merged_alike: set[Pair] = set()

    @property
    def key_tables(self) -> list[Table]:
        """Those whose rows have the same id on every device, whichever record they belong to."""
        return [sources_of(self._kind), *([self._addresses.table] if self._addresses else [])]

    def notice(self, table: Table, mine: RowMapping, hubs: RowMapping) -> bool:
        """Whether each side gave this row to another record. The hub's then keeps it."""
        owner = self._owner
        is_both = self._ours.wrote(mine, owner) and self._theirs.wrote(hubs, owner)
        if mine[owner] == hubs[owner] or not is_both:
            return False
        if mine["created_in"] == hubs["created_in"]:  # Each merged its holder into another.
            self._merged_alike.add((hubs[owner], mine[owner]))
            return True
        holders = self._by_key[mine.get("value", mine["id"])]
        holders.hubs.add(hubs[owner])
        holders.mine.add(mine[owner])
        if table is sources_of(self._kind):
            holders.source = SourceId(mine["system"] or "", mine["id"])
            self._displaced_sources.append(mine)
        else:
            self._displaced.append(mine)
        return True

    def restore_displaced(self) -> None:
        """Gives this side's records their addresses back, in rows of their own."""
        if not (self._addresses and self._displaced):
            return
        table, owner = self._addresses.table, self._owner
        self._add_copies(
            table, {derived_id(r[owner], table.name, r["value"]): r for r in self._displaced}
        )

    def restore_displaced_sources(self) -> None:
        """After merging: a record that stayed apart is another account's with the same id."""
        owner, rows = self._owner, self._displaced_sources
        apart = existing(self._connection, self._table, [row[owner] for row in rows])
        self._add_copies(
            sources_of(self._kind),
            {
                derived_id(row["id"], row[owner]): {**row, "variant_of": row["id"]}
                for row in rows
                if row[owner] in apart
            },
        )

    def _add_copies(self, table: Table, rows: Mapping[UUID, Row]) -> None:
        names = (*own_columns(table), "origin", "created_in", "created_at", "stamps")
        new = rows.keys() - existing(self._connection, table, rows)
        self._change.create(table, [{n: rows[i][n] for n in names} | {"id": i} for i in new])

    def pairs(self) -> list[Pair]:
        self._add_new_keys()
        groups = [each for each in self._by_key.values() if each.hubs and each.mine]
        if not groups:
            return sorted(self._merged_alike)
        now = resolve_all(self._connection, {i for g in groups for i in g.hubs | g.mine})
        traits, apart = self._traits(set(now.values())), read_distinct_pairs(self._connection)
        partners: dict[UUID, UUID] = {}
        taken: set[UUID] = set()
        # An id in another system says most, and a record has at most one duplicate.
        for group in sorted(groups, key=lambda each: each.source is None):
            hubs, mine = ({now[i] for i in ids} & traits.keys() for ids in (group.hubs, group.mine))
            for kept, other in _candidates(hubs - mine, mine - hubs, traits):
                is_free = kept not in taken and other not in partners
                if (
                    is_free
                    and frozenset((kept, other)) not in apart
                    and not self._differ(traits[kept], traits[other], group)
                ):
                    partners[other] = kept
                    taken.add(kept)
        return sorted(self._merged_alike | {(kept, other) for other, kept in partners.items()})

    def _add_new_keys(self) -> None:
        for table in (self._table, *([self._addresses.table] if self._addresses else [])):
            hubs, mine = self._theirs.made[table], self._ours.made[table]
            is_contested = table is not self._table and bool(self._displaced)
            if not (is_contested or (hubs - mine and mine - hubs)):
                continue
            for row in self._change.rows(table, hubs ^ mine):
                if key := row["value"] if table is not self._table else self._key_of(row):
                    holders = self._by_key[key]
                    side = holders.hubs if row["id"] in hubs else holders.mine
                    side.add(row.get(self._owner, row["id"]))

    def _key_of(self, record: RowMapping) -> Hashable:
        """The key that an import would match by. Two that were typed under one name stay two."""
        if self._kind is RecordKind.CONTACT:
            return record["linkedin_url"] and ("profile", record["linkedin_url"])
        return None if record["origin"] == Actor.HUMAN else ("name", fold(record["name"]))

    def _differ(self, one: RecordTraits, other: RecordTraits, group: _Holders) -> bool:
        if group.source:
            one, other = (replace(each, source_ids=[group.source]) for each in (one, other))
        if self._kind is RecordKind.CONTACT:
            is_shared = len(group.hubs) > 1 or len(group.mine) > 1
            return people_differ(one, other, is_address_shared=is_shared)
        if self._kind is RecordKind.DEAL:
            return deals_differ(one, other)
        has_other_domain = one.addresses and other.addresses and not group.source
        is_elsewhere = has_other_domain and set(one.addresses).isdisjoint(other.addresses)
        return bool(is_elsewhere) or companies_differ(one, other)

    def _traits(self, ids: set[UUID]) -> dict[UUID, RecordTraits]:
        addresses = self._values(self._addresses, ids)
        phones = self._values(PHONES if self._kind is RecordKind.CONTACT else None, ids)
        sources = sources_of(self._kind).c
        having = among(sources[self._owner], ids), sources.system.is_not(None)
        listed = self._connection.execute(
            select(
                *sources[self._owner, "system"], func.coalesce(sources.variant_of, sources.id)
            ).where(*having)
        )
        source_ids = _grouped(
            (row[0], SourceId(row[1], row[2])) for row in listed if row[1] != MENTION
        )
        renamed = select(changes.c.record_id, changes.c.old).where(
            among(changes.c.record_id, ids),
            changes.c.table_name == self._table.name,
            changes.c.field == "name",
            changes.c.old_stamp["owner"].astext.in_([Actor.HUMAN, Actor.IMPORT]),
        )
        earlier = _grouped(self._connection.execute(renamed))
        outcomes = {row.id: row.outcome for row in self._connection.execute(select(stages))}
        rows = self._change.rows(self._table, ids)
        making = among(change_sets.c.id, {row["created_in"] for row in rows})
        undated = set(self._connection.scalars(select(change_sets.c.at).where(making)))
        return {
            row["id"]: RecordTraits(
                names=(row["name"], *earlier[row["id"]]),
                is_name_guessed=not stamp_of(row, "name").by_person,
                addresses=addresses[row["id"]],
                profile=row.get("linkedin_url"),
                source_ids=source_ids[row["id"]],
                company=row.get("company_id"),
                phones=phones[row["id"]],
                created_at=None if row["created_at"] in undated else row["created_at"],
                outcome=DealOutcome(outcomes[row["stage_id"]]) if "stage_id" in row else None,
                close_date=row.get("close_date"),
                amount=row.get("amount"),
            )
            for row in rows
        }

    def _values(self, elements: ElementList | None, ids: set[UUID]) -> defaultdict[UUID, list[str]]:
        rows = elements.rows_of(self._connection, ids) if elements else ()
        return _grouped((row[self._owner], row["value"]) for row in rows)


def _candidates(
    hubs: Collection[UUID], mine: Collection[UUID], traits: dict[UUID, RecordTraits]
) -> Iterator[Pair]:
    """Those of the same name come first."""
    by_name = _grouped((traits[i].names[0], i) for i in sorted(hubs))
    for other in sorted(mine):
        yield from ((kept, other) for kept in by_name[traits[other].names[0]][:_MOST_PAIRS])
    if len(hubs) * len(mine) <= _MOST_PAIRS:
        yield from product(sorted(hubs), sorted(mine))


def _grouped(pairs: Iterable[tuple[K, V]]) -> defaultdict[K, list[V]]:
    groups: defaultdict[K, list[V]] = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
