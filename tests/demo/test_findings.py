"""What the agent finds in the demo's mail, by really reading it."""

from crm_desktop.demo.loading import load_demo
from crm_desktop.domain.dates import today
from crm_desktop.host.findings import FindingsDispatcher
from crm_desktop.services.features.today.findings import accept_item, dismiss_item
from crm_desktop.services.features.today.rows import TodayTopic, mark_done
from crm_desktop.services.features.today.sections import read_today
from tests.support.mail import exported


def rows(store, section, topic):
    return [item for item in read_today(store, 24)[section].items if item.topic is topic]


def test_the_demo_ends_as_a_day_of_obligations_and_a_pipeline(store):
    load_demo(store)
    assert exported(store, "commitments") == exported(store, "leads") == []
    FindingsDispatcher(store).run_until_idle()

    day = read_today(store, 24)
    mine, theirs = (
        " ".join(item.title for item in day[topic].items)
        for topic in (TodayTopic.YOU_PROMISED, TodayTopic.THEY_PROMISED)
    )
    assert "cohort data" in mine and "battery test" in mine and "the deck" not in mine
    assert "purchase order" in theirs and "photographs" not in theirs
    introduced = {(each["person"], each["status"]) for each in exported(store, "introductions")}
    assert ("fern@greyling.example", "applied") in introduced
    assert ("rhys.calder@cornerway.example", "suggested") in introduced
    outcomes = {each["domain"]: each["status"] for each in exported(store, "leads")}
    assert (outcomes["greyling.example"], outcomes["corrigans.example"]) == ("won", "lost")

    leads = {item.organisation: item for item in rows(store, TodayTopic.LEAD, TodayTopic.LEAD)}
    accept_item(store, leads.pop("northlight.example"))
    dismiss_item(store, leads.pop("cornerway.example"))
    assert [i.organisation for i in rows(store, TodayTopic.LEAD, TodayTopic.LEAD)] == list(leads)
    assert any("Northlight" in deal["name"] for deal in exported(store, "deals"))

    inquiry, *others = rows(store, TodayTopic.TO_ANSWER, TodayTopic.INQUIRY)
    assert "brett@pipelark.example" not in {i.write_to[0] for i in (inquiry, *others)}
    mark_done(store, inquiry, today())
    assert rows(store, TodayTopic.TO_ANSWER, TodayTopic.INQUIRY) == others
