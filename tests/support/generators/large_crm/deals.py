"""Deals, with their people and the stages that they went through."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from crm_desktop.db.tables.deals import deal_people, deals, stage_moves
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.pipelines import DealOutcome, Pipeline, Stage
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.pipelines.pipelines import pipelines_in
from tests.support.generators.large_crm.fields import add_tags_and_fields
from tests.support.generators.large_crm.maker import Maker
from tests.support.generators.large_crm.records import Company, Contact

DEALS = 10_000
_CLOSED = 0.47  # which leaves over 5,000 open cards on the first board

_SORTS = ("pilot", "renewal", "expansion", "annual plan", "enterprise licence", "rollout")
_ROLES = ("Champion", "Decision maker", "Legal", None)
_REASONS = ("Price", "Timing", "Features", "A competitor")
_RATES = {"EUR": Decimal("1.08"), "GBP": Decimal("1.27"), "JPY": Decimal("0.0067")}

History = list[tuple[Stage, datetime]]


def make_deals(maker: Maker, contacts: list[Contact]) -> list[UUID]:
    """The first deal is with the first contact who has a company."""
    rng, pipelines = maker.rng, pipelines_in(maker.change.connection)
    staff = defaultdict(list)
    for contact in contacts:
        if contact.company:
            staff[contact.company].append(contact.id)
    customers = list(staff)
    rows, moves, people = [], [], []
    for company in customers[:1] + rng.choices(customers, k=maker.scaled(DEALS) - 1):
        history = _history(maker, pipelines[maker.chance(0.03)])
        rows.append(row := _deal_row(maker, company, history))
        deal = {"deal_id": row["id"]}
        moves += [deal | {"id": maker.new_id(), "stage_id": s.id, "at": at} for s, at in history]
        people += [
            deal | {"id": derived_id(row["id"], i), "contact_id": i, "role": rng.choice(_ROLES)}
            for i in staff[company][: rng.randint(1, 3)]
        ]
    for table, made in ((deals, rows), (stage_moves, moves), (deal_people, people)):
        maker.change.create(table, made)
    ids = [row["id"] for row in rows]
    add_tags_and_fields(maker, RecordKind.DEAL, ids)
    return ids


def _history(maker: Maker, pipeline: Pipeline) -> History:
    rng = maker.rng
    ahead = [stage for stage in pipeline.stages if stage.outcome is DealOutcome.OPEN]
    path = ahead[: rng.randint(1, len(ahead))]
    if is_closed := maker.chance(_CLOSED):
        path.append(rng.choice([stage for stage in pipeline.stages if stage not in ahead]))
    at, history = maker.moment(4 * 365 if is_closed else 90), []
    for stage in reversed(path):
        history.append((stage, at))
        at -= timedelta(days=rng.uniform(2, 25))
    return history[::-1]


def _deal_row(maker: Maker, company: Company, history: History) -> dict[str, Any]:
    rng, (stage, since) = maker.rng, history[-1]
    is_open = stage.outcome is DealOutcome.OPEN
    currency = "USD" if maker.chance(0.8) else rng.choice(list(_RATES))
    rate = _RATES.get(currency)
    return {
        "id": maker.new_id(),
        "name": f"{company.name.split()[0]} {rng.choice(_SORTS)}",
        "stage_id": stage.id,
        "stage_since": since,
        "company_id": company.id,
        "amount": 100 * round(rng.lognormvariate(5, 1)) if maker.chance(0.95) else None,
        "currency": currency,
        "rate": rate,
        "rate_currency": rate and "USD",
        "close_date": (since + timedelta(days=rng.randint(10, 240) * is_open)).date(),
        "closed_at": None if is_open else since,
        "close_reason": rng.choice(_REASONS) if stage.outcome is DealOutcome.LOST else None,
        "created_at": history[0][1],
    }
