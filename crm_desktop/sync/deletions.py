"""Resolves rows that one side deleted and the other still has, including undone imports.

A row that the other side has edited, or needs, is kept.
"""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import (
    ColumnElement,
    RowMapping,
    Table,
    delete,
    exists,
    func,
    select,
    tuple_,
    update,
)

from crm_desktop.db.bulk import AnySelect, among, batches, driver, existing
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.journal import change_sets, changes, undone_rows
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.people import redirects
from crm_desktop.domain.ownership import Actor, Stamp
from crm_desktop.services.core.journal.change import RECORD_TABLES, Change, UndoStep, references_to
from crm_desktop.services.crm.reversal.revert import Reversal
from crm_desktop.services.features.catch_up import note_arrivals_sql
from crm_desktop.services.features.undo import is_overtaken
from crm_desktop.sync.changes import SyncSide, no_ids
from crm_desktop.sync.staging import SHARED, ids_literal

_AGENTS = Actor.AGENT, Actor.TEAM_AGENT

_sets = change_sets.c


class SyncDeletions:
    """Both sides' rows are in the tables when this runs."""

    def __init__(self, change: Change) -> None:
        self._change, self._connection = change, change.connection
        self._to_delete, self.kept = no_ids(), no_ids()
        self._merged: set[UUID] = set()
        self._unimported: set[UUID] = set()  # by one side's undo, which knew of earlier merges
        self._new_merges: set[UUID] = set()

    def add(self, table: Table, ids: set[UUID], holder: SyncSide, deleter: SyncSide) -> None:
        """`holder` is the side that still has them."""
        self._unimported |= ids & deleter.unimported[table]
        self._new_merges |= holder.made[redirects]
        kept = ids & (holder.made[table] | _still_wanted(table, holder, deleter))
        if table is redirects:  # A merge that sync repeated does not outlive its undoing.
            undone = (ids & deleter.undone[table]) - deleter.made[table]
            self._to_delete[table] |= undone
            ids, kept = ids - undone, kept - undone
        named = (ids & holder.named[table]) - kept
        rows = self._change.rows(table, named)
        kept |= {row["id"] for row in rows if holder.typed_in(table, row)}
        self._to_delete[table] |= ids - kept
        self.kept[table] |= kept

    def of(self, table: Table) -> set[UUID]:
        return self._to_delete[table]

    def settle(self) -> None:
        """Deletes what nothing needs. A record that was merged away is kept to be merged again."""
        for ids in (self._to_delete, self.kept):  # A purge may have been first.
            for table in ids:
                ids[table] = existing(self._connection, table, ids[table])
        records = {i for t in RECORD_TABLES for i in self._to_delete[t] | self.kept[t]}
        self._merged = existing(self._connection, redirects, records) - self._to_delete[redirects]
        while self._keep_needed():
            pass
        for table in reversed(SHARED):
            for some in batches(self._to_delete[table]):
                self._remove(table, some)
            self._change.keep(table, self.kept[table])

    def _keep_needed(self) -> bool:
        found = [pair for table in SHARED for pair in (*self._needed(table), *self._parts(table))]
        for table, row_id in found:
            self._to_delete[table].discard(row_id)
            self.kept[table].add(row_id)
        return bool(found)

    def _needed(self, table: Table) -> Iterator[tuple[Table, UUID]]:
        if not (to_delete := self._to_delete[table]):
            return
        for column, *_ in references_to(table):
            for row in self._staying(column.table, column.name, to_delete):
                is_typed = any(Stamp.from_json(s).by_person for s in row["stamps"].values())
                if is_typed or row["origin"] not in _AGENTS or row[column.name] in self._merged:
                    yield table, row[column.name]
        if table in RECORD_TABLES:
            for row in self._staying(redirects, "target_id", to_delete):
                if row["id"] in self._new_merges or row["target_id"] not in self._unimported:
                    yield table, row["target_id"]

    def _parts(self, table: Table) -> Iterator[tuple[Table, UUID]]:
        """The child rows of rows that are kept, which are kept too."""
        owners = self.kept[table] - self._merged
        for column, _, is_part in references_to(table) if owners else ():
            if is_part and (to_delete := self._to_delete[column.table]):
                parts = self._connection.scalars(
                    select(column.table.c.id).where(among(column, owners))
                )
                yield from ((column.table, part) for part in parts if part in to_delete)

    def _staying(self, table: Table, column: str, targets: set[UUID]) -> list[RowMapping]:
        referring = select(table.c.id).where(among(table.c[column], targets))
        ids = set(self._connection.scalars(referring)) - self._to_delete[table]
        return list(self._change.rows(table, ids))

    def _remove(self, table: Table, ids: list[UUID]) -> None:
        """The deletion is already journalled, so only its effects on other rows are recorded."""
        for column, _, is_part in references_to(table):
            rows = self._staying(column.table, column.name, set(ids))
            if is_part:
                self._change.delete(column.table, [row["id"] for row in rows], restorable=False)
            else:
                self._change.overwrite(
                    column.table, [(r, column.name, None, Stamp()) for r in rows]
                )
        if notes := note_arrivals_sql(table, ids_literal(ids)):
            driver(self._connection).execute(notes)
        self._connection.execute(delete(table).where(among(table.c.id, ids)))


