"""Merges the hub's staged rows with this device's unsynced changes."""

from typing import Any
from uuid import UUID

from sqlalchemy import Table, select, text

from crm_desktop.db.bulk import among, batches, driver, existing, patch_rows
from crm_desktop.db.tables.files import files
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.people import redirects, tombstones
from crm_desktop.db.tables.sync import conflicts
from crm_desktop.domain.ownership import Actor, Stamp
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change, references_to
from crm_desktop.services.crm.duplicates.field_precedence import own_columns
from crm_desktop.services.crm.mail.attachments import known_only_to
from crm_desktop.services.crm.mail.duplicate_messages import stored_rows
from crm_desktop.services.crm.mail.rows import MessageRow
from crm_desktop.services.crm.mail.storing import reconcile_messages
from crm_desktop.services.crm.purge.purge import reapply_purges_in
from crm_desktop.services.features.catch_up import catch_up, note_arrivals_sql
from crm_desktop.sync.changes import Ids, LostEdit, SyncSide, merge_row, note_losses
from crm_desktop.sync.definitions import drop_repeated_stage_moves, merge_definitions
from crm_desktop.sync.deletions import SyncDeletions
from crm_desktop.sync.duplicates import DuplicateMerger, SyncDuplicateFinder, keep_separated_private
from crm_desktop.sync.staging import staged_ids, staged_rows, upsert_sql

# People and deals are told apart by their companies, which are therefore merged first.
_KINDS = RecordKind.COMPANY, RecordKind.CONTACT, RecordKind.DEAL


class SyncMerge:
    """Stores every row of both sides first, and then applies purges, deletions and merges."""

    def __init__(self, change: Change, ours: SyncSide, theirs: SyncSide) -> None:
        self._change, self._connection = change, change.connection
        self._ours, self._theirs = ours, theirs
        self._deletions = SyncDeletions(change)
        self._losses: list[LostEdit] = []
        self._displaced_mail: list[MessageRow] = []
        self._duplicates = {
            kind: SyncDuplicateFinder(change, kind, ours, theirs) for kind in _KINDS
        }
        self._by_key_table = {
            t: each for each in self._duplicates.values() for t in each.key_tables
        }

    def run(self, tables: list[Table], deleted_here: Ids) -> list[UUID]:
        """Returns the records that were purged."""
        for table in tables:
            self._merge_table(table, deleted_here[table])
        for duplicates in self._duplicates.values():
            duplicates.restore_displaced()
        purged = self._purge()
        self._deletions.settle()
        note_losses(self._change, filter(self._still_stands, self._losses))
        self._merge_duplicates()
        keep_separated_private(self._change, self._ours, self._theirs)
        self._let_edits_beat_archives(self._ours, self._theirs)
        self._let_edits_beat_archives(self._theirs, self._ours)
        catch_up(self._change)
        reconcile_messages(self._change, self._displaced_mail, self._theirs.made[messages])
        return purged

    def _merge_duplicates(self) -> None:
        change, sides = self._change, (self._ours, self._theirs)
        merge_definitions(change, *sides, self._deletions.kept)
        for kind, duplicates in self._duplicates.items():
            merger = DuplicateMerger(change, kind, *sides)
            merger.merge_again()
            merger.merge(duplicates.pairs())
            duplicates.restore_displaced_sources()
        drop_repeated_stage_moves(change, *sides)

    def _merge_table(self, table: Table, deleted_here: set[UUID]) -> None:
        patches: dict[UUID, dict[str, Any]] = {}
        for some in batches(self._ours.named[table] - deleted_here):
            patches |= self._merged_rows(table, some)
        if table is files:
            known = known_only_to(self._connection, files.name, staged_rows(files))
            patches |= {key: patches.get(key, {}) | patch for key, patch in known.items()}
        notes = note_arrivals_sql(table, staged_ids(table))
        driver(self._connection).execute(notes + upsert_sql(table) + notes)
        patch_rows(self._connection, table, patches)
        absent = self._connection.scalar(text(f"SELECT {staged_ids(table, 'content IS NULL')}"))
        self._deletions.add(
            table, self._theirs.named[table].intersection(absent), self._ours, self._theirs
        )
        self._deletions.add(table, deleted_here.difference(absent), self._theirs, self._ours)
        self._change.tables.add(table.name)

    def _merged_rows(self, table: Table, ids: list[UUID]) -> dict[UUID, dict[str, Any]]:
        said = [f'"{name}"' for name in (*own_columns(table), "origin", "stamps")]
        sent, held = (", ".join(f"{row}.{name}" for name in said) for row in ("sent", "held"))
        differing = text(f"""
            SELECT sent.* FROM {staged_rows(table, "id = ANY(CAST(:ids AS uuid[]))")} AS sent
            JOIN {table.name} AS held USING (id) WHERE ({sent}) IS DISTINCT FROM ({held})
        """)
        hubs = {r["id"]: r for r in self._connection.execute(differing, {"ids": ids}).mappings()}
        if table is messages:  # Two different messages may have one id.
            self._displaced_mail += stored_rows(self._connection, hubs)
            return {}
        patches = {}
        for mine in self._change.rows(table, hubs):
            theirs = hubs[mine["id"]]
            duplicates = self._by_key_table.get(table)
            if duplicates and duplicates.notice(table, mine, theirs):
                continue
            # Where a row points is settled by merging the records that it points at.
            is_link = duplicates or table in (redirects, conflicts)
            losses = [] if is_link else self._losses
            if patch := merge_row(table, mine, theirs, self._ours, self._theirs, losses):
                patches[mine["id"]] = patch
        return patches

    def _purge(self) -> list[UUID]:
        """A tombstone from either side also takes whatever the other had added."""
        fresh = self._ours.made[tombstones] | self._theirs.made[tombstones]
        if not (
            marks := existing(self._connection, tombstones, fresh) - self._deletions.of(tombstones)
        ):
            return []
        catch_up(self._change)  # A purge finds mail by its links.
        return reapply_purges_in(self._change, marks)

    def _still_stands(self, loss: LostEdit) -> bool:
        return bool(existing(self._connection, loss.table, {loss.standing["id"]}))

    def _let_edits_beat_archives(self, archiver: SyncSide, editor: SyncSide) -> None:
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
