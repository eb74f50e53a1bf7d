"""Settles the rows that one side deleted and the other still has. Work done on them keeps them."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import RowMapping, Table, delete, select

from crm_desktop.db.bulk import among, batches, driver, existing
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.people import redirects
from crm_desktop.domain.ownership import Actor, Stamp
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.relations import RECORD_TABLES, references_to
from crm_desktop.services.features.sync.catch_up import noting
from crm_desktop.sync.changes import Side, no_ids
from crm_desktop.sync.staging import SHARED, ids_literal

_AGENTS = Actor.AGENT, Actor.TEAM_AGENT


class Deletions:
    """Both sides' rows are in the tables when this runs."""

    def __init__(self, change: Change) -> None:
        self._change, self._connection = change, change.connection
        self._doomed, self.kept = no_ids(), no_ids()
        self._merged: set[UUID] = set()
        self._unimported: set[UUID] = set()  # by one side's undo, which knew of earlier merges
        self._new_merges: set[UUID] = set()

    def add(self, table: Table, ids: set[UUID], holder: Side, deleter: Side) -> None:
        """`holder` is the side that still has them."""
        self._unimported |= ids & deleter.unimported[table]
        self._new_merges |= holder.made[redirects]
        kept = ids & (holder.made[table] | _still_wanted(table, holder, deleter))
        if table is redirects:  # A merge that sync repeated does not outlive its undoing.
            undone = (ids & deleter.undone[table]) - deleter.made[table]
            self._doomed[table] |= undone
            ids, kept = ids - undone, kept - undone
        named = (ids & holder.named[table]) - kept
        rows = self._change.rows(table, named)
        kept |= {row["id"] for row in rows if holder.typed_in(table, row)}
        self._doomed[table] |= ids - kept
        self.kept[table] |= kept

    def of(self, table: Table) -> set[UUID]:
        return self._doomed[table]

    def settle(self) -> None:
        """A record that was merged away is kept only to be merged again."""
        for ids in (self._doomed, self.kept):  # A purge may have been first.
            for table in ids:
                ids[table] = existing(self._connection, table, ids[table])
        records = {i for t in RECORD_TABLES for i in self._doomed[t] | self.kept[t]}
        self._merged = existing(self._connection, redirects, records) - self._doomed[redirects]
        while self._reprieve():
            pass
        for table in reversed(SHARED):
            for some in batches(self._doomed[table]):
                self._remove(table, some)
            self._change.keep(table, self.kept[table])

    def _reprieve(self) -> bool:
        found = [pair for table in SHARED for pair in (*self._needed(table), *self._parts(table))]
        for table, row_id in found:
            self._doomed[table].discard(row_id)
            self.kept[table].add(row_id)
        return bool(found)

    def _needed(self, table: Table) -> Iterator[tuple[Table, UUID]]:
        if not (doomed := self._doomed[table]):
            return
        for column, *_ in references_to(table):
            for row in self._staying(column.table, column.name, doomed):
                is_typed = any(Stamp.from_json(s).by_person for s in row["stamps"].values())
                if is_typed or row["origin"] not in _AGENTS or row[column.name] in self._merged:
                    yield table, row[column.name]
        if table in RECORD_TABLES:
            for row in self._staying(redirects, "target_id", doomed):
                if row["id"] in self._new_merges or row["target_id"] not in self._unimported:
                    yield table, row["target_id"]

    def _parts(self, table: Table) -> Iterator[tuple[Table, UUID]]:
        """What stays, stays whole."""
        owners = self.kept[table] - self._merged
        for column, _, is_part in references_to(table) if owners else ():
            if is_part and (doomed := self._doomed[column.table]):
                parts = self._connection.scalars(
                    select(column.table.c.id).where(among(column, owners))
                )
                yield from ((column.table, part) for part in parts if part in doomed)

    def _staying(self, table: Table, column: str, targets: set[UUID]) -> list[RowMapping]:
        referring = select(table.c.id).where(among(table.c[column], targets))
        ids = set(self._connection.scalars(referring)) - self._doomed[table]
        return list(self._change.rows(table, ids))

    def _remove(self, table: Table, ids: list[UUID]) -> None:
        """The deletion is in a journal already; only what goes along with it is news."""
        for column, _, is_part in references_to(table):
            rows = self._staying(column.table, column.name, set(ids))
            if is_part:
                self._change.delete(column.table, [row["id"] for row in rows], restorable=False)
            else:
                self._change.overwrite(
                    column.table, [(r, column.name, None, Stamp()) for r in rows]
                )
        if notes := noting(table, ids_literal(ids)):
            driver(self._connection).execute(notes)
        self._connection.execute(delete(table).where(among(table.c.id, ids)))


def _still_wanted(table: Table, holder: Side, deleter: Side) -> set[UUID]:
    """What an undo took away while the other side imported it again."""
    # An import of mail or a calendar notes only its messages or meetings, and needs their people.
    noted = messages, activities
    if table not in noted and any(holder.relied[t] & deleter.undone[t] for t in noted):
        return deleter.unimported[table]
    return deleter.undone[table] & holder.relied[table]
