"""Which of two versions of a field wins in a merge or sync: typed, then imported, then agent."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import RowMapping, Table

from crm_desktop.db.tables.behaviour import behaviour_of
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of

Row = Mapping[Any, Any]
Write = tuple[RowMapping, str, Any, Stamp]

_BOOKKEEPING = {"id", "origin", "created_in", "created_at", "stamps"}

_NEVER_CONFLICT = "position", "archived_at"
_RANKS: dict[Actor | None, int] = {Actor.HUMAN: 3, Actor.IMPORT: 2, None: 0}
TYPED, UNSAID = _RANKS[Actor.HUMAN], -1


def own_columns(table: Table) -> list[str]:
    """The columns that hold entered data, as against bookkeeping and derived columns."""
    return [c.name for c in table.c if c.name not in _BOOKKEEPING and c.comment != "derived"]


def is_blank(value: Any) -> bool:
    return value is None or value is False or value == ""


def prevails(other: Row, kept: Row, name: str) -> bool:
    """Whether the other value wins. It fills a blank, unless the user cleared an agent's value."""
    theirs, ours = stamp_of(other, name), stamp_of(kept, name)
    if is_blank(other[name]):
        return False
    if is_blank(kept[name]):
        return theirs.by_person or not ours.by_person or other[name] is True
    return theirs.owner is not None and (
        theirs.is_newer_than(ours.as_of)
        or ours.owner is None
        or ours.ranks_below(Actor(theirs.owner))
    )


def values_to_absorb(kept: RowMapping, other: Row, names: Sequence[str]) -> Iterator[Write]:
    """The writes that copy a duplicate's winning values to a row. Each keeps its owner."""
    for name in names:
        if prevails(other, kept, name):
            yield kept, name, other[name], stamp_of(other, name)


@cache
def field_groups(table: Table) -> tuple[tuple[str, ...], ...]:
    groups = behaviour_of(table).column_groups
    grouped = {name for group in groups for name in group}
    return (*groups, *((name,) for name in own_columns(table) if name not in grouped))


def rank(row: Row, names: tuple[str, ...]) -> int:
    """The highest rank of these fields' owners. A blank that no one wrote ranks lowest."""
    said = (n for n in names if n in row["stamps"] or not is_blank(row[n]))
    return max((_RANKS.get(stamp_of(row, name).owner, 1) for name in said), default=UNSAID)


def disagree(table: Table, one: Row, other: Row, names: tuple[str, ...]) -> bool:
    ignored = *_NEVER_CONFLICT, *behaviour_of(table).no_conflict
    return any(one[name] != other[name] for name in names if name not in ignored)
