"""A deal's next step: the soonest open task, coming meeting or open promise with its people."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Date, cast, func, or_, select, union

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.activities import activities, activity_guests, activity_links
from crm_desktop.db.tables.deals import deal_people, deals, stages
from crm_desktop.db.tables.records import contact_emails
from crm_desktop.domain.activities import ActivityKind
from crm_desktop.domain.pipelines import DealOutcome, NextStep, NextStepKind
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.deals.board import Board, DealCard, read_board
from crm_desktop.services.crm.findings.stored import COMMITMENTS, FindingStatus
from crm_desktop.services.features.deal_suggestions import deal_suggestions

# A promise that has been due, or has had no day, for longer than this is history.
_PROMISES_LAST = timedelta(days=30)


class DealOutlook(NamedTuple):
    is_open: bool
    next_step: NextStep | None


def next_steps(connection: Connection, deal_ids: Collection[UUID]) -> dict[UUID, NextStep]:
    """For those of the deals that are open and have one. A step with no day comes last."""
    if not (ids := _open_among(connection, deal_ids)):
        return {}
    now = datetime.now(UTC)
    steps = [*_planned(connection, ids, now), *_promised(connection, ids, now)]
    steps.sort(key=lambda found: (found[1].day or date.max, found[1].text), reverse=True)
    return dict(steps)


def outlook_of(store: Store, deal_id: UUID) -> DealOutlook:
    with store.transaction() as connection:
        is_open = bool(_open_among(connection, [deal_id]))
        return DealOutlook(is_open, next_steps(connection, [deal_id]).get(deal_id))


def read_board_with_steps(
    store: Store, pipeline_id: UUID | None, text: str = "", depths: Mapping[UUID, int] | None = None
) -> Board:
    """The board, with each card's next step and what mail suggests for it."""
    with store.transaction() as connection:
        board = read_board(store.within(connection), pipeline_id, text, depths)
        ids = [card.id for column in board.columns for card in column.cards]
        steps = next_steps(connection, ids)
        news = {each.deal.ref.id: each.summary for each in deal_suggestions(connection, ids)}

    def filled(card: DealCard) -> DealCard:
        return card._replace(next_step=steps.get(card.id), suggestion=news.get(card.id, ""))

    columns = (replace(each, cards=tuple(map(filled, each.cards))) for each in board.columns)
    return replace(board, columns=tuple(columns))


def _open_among(connection: Connection, deal_ids: Collection[UUID]) -> list[UUID]:
    query = select(deals.c.id).join(stages).where(stages.c.outcome == DealOutcome.OPEN)
    return list(connection.scalars(query.where(among(deals.c.id, deal_ids)))) if deal_ids else []


def _planned(connection: Connection, ids: list[UUID], now: datetime) -> list[tuple[UUID, NextStep]]:
    links, guests, people, it = activity_links.c, activity_guests.c, deal_people.c, activities.c
    of_people = select(people.deal_id).where(among(people.deal_id, ids))
    # Open tasks and coming meetings are placed in the future, so these are short index ranges.
    linked = union(
        select(links.deal_id, links.activity_id).where(
            among(links.deal_id, ids), links.place > now
        ),
        of_people.add_columns(links.activity_id).where(
            links.contact_id == people.contact_id, links.place > now
        ),
        of_people.add_columns(guests.activity_id).where(
            contact_emails.c.contact_id == people.contact_id,
            guests.address == contact_emails.c.value,
            guests.place > now,
        ),
    ).subquery()
    is_task = it.kind == ActivityKind.TASK
    is_coming = it.kind.in_([ActivityKind.MEETING, ActivityKind.CALL]) & ~it.cancelled
    query = (
        select(linked.c.deal_id, *it["kind", "subject", "at", "all_day", "due_on"])
        .join_from(linked, activities, it.id == linked.c.activity_id)
        .where(or_(is_task & it.done_at.is_(None), is_coming))
    )
    return [
        (
            row.deal_id,
            NextStep(NextStepKind.TASK, row.subject, row.due_on)
            if row.kind == ActivityKind.TASK
            else NextStep(
                NextStepKind.MEETING,
                row.subject,
                row.at.astimezone(UTC if row.all_day else None).date(),
            ),
        )
        for row in connection.execute(query)
    ]


def _promised(
    connection: Connection, ids: list[UUID], now: datetime
) -> list[tuple[UUID, NextStep]]:
    promise = COMMITMENTS.c
    query = select(deal_people.c.deal_id, *promise["by_founder", "quote", "due_on", "thread_id"])
    query = query.where(
        among(deal_people.c.deal_id, ids),
        contact_emails.c.contact_id == deal_people.c.contact_id,
        promise.address == contact_emails.c.value,
        promise.status == FindingStatus.OPEN.value,
        func.coalesce(promise.due_on, cast(promise.sent_at, Date)) >= (now - _PROMISES_LAST).date(),
    )
    kinds = {True: NextStepKind.OUR_PROMISE, False: NextStepKind.THEIR_PROMISE}
    return [
        (deal_id, NextStep(kinds[by_founder], *rest))
        for deal_id, by_founder, *rest in connection.execute(query)
    ]
