"""What other devices have done too, which an undo on this one must leave standing."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Table, func, select

from crm_desktop.db.bulk import AnySelect, among
from crm_desktop.db.engine import to_json
from crm_desktop.db.tables import change_sets, changes
from crm_desktop.db.tables.deals import deals, stages
from crm_desktop.db.tables.people import redirects
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.journal.relations import RECORD_TABLES
from crm_desktop.services.people.redirects import resolve_all


class OtherDevices:
    """Their change sets that arrived after the one that is being undone."""

    def __init__(self, connection: Connection, since: int | None) -> None:
        """With no `since`, there are none."""
        self._connection = connection
        sets = change_sets.c
        theirs = select(sets.id, sets.reverted).where(
            sets.arrived, sets.reverts.is_(None), sets.actor != Actor.AGENT
        )
        found = connection.execute(theirs.where(sets.seq > since)).all() if since else []
        self._standing = [row.id for row in found if not row.reverted]
        self.undone = {row.id for row in found if row.reverted}
        self._held: dict[Table, set[UUID]] = {redirects: set()}
        self._written: dict[Table, defaultdict[tuple[UUID, str], set[str]]] = {}

    def holding(self, table: Table) -> set[UUID]:
        """The rows that they made as well, or would have made."""
        if table not in self._held:
            self._held[table] = self._read_held(table) if self._standing else set()
        return self._held[table]

    def wrote_too(self, table: Table, entry: Mapping[Any, Any]) -> bool:
        """Whether they gave that field the same value as this journal entry did."""
        if not self._standing:
            return False
        if table not in self._written:
            self._written[table] = defaultdict(set)
            updates = select(changes.c.row_ids[1], changes.c.field, changes.c.new)
            for row_id, name, new in self._connection.execute(self._of(updates, table, "update")):
                self._written[table][row_id, name].add(to_json(new))
        return to_json(entry["new"]) in self._written[table][entry["row_ids"][0], entry["field"]]

    def _read_held(self, table: Table) -> set[UUID]:
        named = self._of(select(func.unnest(changes.c.row_ids)), table, "create", "rely")
        ids = set(self._connection.scalars(named))
        if table in RECORD_TABLES:
            return set(resolve_all(self._connection, ids).values())
        if table is stages:  # A pipeline that stays for their deals stays whole.
            used = (
                select(stages.c.pipeline_id)
                .join(deals)
                .where(among(deals.c.id, self.holding(deals)))
            )
            beside = select(stages.c.id).where(stages.c.pipeline_id.in_(used.correlate(None)))
            ids.update(self._connection.scalars(beside))
        return ids

    def _of(self, query: AnySelect, table: Table, *actions: str) -> AnySelect:
        return query.where(
            among(changes.c.change_set_id, self._standing),
            changes.c.table_name == table.name,
            changes.c.action.in_(actions),
        )
