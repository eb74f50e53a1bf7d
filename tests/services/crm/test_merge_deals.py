from datetime import date

import pytest

from crm_desktop.db.tables.deals import deal_threads, deals
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.ids import derived_id, new_id
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.crm.deals.edits import create_deal
from crm_desktop.services.crm.deals.people import people_on
from crm_desktop.services.crm.duplicates.detect_possible import find_duplicates
from crm_desktop.services.crm.duplicates.merge import compare, merge
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines, stage_history
from crm_desktop.services.crm.records.detail import read_record
from crm_desktop.services.crm.records.edits import create_record, set_field
from crm_desktop.services.features.undo import undo
from tests.support.mail import snapshot
from tests.support.records import add_note, rows_of

CONTACT, _, DEAL = RecordKind


@pytest.fixture
def stages(store):
    every = list_pipelines(store)[0].stages
    return every[0], next(stage for stage in every if stage.outcome is DealOutcome.WON)


def put(store, ref, key, value):
    set_field(store, DEAL, [ref.id], built_in(DEAL, key), value)


def test_a_merged_deal_has_the_parts_of_both_and_one_amount(store, stages):
    first, won = stages
    ann, bo = (create_record(store, CONTACT, name, {}).id for name in ("Ann", "Bo"))
    keep = create_deal(store, "Robots", first.id, amount="$900", people=[ann])
    other = create_deal(store, "Robots 2", first.id, amount="¥70000", people=[(ann, "Buyer"), bo])
    put(store, other, "stage_id", won.id)
    for ref, tags in ((keep, "a; b"), (other, "B; c")):
        put(store, ref, "tags", tags)
    put(store, other, "documents", "https://docs.example/offer")
    add_note(store, "On both", keep, other)
    thread = new_id()
    with writing(store, "Attach") as change:
        row = {"thread_id": thread, "attached": True}
        rows = [row | {"id": derived_id(r.id, thread), "deal_id": r.id} for r in (keep, other)]
        change.create(deal_threads, rows)
    before = snapshot(store)
    winners = {
        line.field.key: line.winner for line in compare(store, DEAL, keep.id, other.id).lines
    }
    assert (winners["name"], winners["stage_id"], winners["amount"]) == (0, 1, 1)

    merge(store, DEAL, keep.id, other.id)

    (deal,) = rows_of(store, deals)
    assert (deal.name, deal.amount, deal.currency) == ("Robots", 70000, "JPY")
    assert deal.stage_id == won.id and deal.closed_at
    assert [(p.name, p.role) for p in people_on(store, keep.id)] == [("Ann", "Buyer"), ("Bo", None)]
    assert [stay.stage for stay in stage_history(store, keep.id)] == [won, first]
    record = read_record(store, keep)
    assert [tag.value for tag in record.values["tags"]] == ["a", "b", "c"]
    assert record.first("documents") == "https://docs.example/offer"
    assert [row.deal_id for row in rows_of(store, deal_threads)] == [keep.id]
    undo(store)
    assert snapshot(store) == before
    assert [stay.stage for stay in stage_history(store, other.id)] == [won, first]


def test_a_picked_stage_or_amount_comes_with_all_that_belongs_to_it(store, stages):
    first, won = stages
    keep = create_deal(store, "Robots", won.id, amount="$900")
    other = create_deal(store, "Robots", first.id, amount="€800")
    merge(store, DEAL, keep.id, other.id, {"stage_id": other.id, "amount": other.id})
    (deal,) = rows_of(store, deals)
    assert (deal.stage_id, deal.closed_at, deal.amount, deal.currency) == (
        first.id,
        None,
        800,
        "EUR",
    )
    assert stage_history(store, keep.id)[0].stage == first


def test_duplicates_are_offered_but_not_a_renewal_or_another_company_s_deal(store, stages):
    def add(company="Acme", amount="$900", year=2030):
        terms = {"amount": amount, "company": company, "close_date": date(year, 3, 1)}
        return create_deal(store, "Licence", stages[0].id, **terms).id

    twins = {add(), add()}
    add(year=2031), add(company="Nord"), add(amount="$50")
    assert [pair.ids for pair in find_duplicates(store, 10)] == [twins]
