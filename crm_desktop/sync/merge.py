"""Merges a staged parcel from the hub with what is waiting here."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping, Table, select, text

from crm_desktop.db.bulk import among, batches, driver, existing, patch_rows
from crm_desktop.db.tables.people import redirects, tombstones
from crm_desktop.db.tables.sync import conflicts
from crm_desktop.domain.ownership import Actor, Stamp
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.arrivals import catch_up, noting
from crm_desktop.services.journal.change import Change
from crm_desktop.services.journal.relations import references_to
from crm_desktop.services.people.moving import own_columns
from crm_desktop.services.people.purge import reapply_in
from crm_desktop.services.records.elements import DOMAINS, EMAILS
from crm_desktop.sync.deletions import Deletions
from crm_desktop.sync.fields import Loss, merge_row
from crm_desktop.sync.losses import note_losses
from crm_desktop.sync.parcel import staged_ids, staged_rows, storing
from crm_desktop.sync.sides import Ids, Side
from crm_desktop.sync.twins import Pair, Twins

_EXCLUSIVE = {each.table: each for each in (DOMAINS, EMAILS)}


class Merge:
    """First every row of either side is put in place; then what must go is taken out."""

    def __init__(self, change: Change, ours: Side, theirs: Side) -> None:
        self._change, self._connection = change, change.connection
        self._ours, self._theirs = ours, theirs
        self._deletions = Deletions(change)
        self._losses: list[Loss] = []
        self._twins: defaultdict[RecordKind, set[Pair]] = defaultdict(set)

    def run(self, tables: list[Table], deleted_here: Ids) -> list[UUID]:
        """Returns the records that were purged."""
        for table in tables:
            self._unite(table, deleted_here[table])
        purged = self._purge()
        self._deletions.settle()
        note_losses(self._change, filter(self._still_stands, self._losses))
        for kind in (RecordKind.COMPANY, RecordKind.CONTACT):
            Twins(self._change, kind, self._ours, self._theirs).join(self._twins[kind])
        self._let_edits_beat_archives(self._ours, self._theirs)
        self._let_edits_beat_archives(self._theirs, self._ours)
        catch_up(self._change)
        return purged

    def _unite(self, table: Table, deleted_here: set[UUID]) -> None:
        patches: dict[UUID, dict[str, Any]] = {}
        for some in batches(self._ours.named[table] - deleted_here):
            patches |= self._merged_rows(table, some)
        notes = noting(table, staged_ids(table))
        driver(self._connection).execute(notes + storing(table) + notes)
        patch_rows(self._connection, table, patches)
        absent = self._connection.scalar(text(f"SELECT {staged_ids(table, 'content IS NULL')}"))
        self._deletions.add(table, self._theirs.named[table].intersection(absent), self._ours)
        self._deletions.add(table, deleted_here.difference(absent), self._theirs)
        self._change.tables.add(table.name)

    def _merged_rows(self, table: Table, ids: list[UUID]) -> dict[UUID, dict[str, Any]]:
        said = [f'"{name}"' for name in (*own_columns(table), "origin", "stamps")]
        sent, held = (", ".join(f"{row}.{name}" for name in said) for row in ("sent", "held"))
        differing = text(f"""
            SELECT sent.* FROM {staged_rows(table, "id = ANY(CAST(:ids AS uuid[]))")} AS sent
            JOIN {table.name} AS held USING (id) WHERE ({sent}) IS DISTINCT FROM ({held})
        """)
        hubs = {r["id"]: r for r in self._connection.execute(differing, {"ids": ids}).mappings()}
        patches = {}
        for mine in self._change.rows(table, hubs):
            theirs = hubs[mine["id"]]
            # Where a row points is settled by merging the records that it points at.
            is_link = self._notice_twins(table, mine, theirs) or table in (redirects, conflicts)
            losses = [] if is_link else self._losses
            if patch := merge_row(table, mine, theirs, self._ours, self._theirs, losses):
                patches[mine["id"]] = patch
        return patches

    def _notice_twins(self, table: Table, mine: RowMapping, hubs: RowMapping) -> bool:
        if not (elements := _EXCLUSIVE.get(table)):
            return False
        owner = elements.owner_column
        if self._ours.wrote(mine, owner) and self._theirs.wrote(hubs, owner):
            self._twins[elements.kind].add((hubs[owner], mine[owner]))
        return True

    def _purge(self) -> list[UUID]:
        """A tombstone from either side also takes whatever the other had added."""
        fresh = self._ours.made[tombstones] | self._theirs.made[tombstones]
        if not (
            marks := existing(self._connection, tombstones, fresh) - self._deletions.of(tombstones)
        ):
            return []
        catch_up(self._change)  # A purge finds mail by its links.
        return reapply_in(self._change, marks)

    def _still_stands(self, loss: Loss) -> bool:
        return bool(existing(self._connection, loss.table, {loss.standing["id"]}))

    def _let_edits_beat_archives(self, archiver: Side, editor: Side) -> None:
        for table, ids in list(archiver.archived.items()):
            ids = ids - editor.archived[table]
            if not ids or not editor.typed:
                continue
            worked_on = ids & editor.edited
            for column, _, is_part in references_to(table):
                if is_part and column.table is not conflicts:
                    added = among(column.table.c.created_in, editor.typed)
                    worked_on.update(
                        self._connection.scalars(select(column).where(among(column, ids), added))
                    )
            stamp = Stamp(Actor.HUMAN, self._change.at)
            rows = (r for r in self._change.rows(table, worked_on) if r["archived_at"])
            self._change.overwrite(table, [(row, "archived_at", None, stamp) for row in rows])
