"""Undo and redo, by example and over random histories."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from sqlalchemy import select, text

from crm_desktop import CrmError
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.importers.run import run_import
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.facts import review
from crm_desktop.services.crm.facts.receipts import applied_facts, waiting_facts
from crm_desktop.services.crm.mail.contacts_from_mail import recount_correspondents
from crm_desktop.services.crm.mail.own_address_edits import my_addresses, set_my_addresses
from crm_desktop.services.crm.records.edits import contact_at, create_record, set_archived
from crm_desktop.services.features.chat import Turn, read_conversation, save_turn
from crm_desktop.services.features.housekeeping import drop_orphaned_turns
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.undo import redo, undo, undo_state
from crm_desktop.services.opening import open_store
from tests.support.mail import (
    ANN,
    ME,
    SIGNED,
    contact,
    edit,
    exchange,
    exported,
    import_csv,
    import_mail,
    mail,
    research,
    snapshot,
    write_mbox,
)

CONTACT = RecordKind.CONTACT
BOB = "Bob Ray <bob@globex.example>"
FIRST = exchange()
PROMOTION = [mail(ANN, ME, SIGNED.replace("VP of Sales", "President"), days_ago=5)]
BOBS = exchange(BOB, "Hi.\n\nBob Ray\nCTO\nGlobex Inc.\n")
LIST = (
    "Name,Email,Job Title,Phone,Company\nAnnie Lee,ann@acme.example,Chair,020 7946 0000,Acme Ltd\n"
)
DEALS = (
    "Deal Name,Stage,Amount,Company,Contact Email,Notes\n"
    "Pilot,Won,€1200.10,Acme Ltd,ann@acme.example,Signed in May\nRenewal,Haggling,900,Hooli,,\n"
)

ACTIONS = {
    "promotion": lambda store: import_mail(store, PROMOTION),
    "bob's mail": lambda store: import_mail(store, BOBS),
    "list": lambda store: import_csv(store, LIST),
    "same mail": lambda store: import_mail(store, FIRST),
    "deals": lambda store: import_csv(store, DEALS),
    "add bob": lambda store: create_record(
        store, CONTACT, "Bob", {built_in(CONTACT, "email"): "bob@globex.example"}
    ),
    "type": lambda store: edit(store, "title", "Founder"),
    "clear": lambda store: edit(store, "title", ""),
    "rename": lambda store: edit(store, "name", "Ann Park"),
    "move": lambda store: edit(store, "company_id", "Initech"),
    "phones": lambda store: edit(store, "phone", "030 901820, +1 415 555 0142"),
    "no phones": lambda store: edit(store, "phone", ""),
    "addresses": lambda store: edit(store, "email", "lee@gmail.com, ann@acme.example"),
    "accept": lambda store: review.accept(store, [f.id for f in waiting_facts(store, 9)]),
    "dismiss": lambda store: review.dismiss(store, [f.id for f in applied_facts(store, 2)]),
    "archive": lambda store: set_archived(
        store, CONTACT, [contact_at(store, "ann@acme.example").id], archived=True
    ),
    "alias": lambda store: set_my_addresses(store, [ME, "sam@globex.example"]),
}


def steps_done(store):
    done = select(change_sets.c.group_id).where(change_sets.c.step == "do", ~change_sets.c.reverted)
    with store.transaction() as connection:
        return list(dict.fromkeys(connection.scalars(done.order_by(change_sets.c.seq))))


def derived(store):
    queries = (
        "SELECT id, email, phone, last_contact_at, they_wrote_last FROM contacts",
        "SELECT id, name, name_key, domain, people, last_contact_at FROM companies",
        "SELECT id, status, seen_at FROM facts",
        "SELECT * FROM search_entries",
        "SELECT * FROM correspondents",
        "SELECT * FROM direct_mail",
        "SELECT id, strength, usual_gap, first_contact_at, next_contact_at FROM contacts",
        "SELECT id, strength, first_contact_at, next_contact_at FROM companies",
    )
    with store.transaction() as connection:
        return [connection.execute(text(f"{query} ORDER BY 1")).all() for query in queries]


def assert_nothing_is_stale(store):
    kept = derived(store)
    with writing(store, "Recompute", step=None) as change:
        connection = change.connection
        connection.execute(text("DELETE FROM search_entries; DELETE FROM correspondents"))
        recount_correspondents(
            connection, set(connection.scalars(text("SELECT address FROM message_parties")))
        )
        for table in (contacts, companies):
            change.touched[table].update(connection.scalars(select(table.c.id)))
    assert derived(store) == kept


@settings(max_examples=6, phases=[Phase.explicit, Phase.generate])
@given(st.lists(st.sampled_from(list(ACTIONS)), min_size=3, max_size=6))
@example(["add bob", "bob's mail", "alias"])
@example(["deals", "same mail", "rename", "bob's mail"])
@example(["list", "no phones", "clear", "promotion"])
@example(["list", "accept", "dismiss", "move", "archive"])
def test_any_history_is_undone_step_by_step(new_database, tmp_path, actions):
    with open_store(Location(tmp_path, new_database())) as store:
        history = [snapshot(store)]
        import_mail(store, FIRST)
        research(store)
        for action in actions:
            before, count = snapshot(store), len(steps_done(store))
            with suppress(CrmError):  # nothing to accept, or the address is taken
                ACTIONS[action](store)
            research(store)
            history += [before] * (len(steps_done(store)) - count)
        last = snapshot(store)
        for earlier in reversed(history):
            assert_nothing_is_stale(store)
            later = snapshot(store)
            undo(store)
            redo(store)
            research(store)
            assert snapshot(store) == later
            assert_nothing_is_stale(store)
            undo(store)
            research(store)
            assert snapshot(store) == earlier
        with pytest.raises(CrmError, match="nothing to undo"):
            undo(store)
        for later in [*history[1:], last]:
            redo(store)
            research(store)
            assert snapshot(store) == later
        with pytest.raises(CrmError, match="nothing to redo"):
            redo(store)


def test_undoing_an_import_keeps_what_was_edited_since(store):
    import_mail(store, FIRST + BOBS)
    edit(store, "title", "Chair")
    undo(store, steps_done(store)[0])
    assert [(c["emails"], c["title"]) for c in exported(store, "contacts")] == [
        (["ann@acme.example"], "Chair")
    ]
    assert [c["domains"] for c in exported(store, "companies")] == [["acme.example"]]
    assert exported(store, "activities") == []
    assert_nothing_is_stale(store)


def test_undoing_an_import_keeps_what_a_later_one_needs(store):
    import_mail(store, FIRST + BOBS)
    import_mail(store, exchange(days_ago=2))
    research(store)
    undo(store, steps_done(store)[0])
    assert my_addresses(store) == {ME}
    assert [(c["name"], c["title"]) for c in exported(store, "contacts")] == [
        ("Ann Lee", "VP of Sales")
    ]


def test_undoing_a_list_keeps_whom_you_have_since_written_to(store):
    import_csv(store, "Name,Email\nAnn Lee,ann@acme.example\nCy Orr,cy@orr.example\n")
    import_mail(store, exchange())
    undo(store, steps_done(store)[0])
    assert [each["name"] for each in exported(store, "contacts")] == ["Ann Lee"]


def test_a_conversation_outlasts_an_undo_until_it_is_old(store):
    ann, bo, cy = (create_record(store, RecordKind.CONTACT, n, {}) for n in ("Ann", "Bo", "Cy"))
    with store.transaction() as connection:
        for about in (bo, cy, None):
            save_turn(connection, about, Turn("Hello"))
    undo(store), redo(store)
    assert read_conversation(store, cy).turns
    undo(store)
    merge(store, ann.kind, ann.id, bo.id)
    assert list(drop_orphaned_turns(store, datetime.now(UTC) + timedelta(days=1))) == [1]
    assert read_conversation(store, ann).turns and read_conversation(store, None).turns


def test_mail_and_a_list_imported_together_are_one_step(store, tmp_path):
    import_mail(store, FIRST)
    before = snapshot(store)
    (tmp_path / "list.csv").write_text(LIST)
    run_import(store, ImportRequest((write_mbox(tmp_path, BOBS), tmp_path / "list.csv")))
    assert contact(store)["title"] == "Chair"
    undo(store)
    assert snapshot(store) == before


def test_a_new_edit_ends_what_can_be_redone(store):
    import_mail(store, FIRST)
    label = edit(store, "title", "Chair")
    assert undo(store) == undo_state(store).redo == label
    edit(store, "title", "Founder")
    with pytest.raises(CrmError, match="nothing to redo"):
        redo(store)
