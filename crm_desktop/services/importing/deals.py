"""Makes and updates the deals of a file."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from uuid import UUID

from sqlalchemy import RowMapping

from crm_desktop.db.tables.deals import deals
from crm_desktop.domain.incoming import StatedStage
from crm_desktop.domain.money import Money
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of
from crm_desktop.domain.pipelines import Outcome, Stage
from crm_desktop.services.deals.creating import NewDeal, create_deals
from crm_desktop.services.deals.currency import reporting_currency
from crm_desktop.services.deals.stage_changes import enter_stage
from crm_desktop.services.importing.drafts import Draft, weigh
from crm_desktop.services.importing.ledger import NEWER_FILE, Ledger
from crm_desktop.services.importing.stages import StageMap
from crm_desktop.services.journal.change import Change

_OF_A_CLOSE = ("closed_at", "close_reason")


def create(change: Change, ledger: Ledger, drafts: Sequence[Draft]) -> None:
    """An amount with no currency is in the reporting one."""
    stages, currency = StageMap(change, ledger), reporting_currency(change.connection)
    new = [
        NewDeal(
            said.get("name") or draft.called or "Unnamed",
            stages.stage(said.get("stage_id") or StatedStage(None)).id,
            Money(said.get("amount"), said.get("currency", currency)),  # type: ignore[arg-type]
            said.get("company_id"),
            said.get("close_date"),
            created_at=said.get("created_at"),
            stage_since=said.get("stage_since"),
            closed_at=said.get("closed_at") or _past(said.get("close_date"), change.at),
            close_reason=said.get("close_reason"),
            id=draft.id,
            stamps=draft.stamps(change.at),
        )
        for draft in drafts
        for said in [draft.values]
    ]
    create_deals(change, new)
    change.update(deals, {d.id: {"private": True} for d in drafts if d.values.get("private")})


def _past(day: date | None, now: datetime) -> datetime | None:
    """Most CRMs say when a deal was won or lost by its close date alone."""
    noon = datetime.combine(day, time(12), UTC) if day else None
    return noon if noon and noon < now else None


def move(change: Change, ledger: Ledger, held: Sequence[tuple[RowMapping, Draft]]) -> None:
    """Settles stage and currency, and leaves in each draft only what may follow from them."""
    stages = StageMap(change, ledger)
    moving: defaultdict[Stage, list[UUID]] = defaultdict(list)
    for row, draft in held:
        stage = stages.with_id(row["stage_id"])
        if stated := draft.values.pop("stage_id", None):
            wanted = stages.stage(stated, stage)
            draft.is_stale = _would_reopen(row, draft, stage, wanted)
            if _may_enter(ledger, row, draft, wanted):
                _note_entry(row, draft, wanted, change.at)
                moving[stage := wanted].append(row["id"])
            elif wanted != stage:
                _forget(draft, "stage_since", *_OF_A_CLOSE)
        if stage and stage.outcome is Outcome.OPEN:
            _forget(draft, *_OF_A_CLOSE)
        _settle_currency(change, ledger, row, draft)
    for stage, ids in moving.items():
        enter_stage(change, ids, stage)


def _would_reopen(row: RowMapping, draft: Draft, present: Stage | None, wanted: Stage) -> bool:
    """Where dates do not say which came first, a deal was open before it was won."""
    stamp = stamp_of(row, "stage_id")
    is_dated = draft.age_of("stage_id") and stamp.as_of
    is_won = present and present.outcome is Outcome.WON and stamp.owner is Actor.IMPORT
    return bool(is_won and wanted.outcome is Outcome.OPEN and not is_dated)


def _may_enter(ledger: Ledger, row: RowMapping, draft: Draft, stage: Stage) -> bool:
    if not draft.is_outdated("stage_id", row, "stage_id"):
        return weigh(ledger, row, "Stage", row, "stage_id", stage.id)
    if stage.id != row["stage_id"]:
        ledger.note_outdated(row["id"], "Stage")
    return False


def _note_entry(row: RowMapping, draft: Draft, stage: Stage, now: datetime) -> None:
    """The stage gets its row's age, and a close its date, as if the deal were new."""
    draft.values["stage_id"] = stage.id
    closed_at = _past(draft.values.get("close_date"), now)
    if closed_at and stage.id != row["stage_id"]:
        draft.values.setdefault("closed_at", closed_at)


def _settle_currency(change: Change, ledger: Ledger, row: RowMapping, draft: Draft) -> None:
    """An amount and its currency stand or fall together, and a rate is for one currency."""
    currency = draft.values.get("currency", row["currency"])
    if currency == row["currency"]:
        return
    is_old = draft.is_outdated("amount", row, "amount")
    if is_old or (
        row["amount"] is not None and not stamp_of(row, "amount").yields_to(Actor.IMPORT)
    ):
        ledger.leave_out(row["id"], "Currency", NEWER_FILE if is_old else "you typed the amount")
        _forget(draft, "currency")
        return
    ledger.note_update(row["id"], "Currency")
    stamp, fresh = Stamp(change.actor, change.at, draft.age_of("currency")), {"currency": currency}
    fresh |= dict.fromkeys(("rate", "rate_currency", "rate_day"))
    change.overwrite(deals, [(row, k, v, stamp) for k, v in fresh.items() if row[k] != v])
    _forget(draft, "currency")


def _forget(draft: Draft, *keys: str) -> None:
    for key in keys:
        draft.values.pop(key, None)
