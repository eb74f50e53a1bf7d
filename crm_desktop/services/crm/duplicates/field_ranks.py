"""Which of two versions of a field wins in a merge or sync: typed, then imported, then agent."""

from functools import cache

from sqlalchemy import Table

from crm_desktop.db.tables.base import behaviours
from crm_desktop.db.tables.behaviour import behaviour_of
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.services.crm.duplicates.merge_references import Row, is_blank, own_columns

_NEVER_CONFLICT = {"position", "archived_at"} | {
    name for _, behaviour in behaviours() for name in behaviour.no_conflict
}
_RANKS: dict[Actor | None, int] = {Actor.HUMAN: 3, Actor.IMPORT: 2, None: 0}
TYPED, UNSAID = _RANKS[Actor.HUMAN], -1


@cache
def field_groups(table: Table) -> tuple[tuple[str, ...], ...]:
    groups = behaviour_of(table).column_groups
    grouped = {name for group in groups for name in group}
    return (*groups, *((name,) for name in own_columns(table) if name not in grouped))


def rank(row: Row, names: tuple[str, ...]) -> int:
    """The highest rank of these fields' owners. A blank that no one wrote ranks lowest."""
    said = (n for n in names if n in row["stamps"] or not is_blank(row[n]))
    return max((_RANKS.get(stamp_of(row, name).owner, 1) for name in said), default=UNSAID)


def disagree(one: Row, other: Row, names: tuple[str, ...]) -> bool:
    return any(one[name] != other[name] for name in names if name not in _NEVER_CONFLICT)
