"""Connection strength, losing touch, and who could introduce the founder."""

import random
from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from crm_desktop.db.tables.behaviour import with_id
from crm_desktop.db.tables.findings import approaches
from crm_desktop.db.tables.mail import messages as stored_mail
from crm_desktop.domain.activities import Activity, ActivityKind, Guest
from crm_desktop.domain.dates import today
from crm_desktop.domain.filters import FilterCondition, Operator
from crm_desktop.domain.findings.approaches import ApproachKind
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.strength import Strength, strength_of
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.activities.edits import add_activity, delete_activity
from crm_desktop.services.crm.connections.losing_touch import (
    list_losing_touch,
    newly_quiet,
    put_off,
)
from crm_desktop.services.crm.connections.reading import possible_introducers, read_connection
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.mail.strangers import list_strangers, new_inquiries
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.crm.records.employment import add_past_company
from crm_desktop.services.crm.records.listing import ListQuery, all_ids
from crm_desktop.services.features.undo import undo
from crm_desktop.services.features.upgrades import finish_upgrade
from crm_desktop.services.opening import open_store
from tests.support.mail import ANN, ME, contact, edit, exchange, exported, import_mail, mail
from tests.support.records import company_of, mentions, rows_of

BOB, CY, DEE = "Bob Ray <bob@bolt.example>", "Cy Oh <cy@core.example>", "Dee Fox <dee@dune.example>"


def regular(person, every, times, last):
    return [m for n in range(times) for m in exchange(person, days_ago=last + n * every)]


def scores(store):
    with store.transaction() as connection:
        columns = "email, strength, usual_gap, last_exchange_on, first_contact_at"
        return connection.execute(text(f"SELECT {columns} FROM contacts ORDER BY email")).all()


def test_exchange_counts_and_copies_bulk_and_one_way_mail_do_not(store):
    crowd = ", ".join([ME, *(f"reader{n}@crowd.example" for n in range(20))])
    days = range(2, 80, 7)
    import_mail(
        store,
        [
            *regular(ANN, 7, 20, 3),
            *(mail(ME, BOB, days_ago=n) for n in days),
            *(mail(BOB, crowd, days_ago=n) for n in days),
            *(mail(ME, BOB, days_ago=n, Cc=CY) for n in days),
            *(mail(CY, BOB, days_ago=n, Cc=ME) for n in days),
            *exchange(DEE, days_ago=5),
            *(mail(DEE, ME, days_ago=n) for n in days),
        ],
    )
    words = {each["name"]: each["strength"] for each in exported(store, "contacts")}
    assert words == {
        "Ann Lee": "Very strong",
        "Bob Ray": "Very weak",
        "Cy Oh": None,
        "Dee Fox": "Weak",
    }
    summary = read_connection(store, company_of(store, "ann@acme.example"))
    assert summary.reason.startswith("Through Ann Lee: 40 messages both ways, most recently ")
    assert (datetime.now(UTC) - summary.first_at).days == 136

    ann, bob, cy, dee = (contact_at(store, p.split("<")[1][:-1]).id for p in (ANN, BOB, CY, DEE))
    strongest = ListQuery(RecordKind.CONTACT, sort="strength", descending=True)
    assert list(all_ids(store, strongest)) == [ann, dee, bob, cy]
    others = FilterCondition("strength", Operator.NONE_OF, ("Very strong", "Very weak"))
    assert list(all_ids(store, ListQuery(RecordKind.CONTACT, filters=(others,)))) == [cy, dee]


def test_the_word_fades_while_the_score_stays(store):
    import_mail(store, regular(ANN, 7, 20, 1))
    (row,) = scores(store)
    later = (today() + timedelta(days) for days in (0, 120, 300, 500, 900))
    assert [strength_of(row.strength, day) for day in later] == list(Strength)


def test_any_order_of_import_and_an_upgrade_give_the_same_scores(store, new_database, tmp_path):
    messages = regular(ANN, 2, 70, 40) + regular(BOB, 30, 8, 200)
    import_mail(store, messages)
    expected = scores(store)
    random.Random(1).shuffle(messages)
    with open_store(Location(tmp_path / "other", new_database())) as other:
        for start in range(3):
            import_mail(other, messages[start::3])
        assert scores(other) == expected
    with store.transaction() as connection:
        connection.exec_driver_sql("""
            DELETE FROM direct_mail;
            UPDATE contacts SET strength = NULL, usual_gap = NULL, first_contact_at = NULL;
            INSERT INTO pending_upgrades (name) VALUES ('direct mail'), ('connection strength')
        """)
    finish_upgrade(store)
    assert scores(store) == expected


def test_a_former_address_still_counts(store):
    import_mail(store, regular(ANN, 7, 20, 3))
    edit(store, "email", "ann@new.example")
    assert contact(store, "ann@new.example")["strength"] == "Very strong"


