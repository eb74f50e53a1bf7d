from uuid import UUID

from crm_desktop.domain.findings.signals import Topic
from crm_desktop.services.features.deal_suggestions import apply_suggestions
from crm_desktop.services.features.leads import accept_leads, dismiss_leads
from tests.support.deals import placed
from tests.support.leads import VIC, inquiry, leads, signal, suggestions
from tests.support.mail import exported
from tests.sync.devices import assert_alike, count, settle_down


def test_two_devices_that_accept_the_same_lead_get_one_deal(pair):
    one, two = pair
    inquiry(one)
    inquiry(one, who=VIC)
    settle_down(one, two)

    for store in pair:
        accept_leads(store, ["fjord.example"])
    dismiss_leads(two, ["northcap.example"])
    settle_down(one, two)

    assert_alike(one, two)
    assert (leads(one), placed(one)) == ({}, {"Fjord": "Lead"})
    assert count(one, "deal_people") == count(one, "companies WHERE name = 'Fjord'") == 1

    signal(one, Topic.WON, "The order is signed.", 2)
    settle_down(one, two)
    for store in pair:
        apply_suggestions(store, [UUID(each["id"]) for each in exported(store, "deals")])
    settle_down(one, two)

    assert_alike(one, two)
    assert (suggestions(two), placed(two)) == ({}, {"Fjord": "Won"})
