"""Makes one row of two versions, field by field: typed beats imported beats agent."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Table

from crm_desktop.domain.ownership import stamp_of
from crm_desktop.services.field_ranks import TYPED, disagree, field_groups, rank
from crm_desktop.services.journal.change import version_of
from crm_desktop.sync.sides import Row, Side


class Loss(NamedTuple):
    """A person's edit that gave way to another's."""

    table: Table
    standing: Row
    other: Row
    names: tuple[str, ...]


def merge_row(
    table: Table, mine: Row, hubs: Row, ours: Side, theirs: Side, losses: list[Loss]
) -> dict[str, Any]:
    """What to lay over the hub's version. Between equals the hub's stands: it was there first."""
    patch: dict[str, Any] = {}
    stamps = dict(hubs["stamps"])
    for names in field_groups(table):
        written = tuple(name for name in names if ours.wrote(mine, name))
        met = tuple(name for name in names if theirs.wrote(hubs, name))
        if not written:
            continue
        if names == ("private",) and met:  # Whoever said so, private wins.
            if mine["private"] and not hubs["private"]:
                patch["private"] = True
                stamps |= _stamps(mine, names, written, ours)
            continue
        my_rank, hubs_rank = rank(mine, written), rank(hubs, met)
        if names == ("choices",) and met and min(my_rank, hubs_rank) < TYPED:
            patch["choices"] = all_choices(hubs, mine)  # An import only ever adds options.
        elif my_rank > hubs_rank or (my_rank == hubs_rank and _breaks_tie(mine, hubs, names)):
            patch |= {name: mine[name] for name in names}
            stamps |= _stamps(mine, names, written, ours)
        elif my_rank == TYPED and disagree(mine, hubs, names):
            losses.append(Loss(table, hubs, mine, names))
    return patch and patch | {"stamps": stamps}


def outranks(one: Row, other: Row, names: tuple[str, ...]) -> bool:
    """By who said it or, between two files, by which is newer."""
    ranks = rank(one, names), rank(other, names)
    return ranks[0] > ranks[1] or (ranks[0] == ranks[1] and _breaks_tie(one, other, names))


def all_choices(one: Row, other: Row) -> list[str]:
    return list(dict.fromkeys([*one["choices"], *other["choices"]]))


def _breaks_tie(mine: Row, hubs: Row, names: tuple[str, ...]) -> bool:
    """A record that was brought back stays, and a newer file beats an older one."""
    if names == ("archived_at",):
        return mine["archived_at"] is None
    return stamp_of(mine, names[0]).is_newer_than(stamp_of(hubs, names[0]).as_of)


def _stamps(
    row: Row, names: tuple[str, ...], written: tuple[str, ...], side: Side
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Spelt out, since the row takes the hub's word for who made it."""
    for name in names:
        version = version_of(row, name)
        if name in written and version not in side.sets:
            version = row["created_in"]
        yield name, stamp_of(row, name).to_json() | {"version": version}
