"""The pass that reads mail for findings, through the real child, and what it meets."""

import csv
import io
import random

import pytest

from crm_desktop.db.tables.findings import approaches, commitments, message_readings
from crm_desktop.db.tables.mail import messages
from crm_desktop.exporters.everything import export_everything
from crm_desktop.exporters.formats import ExportRequest, write_export
from crm_desktop.host import findings
from crm_desktop.host.background.scheduler import DispatcherPool
from crm_desktop.host.findings import FindingsDispatcher
from crm_desktop.host.run import Access, Run
from crm_desktop.host.tools import call_tool
from crm_desktop.importers.run import run_import
from crm_desktop.protocol.rpc import RpcError
from crm_desktop.services.core.agent_control import set_paused
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.findings.introductions import dismiss_introduction
from crm_desktop.services.crm.findings.promises import dismiss_promise
from crm_desktop.services.crm.findings.stored import leading_introductions
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.purge.address_rules import add_rules
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.features.findings import unread
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.undo import redo, undo
from crm_desktop.services.opening import open_store
from crm_desktop.system.encoder_files import installed_encoder
from tests.support.findings import (
    BO,
    INTRODUCTION,
    KINDS,
    PROMISE,
    bring_live,
    delivery,
    found,
    introduction,
    mailbox,
    promise,
    read,
    received,
    referral,
    sale,
    statuses,
)
from tests.support.mail import ANN, ME, contact, edit, exchange, exported, import_mail, mail
from tests.support.records import mentions, rows_of
from tests.support.team_agents import deploy, work, written
from tests.sync.devices import add_contact


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch):
    monkeypatch.setattr(findings, "installed_encoder", lambda: None)


def introducer_of_bo(store):
    return contact(store, "bo@bolt.example")["introduced_by"]


def test_a_mailbox_ends_as_findings_of_each_kind(store):
    read(store, *mailbox())
    (made,), (proved, suggested), (lead,) = found(store).values()
    assert [made[key] for key in ("by", "contact", "quote", "status")] == [
        *("me", "ann@acme.example", PROMISE, "done")
    ]
    assert (proved["quote"], proved["status"]) == (INTRODUCTION, "applied")
    assert (suggested["introducer"], suggested["status"]) == ("ann@acme.example", "suggested")
    assert introducer_of_bo(store) == ANN
    assert [lead[key] for key in ("domain", "kind", "amount", "currency", "status")] == [
        *("quarry.example", "sales", "24000.00", "USD", "open")
    ]
    assert "inquiry" in {row.kind for row in rows_of(store, approaches)}
    assert read(store).done == 0
    for kind, items in found(store).items():
        write_export(store, ExportRequest(kind, "csv"), out := io.StringIO(newline=""))
        assert len(list(csv.DictReader(io.StringIO(out.getvalue())))) == len(items)


def test_tomorrow_is_counted_from_the_senders_own_day(store):
    read(store, promise("I'll send the deck tomorrow.", Date="Mon, 02 Mar 2026 21:30:00 -0800"))
    assert exported(store, "commitments")[0]["due_on"] == "2026-03-03"
    write_export(store, ExportRequest("commitments", "csv"), out := io.StringIO(newline=""))
    assert ",2026-03-03,open," in out.getvalue()


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_imports_does_not_matter(store, new_database, tmp_path, seed):
    mails = [*mailbox(), mail(BO, ME, days_ago=14.5), mail(ME, "cy@crane.example", days_ago=11)]
    read(store, *mails)
    random.Random(seed).shuffle(mails)
    with open_store(Location(tmp_path / "other", new_database())) as other:
        for at in range(0, len(mails), 3):
            read(other, *mails[at : at + 3])
        assert found(other) == found(store)
        assert introducer_of_bo(other) == ANN


def test_a_referral_is_found_once_the_one_it_names_turns_up(store):
    read(store, referral())
    assert not exported(store, "introductions")
    read(store, *exchange())
    assert statuses(store, "introductions") == ["suggested"]


def test_older_mail_withdraws_an_introduction_until_it_is_undone(store):
    read(store, *exchange(), *introduction())
    read(store, *exchange(BO, "Fine.", days_ago=90), *exchange(BO, "Good.", days_ago=80))
    assert not exported(store, "introductions") and not introducer_of_bo(store)
    undo(store)
    read(store)
    assert introducer_of_bo(store) == ANN


def test_another_thread_delivers_and_its_undo_opens_the_promise_again(store):
    read(store, promise())
    read(store, delivery())
    assert statuses(store) == ["done"]
    undo(store)
    assert statuses(store) == ["open"]


