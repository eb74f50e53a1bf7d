"""What is private stays so through merges, and says why."""

import pytest

from crm_desktop.db.tables.journal import change_sets
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.crm.duplicates.auto_merge import separate
from crm_desktop.services.crm.duplicates.merge import merge, merge_records
from crm_desktop.services.crm.privacy.conditions import (
    AddressRuleKind,
    inherited_privacy,
    private_records,
)
from crm_desktop.services.crm.purge.address_rules import add_rules
from crm_desktop.services.crm.records.edits import contact_at, set_field
from crm_desktop.services.features.undo import undo
from tests.support.mail import edit, import_csv
from tests.support.records import add_deal, company_of, rows_of

CONTACT, COMPANY, DEAL = RecordKind


@pytest.fixture
def pair(store):
    import_csv(
        store, "Name,Email,Company\nAnn Lee,ann@acme.example,Acme\nBo Ek,bo9@gmail.com,Nord\n"
    )
    return contact_at(store, "ann@acme.example"), contact_at(store, "bo9@gmail.com")


def hide(store, ref):
    set_field(store, ref.kind, [ref.id], built_in(ref.kind, "private"), True)


def private(store, *refs):
    with store.transaction() as connection:
        return [bool(private_records(connection, ref.kind, [ref.id])) for ref in refs]


@pytest.mark.parametrize("hidden", [0, 1])
def test_undoing_a_merge_gives_each_their_own_mark_back(store, pair, hidden):
    hide(store, pair[hidden])
    merge(store, CONTACT, *(ref.id for ref in pair))
    assert private(store, pair[0]) == [True]
    undo(store)
    assert private(store, *pair) == [hidden == 0, hidden == 1]


def test_a_mark_made_after_a_merge_holds_for_both_once_it_is_undone(store, pair):
    merge(store, CONTACT, *(ref.id for ref in pair))
    hide(store, pair[0])
    undo(store, next(s.group_id for s in rows_of(store, change_sets) if "Merge" in s.label))
    assert private(store, *pair) == [True, True]


def test_or_once_they_are_separated(store, pair):
    with writing(store, "Any label", Actor.AGENT, step=None) as change:
        change.is_auto_merge = True
        merge_records(change, CONTACT, *(ref.id for ref in pair))
    hide(store, pair[0])
    separate(store, pair[0].id)
    assert private(store, *pair) == [True, True]


def test_a_merge_keeps_the_privacy_of_a_company_or_pipeline_that_gives_way(store, pair):
    hide(store, company_of(store, "bo9@gmail.com"))
    deals = add_deal(store, "Seed", {}), add_deal(store, "Seed", {}, private_pipeline=True)
    for keep, other in (pair, deals):
        merge(store, keep.kind, keep.id, other.id)
        assert private(store, keep) == [True]


def test_the_reason_is_given_for_each_way_of_being_private(store, pair):
    ann, bo = pair
    acme = company_of(store, "ann@acme.example")
    assert inherited_privacy(store, ann) is None
    deal = add_deal(store, "Seed", {}, private_pipeline=True)
    assert inherited_privacy(store, deal) == "the pipeline “First” is private"
    hide(store, acme)
    assert [inherited_privacy(store, ref) for ref in (acme, ann)] == [None, "Acme is private"]
    edit(store, "email", "bo9@gmail.com; bo@eu.acme.example", "bo9@gmail.com")
    assert inherited_privacy(store, bo) == "bo@eu.acme.example is at Acme, which is private"
    add_rules(store, AddressRuleKind.PRIVATE, ["acme.example"])
    assert inherited_privacy(store, acme) == "a rule in Settings makes acme.example private"
