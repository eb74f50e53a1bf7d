"""An undone import comes back whole, and undo picks the step that the founder means."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select, text

from crm_desktop import CrmError
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.behaviour import is_shared
from crm_desktop.db.tables.journal import undone_rows
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.writing import with_outcome, writing
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.purge.address_rules import add_rules
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at, create_record, set_archived
from crm_desktop.services.features.housekeeping import drop_undone_imports
from crm_desktop.services.features.undo import redo, undo, undo_state
from tests.importers.files import bring, write
from tests.services.core.test_undo import BOBS, DEALS, LIST, assert_nothing_is_stale
from tests.support.mail import (
    ME,
    contact,
    edit,
    exchange,
    exported,
    import_csv,
    import_mail,
    research,
    snapshot,
    write_mbox,
)
from tests.support.records import mentions

CONTACT = RecordKind.CONTACT
TWINS = "Name,Email,Company,Shoe size\nAnn Lee,,Acme,38\nCy Orr,cy@orr.example,Orr & Co,44\n"
CALENDAR = (
    "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\nUID:kick-off\nDTSTART:20240304T100000Z\n"
    f"DTEND:20240304T110000Z\nSUMMARY:Kick-off\nORGANIZER:mailto:{ME}\n"
    "ATTENDEE;CN=Dee Fox;PARTSTAT=ACCEPTED:mailto:dee@fox.example\nEND:VEVENT\nEND:VCALENDAR\n"
)


def every_row(store):
    tables = [name for name, table in metadata.tables.items() if is_shared(table)]
    query = "SELECT CAST(to_jsonb(t.*) - 'stamps' AS text) FROM {} AS t ORDER BY 1"
    with store.transaction() as connection:
        return {
            name: connection.scalars(text(query.format(name))).all()
            for name in (*tables, "message_parties", "correspondents", "search_entries")
        }


def rows_kept(store):
    with store.transaction() as connection:
        return connection.scalar(select(func.count()).select_from(undone_rows))


def add(store, name, address=""):
    return create_record(store, CONTACT, name, {built_in(CONTACT, "email"): address})


def test_mail_tables_and_a_calendar_come_back_row_for_row_without_their_files(store, tmp_path):
    files = [
        write_mbox(tmp_path, exchange() + BOBS),
        write(tmp_path, "people.csv", TWINS),
        write(tmp_path, "deals.csv", DEALS),
        write(tmp_path, "work.ics", CALENDAR),
    ]
    empty = snapshot(store)
    bring(store, *files, own_addresses=(ME,))
    research(store)
    before = every_row(store)
    assert all(before[name] for name in ("messages", "deals", "activity_guests", "facts"))
    for file in files:
        file.unlink()
    for _ in range(2):
        label, outcome = with_outcome(undo, store)
        assert "4 messages taken out" in outcome.describe_reversal("Undone", label)
        assert snapshot(store) == empty
        assert redo(store) == "Import 4 files"
        assert every_row(store) == before
        assert not rows_kept(store)


def test_an_undone_import_outlasts_edits_and_is_then_the_last_step(store):
    import_mail(store, exchange())
    label = undo(store)
    add(store, "Cy Orr")
    assert redo(store) == label == undo_state(store).undo
    assert [undo(store), undo(store)] == [label, "Add Cy Orr"]


def test_someone_added_meanwhile_is_not_doubled(store):
    import_csv(store, LIST)
    undo(store)
    add(store, "Annie Lee", "ann@acme.example")
    without = snapshot(store)
    redo(store)
    assert [(c["emails"], c["title"]) for c in exported(store, "contacts")] == [
        (["ann@acme.example"], "Chair")
    ]
    assert_nothing_is_stale(store)
    undo(store)
    assert snapshot(store) == without


def test_another_person_who_took_the_address_meanwhile_stays_apart(store):
    import_csv(store, LIST)
    undo(store)
    add(store, "Walter Benn", "ann@acme.example")
    without = snapshot(store)
    redo(store)
    assert {c["name"]: c["emails"] for c in exported(store, "contacts")} == {
        "Annie Lee": ["ann@acme.example"],
        "Walter Benn": ["ann@acme.example"],
    }
    undo(store)
    assert snapshot(store) == without


def test_a_purge_erases_what_was_kept(store):
    bob = add(store, "Bob Ray", "bob@globex.example")
    import_mail(store, BOBS)
    undo(store)
    assert rows_kept(store)
    purge(store, CONTACT, [bob.id])
    assert not rows_kept(store) and not mentions(store, "bob@globex.example", "Bob Ray")
    with pytest.raises(CrmError, match="nothing to redo"):
        redo(store)


def test_a_redo_brings_back_no_one_who_was_kept_out_meanwhile(store):
    import_mail(store, BOBS)
    undo(store)
    add_rules(store, rule=AddressRuleKind.KEEP_OUT, typed=["globex.example"])
    with pytest.raises(CrmError, match="nothing to redo"):
        redo(store)


@pytest.mark.parametrize("is_old", [True, False])
def test_what_was_kept_goes_when_old_or_after_another_import(store, is_old):
    import_mail(store, exchange())
    undo(store)
    add(store, "Cy Orr")
    assert sum(drop_undone_imports(store, datetime.now(UTC) - timedelta(days=1))) == 0
    if not is_old:
        import_csv(store, LIST)
    assert sum(drop_undone_imports(store, datetime.now(UTC) if is_old else None))
    assert not rows_kept(store) and undo_state(store).redo is None


def test_an_edit_during_an_import_is_undone_first_and_can_be_redone(store):
    import_mail(store, exchange())
    group_id = new_id()

    def batch(name):
        with writing(store, "Import big.csv", Actor.IMPORT, group_id=group_id) as change:
            change.create(contacts, [{"id": new_id(), "name": name}])

    batch("One")
    label = edit(store, "title", "Chair")
    batch("Two")
    assert undo(store) == label
    batch("Three")
    assert redo(store) == label
    assert [undo(store), undo(store)] == [label, "Import big.csv"]
    assert len(exported(store, "contacts")) == 1


def test_an_earlier_step_is_undone_alone_or_refused_with_the_reason(store):
    import_mail(store, exchange())
    ann = contact_at(store, "ann@acme.example")
    _, archived = with_outcome(lambda: set_archived(store, CONTACT, [ann.id], archived=True))
    _, first = with_outcome(edit, store, "title", "Chair")
    edit(store, "title", "Founder")
    undo(store, archived.step_id)
    assert contact(store)["title"] == "Founder"  # Archived contacts are not exported.
    with pytest.raises(CrmError, match="undone already"):
        undo(store, archived.step_id)
    with pytest.raises(CrmError, match="a later change has replaced it"):
        undo(store, first.step_id)


def test_undoing_an_import_that_added_nothing_says_so(store):
    import_mail(store, BOBS)
    import_mail(store, BOBS)
    label, outcome = with_outcome(undo, store)
    assert "nothing changed" in outcome.describe_reversal("Undone", label)
    assert contact(store, "bob@globex.example")