def test_undoing_the_import_takes_its_findings_and_redo_brings_them_back(store):
    add_contact(store, "Bo Ekdahl", "bo@bolt.example")
    read(store, *mailbox())
    before = found(store)
    undo(store)
    assert found(store) == {kind: [] for kind in KINDS}
    assert [each["name"] for each in exported(store, "contacts")] == ["Bo Ekdahl"]
    redo(store)
    read(store)
    assert found(store) == before and introducer_of_bo(store) == ANN


def test_a_dismissal_outlasts_a_new_reading_and_a_new_import(store):
    made = promise()
    read(store, *exchange(), made, *introduction())
    dismiss_promise(store, rows_of(store, commitments)[0].id)
    with store.transaction() as connection:
        introduction_id = connection.execute(leading_introductions()).one().id
    dismiss_introduction(store, introduction_id)
    again = mail(ANN, ME, INTRODUCTION, subject="Intro", days_ago=14.9, Cc=BO)
    read(store, delivery(References=made["Message-ID"]), again)
    assert statuses(store)[0] == "dismissed"
    assert not exported(store, "introductions") and not introducer_of_bo(store)


def test_a_cleared_introducer_stays_cleared(store):
    read(store, *exchange(), *introduction())
    edit(store, "introduced_by_id", None, "bo@bolt.example")
    read(store, referral())
    assert not introducer_of_bo(store)
    assert [each["person"] for each in exported(store, "introductions")] == ["cy@crane.example"]


def test_a_forged_introduction_is_only_suggested(store):
    failed = "mx.founder.example; dmarc=fail header.from=acme.example"
    read(store, *exchange(), *introduction(Authentication_Results=failed))
    assert statuses(store, "introductions") == ["suggested"]


def test_an_introduction_follows_a_merge(store):
    read(store, *exchange(), *introduction())
    kept = add_contact(store, "Ann Lee", "ann@home.example")
    merge(store, kept.kind, kept.id, contact_at(store, "ann@acme.example").id)
    assert statuses(store, "introductions") == ["applied"]


def test_a_quote_that_names_a_purged_person_goes_and_is_not_found_again(store):
    naming = promise("I'll send you the notes from Bo Ekdahl tomorrow.")
    read(store, *exchange(), naming, *introduction())
    assert len(exported(store, "commitments")) == 1
    bo = contact_at(store, "bo@bolt.example")
    purge(store, bo.kind, [bo.id])
    read(store, mail(ANN, ME, "Thank you.", days_ago=19, References=naming["Message-ID"]))
    assert found(store) == {kind: [] for kind in KINDS}
    assert not mentions(store, "bo@bolt")


def test_the_newest_mail_is_read_first_and_a_pause_holds_the_rest(store, monkeypatch):
    monkeypatch.setattr(unread, "_BATCH", 1)
    import_mail(store, [promise("I'll send the old deck tomorrow.", 400), promise()])
    dispatcher = FindingsDispatcher(store)
    dispatcher.step()
    dispatcher.rest()
    set_paused(store, True)
    read(store)
    assert [each["quote"] for each in exported(store, "commitments")] == [PROMISE]
    set_paused(store, False)
    read(store)
    assert len(exported(store, "commitments")) == 2


def test_recent_findings_do_not_wait_for_research(store, monkeypatch):
    monkeypatch.setattr(unread, "_BATCH", 1)
    import_mail(store, [promise("I'll send the old deck tomorrow.", 400), promise(), *exchange()])
    seen = []
    DispatcherPool(store).run_until_idle(lambda _: seen.append(exported(store, "commitments")))
    assert [each["quote"] for each in seen[0]] == [PROMISE]
    assert len(exported(store, "commitments")) == 2


def test_mail_is_read_once_more_when_the_encoder_comes(store, monkeypatch):
    folder = installed_encoder() or pytest.skip("There is no encoder.")

    def readings():
        return {row.created_at for row in rows_of(store, message_readings)}

    read(store, promise())
    dismiss_promise(store, rows_of(store, commitments)[0].id)
    by_words = readings()
    monkeypatch.setattr(findings, "installed_encoder", lambda: folder)
    read(store)
    assert len(readings()) == 1 and readings() != by_words
    assert statuses(store) == ["dismissed"]
    assert read(store).done == 0


def test_an_encoder_that_does_not_load_has_nothing_read_again(store, monkeypatch, tmp_path):
    read(store, promise())
    before = rows_of(store, message_readings)
    monkeypatch.setattr(findings, "installed_encoder", lambda: tmp_path / "broken")
    read(store)
    assert rows_of(store, message_readings) == before


def reader(tmp_path, body):
    """A child that is the real reader, but for what `body` does with `report` or `params`."""
    path = tmp_path / "reader.py"
    path.write_text(f"""
import os
from crm_desktop.agent.findings.threads import read_thread
from crm_desktop.agent.rpc_client import serve

def read(host, params):
    report = read_thread(host, params)
    {body}
    return report

serve({{"read_thread": read}})
""")
    return path