def _still_wanted(table: Table, holder: SyncSide, deleter: SyncSide) -> set[UUID]:
    """The rows that an undo deleted while the other side imported them again."""
    # An import of mail or a calendar notes only its messages or meetings, and needs their people.
    noted = messages, activities
    if table not in noted and any(holder.relied[t] & deleter.undone[t] for t in noted):
        return deleter.unimported[table]
    return deleter.undone[table] & holder.relied[table]


def finish_undone_imports(change: Change, theirs: SyncSide) -> None:
    """Deletes an import's rows once every laptop that made it has undone its own.

    Each undo left the rows that the other's import still held. They now go with this laptop's undo,
    so that its redo returns them. Call after a merge.
    """
    connection, undone = change.connection, change_sets.alias("undone")
    undoes_import = exists().where(
        undone.c.group_id == _sets.reverts, undone.c.actor.in_([Actor.IMPORT, Actor.MAIL])
    )
    if not connection.scalar(select(exists().where(among(_sets.id, theirs.sets), undoes_import))):
        return
    redoable = select(change_sets).where(
        _sets.step == UndoStep.UNDO,
        _sets.device_id == change.device_id,
        ~_sets.reverted,
        undoes_import,
        ~is_overtaken(),
    )
    removed = {row_id for ids in theirs.unimported.values() for row_id in ids}
    reverted = connection.scalars(select(_sets.reverts).where(among(_sets.id, theirs.sets)))
    their_imports = among(_sets.group_id, set(filter(None, reverted)))
    for undo in connection.execute(redoable.order_by(_sets.seq.desc())).all():
        imported = _sets.group_id == undo.reverts
        made_again = _rows((_sets.seq > undo.seq) & ~_sets.reverted, "create")
        if not connection.scalar(_rows(imported, "create").intersect(made_again).limit(1)):
            rest = change.follow_up(Actor.HUMAN, undo.label)
            rest.group_id, rest.reverts, rest.keeps_deleted = undo.group_id, undo.reverts, True
            _remove_rest(rest, undo.reverts, undo.id)
        kept = select(undone_rows.c.row_id).where(undone_rows.c.undo_id == undo.id)
        shared = _rows(imported, "create", "rely").intersect(_rows(their_imports, "create", "rely"))
        if removed.difference(connection.scalars(kept)) and connection.scalar(shared.limit(1)):
            # Only the laptop that took those rows out can bring them back.
            connection.execute(update(change_sets).where(_sets.id == undo.id).values(step=None))


def _remove_rest(rest: Change, import_id: UUID, undo_id: UUID) -> None:
    Reversal(rest, import_id).run()
    if rest.alters_values:  # An empty undo would have the laptops answer each other for ever.
        rest.close()
        kept = undone_rows.c
        now = select(kept.table_name, kept.row_id).where(kept.undo_id == rest.id).correlate(None)
        stale = kept.undo_id == undo_id, tuple_(kept.table_name, kept.row_id).in_(now)
        rest.connection.execute(delete(undone_rows).where(*stale))
        rest.connection.execute(
            update(undone_rows).where(kept.undo_id == rest.id).values(undo_id=undo_id)
        )


def _rows(by: ColumnElement[bool], *actions: str) -> AnySelect:
    named = select(func.unnest(changes.c.row_ids)).join_from(changes, change_sets)
    return named.where(by, changes.c.action.in_(actions))
