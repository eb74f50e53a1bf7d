"""What is particular to merging two deals: whose stage and amount stand, and one history."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from uuid import UUID

from sqlalchemy import Connection, RowMapping, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.behaviour import behaviour_of
from crm_desktop.db.tables.deals import deals, stage_moves, stages
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.domain.pipelines import Outcome
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.duplicates.merge_references import Write, absorbed, prevails

# By field, the columns that make sense only together, and so all come from one of the two.
COLUMN_GROUPS = {group[0]: group for group in behaviour_of(deals).column_groups}


def other_deal_wins(connection: Connection, kept: RowMapping, other: RowMapping, key: str) -> bool:
    """A won deal keeps its stage and amount against an open one, so that revenue stays as it is."""
    query = select(*stages.c["id", "outcome"]).where(
        among(stages.c.id, [kept["stage_id"], other["stage_id"]])
    )
    outcomes = {row.id: row.outcome for row in connection.execute(query)}
    for winner, loser in ((kept, other), (other, kept)):
        pair = outcomes[winner["stage_id"]], outcomes[loser["stage_id"]]
        if pair == (Outcome.WON, Outcome.OPEN) and winner[key] is not None:
            return winner is other
    return (kept[key] is None and other[key] is not None) or prevails(other, kept, key)


def grouped_writes(
    connection: Connection, kept: RowMapping, other: RowMapping, picks: Mapping[str, UUID]
) -> Iterator[Write]:
    for key, names in COLUMN_GROUPS.items():
        if key in picks:
            takes_other = picks[key] == other["id"]
        else:
            takes_other = other_deal_wins(connection, kept, other, key)
        if takes_other:
            yield from ((kept, name, other[name], stamp_of(other, name)) for name in names)
        elif key == "stage_id" and kept[key] == other[key]:
            yield from absorbed(kept, other, ["close_reason"])


def join_stage_histories(change: Change, deal_id: UUID) -> None:
    """Drops the moves that only repeat a stage, and ends the history at the deal's own."""
    (deal,) = change.rows(deals, [deal_id])
    query = select(stage_moves).where(stage_moves.c.deal_id == deal_id)
    moves = change.connection.execute(query.order_by(*stage_moves.c["at", "id"])).all()
    since = deal["stage_since"]
    passed = {move.stage_id for move in moves if move.at <= since}
    new = [move for move in moves if move.at <= since or move.stage_id not in passed]
    kept = new[:1] + [move for before, move in pairwise(new) if move.stage_id != before.stage_id]
    change.delete(stage_moves, {move.id for move in moves} - {move.id for move in kept})
    if kept and kept[-1].stage_id != deal["stage_id"]:
        move = {"deal_id": deal_id, "stage_id": deal["stage_id"], "at": max(change.at, kept[-1].at)}
        change.create(stage_moves, [move | {"id": derived_id(change.id, deal_id, kept[-1].id)}])
