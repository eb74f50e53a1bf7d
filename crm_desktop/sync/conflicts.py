"""Keeps each edit that gave way in sight, as a conflict."""

from collections.abc import Iterable
from typing import Any

from crm_desktop.db.tables.sync import conflicts
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.services.core.journal.change import Change, version_of
from crm_desktop.services.core.journal.relations import references_from
from crm_desktop.sync.changes import Loss

_COLUMN_FOR = {target: column.name for column, target, _ in references_from(conflicts)}


def note_losses(change: Change, losses: Iterable[Loss]) -> None:
    if rows := [_row(loss) for loss in losses]:
        change.put(conflicts, rows)


def _row(loss: Loss) -> dict[str, Any]:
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