def test_a_thread_that_crashes_the_reader_costs_only_itself(store, tmp_path):
    import_mail(store, [promise(), promise("I'll send the heron tomorrow.", 5)])
    crashing = reader(tmp_path, "'heron' in str(params) and os._exit(1)")
    FindingsDispatcher(store, program=crashing).run_until_idle()
    assert [each["quote"] for each in exported(store, "commitments")] == [PROMISE]
    assert len(rows_of(store, message_readings)) == 2


def test_a_reader_that_cannot_run_leaves_all_mail_unread(store, tmp_path):
    import_mail(store, [promise()])
    dispatcher = FindingsDispatcher(store, program=reader(tmp_path, "os._exit(1)"))
    dispatcher.step()
    assert dispatcher.totals.setbacks == 1 and not rows_of(store, message_readings)


def test_the_gate_drops_a_quote_that_is_not_in_the_message(store, tmp_path):
    import_mail(store, [promise()])
    inventing = (
        "report['commitments'] += [c | {'quote': 'I will pay.'} for c in report['commitments']]"
    )
    FindingsDispatcher(store, program=reader(tmp_path, inventing)).run_until_idle()
    assert [each["quote"] for each in exported(store, "commitments")] == [PROMISE]


def test_a_model_adds_findings_from_messages_that_it_was_shown(store):
    said, price = "The churn report is on my plate.", "Call it 9,000 euros all in."
    made = mail(ANN, ME, f"{said} {price} Bo is your man.", days_ago=20, Cc=BO)
    read(store, mail(ME, ANN, days_ago=21), made)
    ann = contact_at(store, "ann@acme.example")
    (cited,) = (row.id for row in rows_of(store, messages) if row.sender != ME)
    run = Run(store, access=Access.READ | Access.RESEARCH)

    def hand_in(kind, quote, **more):
        call_tool(run, f"record_{kind}", {"observation": cited, "quote": quote, **more})

    with pytest.raises(RpcError, match="not given"):
        hand_in("commitment", said)
    call_tool(run, "read_crm_history", {"record": ann.id})
    with pytest.raises(RpcError, match="not in its quote"):
        hand_in("deal_signal", price, topic="price", amount="90000", currency="EUR")
    hand_in("deal_signal", price, topic="price", amount="9000", currency="EUR")
    hand_in("commitment", said)
    hand_in(
        "introduction", "Bo is your man.", introducer="ann@acme.example", person="bo@bolt.example"
    )
    run.commit()
    read(
        store,
        mail(ANN, ME, "Here is the churn report.", days_ago=18, References=made["Message-ID"]),
    )
    assert [(c["quote"], c["status"]) for c in exported(store, "commitments")] == [(said, "done")]
    assert len(exported(store, "introductions")) == 1


def test_team_agents_hear_of_live_mail_and_its_findings_but_not_of_history(store):
    for event in "mail.received", "commitment.found", "introduction.found", "lead.found":
        note = {"type": "note", "text": f"{event} {{email}}"}
        deploy(store, name=event, triggers=[{"type": "EVENT", "event": event}], actions=[note])
    soon = -3 / 86400
    read(store, *exchange(), *received(promise("I'll send the old deck tomorrow.", soon)))
    work(store)
    assert written(store) == []

    add_rules(store, AddressRuleKind.PRIVATE, ["clinic.example"])
    made, _ = introduction(soon)
    reply = mail(ME, BO, days_ago=2 * soon)
    asked, priced = sale(soon)
    priced.replace_header("Date", reply["Date"])
    secret = mail(ANN, ME, days_ago=soon, Cc="doc@clinic.example")
    old = mail(ANN, ME, "I'll send the invoice tomorrow.", days_ago=3)
    bring_live(store, received(made, reply, asked, priced, secret, old, promise(days_ago=soon)))
    read(store)
    for _ in range(3):
        work(store)
    assert written(store) == [
        "commitment.found ann@acme.example",
        "introduction.found bo@bolt.example",
        "lead.found ida@quarry.example",
        "mail.received ann@acme.example",
        "mail.received ida@quarry.example",
    ]


def test_findings_and_verdicts_come_through_an_exact_copy(store, new_database, tmp_path):
    read(store, *mailbox())
    dismiss_promise(store, rows_of(store, commitments)[0].id)
    export_everything(store, path=(path := tmp_path / "all.zip"))
    with open_store(Location(tmp_path / "other", new_database())) as other:
        run_import(other, ImportRequest((path,)))
        read(other)
        assert found(other) == found(store) and introducer_of_bo(other) == ANN