def test_silence_is_measured_against_each_persons_rhythm(store):
    weekly, monthly = regular(ANN, 7, 12, 36), regular(BOB, 30, 10, 60)
    import_mail(store, [*weekly, *monthly, *regular(CY, 7, 12, 400), *regular(DEE, 7, 2, 90)])
    ann, cy = list_losing_touch(store)
    assert (ann.name, cy.name) == ("Ann Lee", "Cy Oh")
    assert ann.reason.startswith("Usually every week · 24 messages both ways, last in ")
    with store.transaction() as connection:
        assert newly_quiet(connection, today()) == [ann]

    put_off(store, ann, today() + timedelta(2))
    put_off(store, cy, None)
    assert list_losing_touch(store) == []
    with store.transaction() as connection:
        assert newly_quiet(connection, today() + timedelta(2)) == [ann]


def test_introducers_come_from_shared_threads_and_past_employers(store):
    colleague = "Kim Wu <kim@founder.example>"
    import_mail(
        store,
        [
            *exchange(ANN),
            *regular(BOB, 7, 2, 3),
            *regular(CY, 7, 12, 3),
            *exchange(DEE),
            *exchange(colleague),
            mail(BOB, ME, Cc=f"{ANN}, {colleague}"),
        ],
    )
    acme = company_of(store, "ann@acme.example").id
    add_past_company(store, contact_at(store, "cy@core.example").id, acme)
    assert [(each.name, each.reason) for each in possible_introducers(store, acme)] == [
        ("Cy Oh", "Used to work there"),
        ("Bob Ray", "On a thread with Ann Lee"),
    ]


def test_an_introducer_may_have_only_copied_someone_there(store):
    import_mail(
        store, [*exchange(ANN), *exchange(BOB), mail(BOB, ME, Cc="Eve Ng <eve@acme.example>")]
    )
    (found,) = possible_introducers(store, company_of(store, "ann@acme.example").id)
    assert (found.name, found.reason) == ("Bob Ray", "On a thread with Eve Ng")


def meet(store, days_ago, *addresses):
    at = datetime.now(UTC) - timedelta(days_ago)
    meeting = Activity(ActivityKind.MEETING, "Sync", at=at, guests=tuple(map(Guest, addresses)))
    add_activity(store, meeting)
    return meeting


def test_small_meetings_count_and_a_coming_one_is_the_next_contact(store):
    import_mail(store, exchange(ANN, days_ago=20))
    ann = contact_at(store, "ann@acme.example")
    meet(store, 3, "ann@acme.example", *(f"guest{n}@crowd.example" for n in range(20)))
    assert read_connection(store, ann).strength is Strength.WEAK
    held = [meet(store, days, "ann@acme.example") for days in (5, 12, 40)]
    coming = meet(store, -4, "ann@acme.example")
    summary = read_connection(store, company_of(store, "ann@acme.example"))
    assert summary.strength is Strength.STRONG
    assert "2 messages both ways and 3 meetings" in summary.reason
    assert (summary.first_at, summary.next_at) == (held[-1].at, coming.at)
    for meeting in (*held, coming):
        delete_activity(store, meeting.id)
    summary = read_connection(store, ann)
    assert (summary.strength, summary.next_at) == (Strength.WEAK, None)


def test_strength_and_a_dismissal_follow_merge_undo_and_purge(store):
    import_mail(store, [*regular(ANN, 7, 12, 100), *exchange(BOB, days_ago=300)])
    before = scores(store)
    put_off(store, list_losing_touch(store)[0], None)
    ann, bob = (
        contact_at(store, address).id for address in ("ann@acme.example", "bob@bolt.example")
    )
    merge(store, RecordKind.CONTACT, bob, ann)
    (merged,) = scores(store)
    assert merged.strength > before[0].strength
    assert merged.usual_gap and list_losing_touch(store) == []
    undo(store)
    assert scores(store) == before
    purge(store, RecordKind.CONTACT, [ann])
    assert mentions(store, "ann@acme.example") == []


def test_inquiries_come_first_and_sequences_sink(store):
    asked = "Could we get a price for 80 seats?"
    import_mail(
        store,
        [
            mail(ANN, ME, asked, days_ago=20),
            mail(DEE, ME, asked, days_ago=200),
            mail("Eve Poe <evepoe@gmail.com>", ME, asked, days_ago=2),
            mail(BOB, ME, days_ago=10),
            *(mail(CY, ME, days_ago=days) for days in (1, 4, 8)),
        ],
    )
    with writing(store, "Judge") as change:
        found = (
            {"message_id": row.id, "address": row.sender, "kind": "inquiry", "quote": asked}
            for row in rows_of(store, stored_mail)
            if asked in row.body
        )
        change.create(approaches, [with_id(approaches, row) for row in found])
    assert [(each.name, each.approach, each.quote) for each in list_strangers(store, 10)] == [
        ("Ann Lee", ApproachKind.INQUIRY, asked),
        ("Eve Poe", ApproachKind.INQUIRY, asked),
        ("Dee Fox", ApproachKind.INQUIRY, asked),
        ("Bob Ray", None, ""),
        ("Cy Oh", ApproachKind.COLD, ""),
    ]

    def on_today():
        with store.transaction() as connection:
            return [each.name for each in new_inquiries(connection, datetime.now(UTC))]

    assert on_today() == ["Ann Lee", "Eve Poe"]
    import_mail(store, [mail(ME, ANN, days_ago=1)])
    assert on_today() == ["Eve Poe"]
