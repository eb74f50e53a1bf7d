"""The same files imported on two laptops, and one laptop's undo of its import."""

from uuid import UUID

import pytest
from sqlalchemy import text

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.records import RecordKind
from crm_desktop.importers.run import run_import
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.records.custom_fields import add_field
from crm_desktop.services.crm.records.edits import contact_at, set_field
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.sync_conflicts import list_conflicts
from crm_desktop.services.features.undo import redo, undo, undo_state
from crm_desktop.sync.linking import sync_now
from tests.support.mail import ME, contact, exchange, exported, import_csv, write_mbox
from tests.sync.devices import CONTACT, add_contact, assert_alike, count, join, names, settle_down

DEALS = """Record ID,Deal Name,Deal Stage,Pipeline,Amount,Close Date,\
Associated Company,Region,Last Modified Date
9001,Pilot,{stage},Partners,{amount},2026-03-02,Tern Labs,North,{modified}
9002,Rollout,Scoping,Partners,9000,2027-06-01,Tern Labs,South,{modified}
"""
JULY = DEALS.format(stage="Closed Won", amount=5000, modified="2026-07-01 10:00")
FEBRUARY = DEALS.format(stage="Scoping", amount=4000, modified="2026-02-01 10:00")
LINKEDIN = """First Name,Last Name,URL,Email Address,Company,Position,Connected On
Dee,Okoro,https://www.linkedin.com/in/dee-okoro,,Tern Labs,CFO,04 Mar 2025
Eli,Stern,https://www.linkedin.com/in/eli-stern,eli@wren.example,Wren,CEO,05 Mar 2025
"""
CALENDAR = f"""BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:kickoff@founder.example
DTSTART:20260310T090000Z
DTEND:20260310T100000Z
SUMMARY:Kickoff
ORGANIZER:mailto:{ME}
ATTENDEE;CN=Fay Moss;PARTSTAT=ACCEPTED:mailto:fay@moss.example
END:VEVENT
END:VCALENDAR
"""
TABLES = (
    *("contacts", "contact_emails", "companies", "deals", "pipelines", "stages", "stage_moves"),
    *("custom_fields", "deal_values", "messages", "activities", "activity_guests"),
)


def counts(store):
    return {table: count(store, table) for table in TABLES}


def amounts(store):
    with store.transaction() as connection:
        return connection.scalars(text("SELECT amount FROM deals ORDER BY 1")).all()


@pytest.fixture(params=["mail", "deals", "people", "calendar"])
def importing(request, tmp_path):
    if request.param == "mail":
        path = write_mbox(tmp_path, exchange("Gus Hale <gus@hale.example>"))
    else:
        content = {"deals": JULY, "people": LINKEDIN, "calendar": CALENDAR}[request.param]
        path = tmp_path / ("work.ics" if content is CALENDAR else "export.csv")
        path.write_text(content)
    return lambda store: run_import(store, ImportRequest((path,), (ME,)))


@pytest.mark.parametrize("story", ["first undoes", "second undoes", "in turn", "undo meets import"])
def test_an_import_stands_when_another_laptop_undoes_its_own(pair, importing, story):
    one, two = pair
    before = counts(one)
    importing(one)
    once = counts(one)
    assert once != before
    if story in ("in turn", "undo meets import"):
        settle_down(one, two)
    importing(two)
    if story != "undo meets import":
        settle_down(one, two)
        assert counts(one) == once
    undo(two if story == "second undoes" else one)
    settle_down(one, two)
    assert counts(two) == once
    assert_alike(one, two)


@pytest.mark.parametrize(
    ("imports", "undoes"),
    [("at once", "at once"), ("at once", "second first"), ("in turn", "first first")],
)
def test_records_go_once_both_laptops_have_undone_their_import(pair, importing, imports, undoes):
    before = counts(pair[0])
    for laptop in pair:
        importing(laptop)
        if imports == "in turn":
            settle_down(*pair)
    settle_down(*pair)
    once = counts(pair[0])
    for laptop in pair[:: -1 if undoes == "second first" else 1]:
        undo(laptop)
        if undoes != "at once":
            settle_down(*pair)
    settle_down(*pair)
    may_stay = dict.fromkeys(("pipelines", "stages", "custom_fields"))  # with nothing in them
    assert counts(pair[0]) | may_stay == before | may_stay
    assert_alike(*pair)
    for laptop in pair:
        if undo_state(laptop).redo:
            redo(laptop)
            settle_down(*pair)
            assert counts(laptop) == once
    assert_alike(*pair)


def test_mail_goes_once_both_laptops_have_undone_its_import(pair, tmp_path):
    path = write_mbox(tmp_path, exchange("Gus Hale <gus@hale.example>"))
    for laptop in pair:
        run_import(laptop, ImportRequest((path,), (ME,)))
    for laptop in pair:
        settle_down(*pair)
        undo(laptop)
    settle_down(*pair)
    assert count(pair[0], "messages") == 0
    assert_alike(*pair)


@pytest.mark.parametrize(
    "files", [(JULY, JULY), (JULY, FEBRUARY), (FEBRUARY, JULY)], ids=["same", "older", "newer"]
)
def test_two_crms_with_the_same_exports_link_into_one_of_each(new_device, hub_url, files):
    one, two = laptops = new_device(), new_device()
    for laptop, deals in zip(laptops, files, strict=True):
        import_csv(laptop, deals), import_csv(laptop, LINKEDIN)
    of_history = {"stages": 0, "stage_moves": 0}  # Each export shows a part of it.
    once = counts(one) | of_history
    join(one, hub_url), join(two, hub_url)
    settle_down(one, two)
    assert counts(one) | of_history == once
    assert count(one, "stages") == count(
        one, "(SELECT DISTINCT pipeline_id, name FROM stages) AS s"
    )
    assert amounts(one) == [5000, 9000]
    assert count(one, "deals JOIN stages ON stages.id = stage_id WHERE outcome = 'won'") == 1
    assert list_conflicts(one) == []
    assert_alike(one, two)
    import_csv(two, JULY)
    assert amounts(two) == [5000, 9000]


def test_different_people_with_one_address_stay_two(pair):
    one, two = pair
    add_contact(one, "Hana Ito", "home@ito.example", title="Painter")
    add_contact(two, "Kenji Ito", "home@ito.example", title="Chef")
    add_contact(one, "Robert Vale", "rv@vale.example")
    add_contact(two, "Bob Vale", "rv@vale.example")
    settle_down(one, two)
    sharing = [c for c in exported(one, "contacts") if c["emails"] == ["home@ito.example"]]
    assert sorted(each["title"] for each in sharing) == ["Chef", "Painter"]
    assert contact(one, "rv@vale.example")["emails"] == ["rv@vale.example"]
    undo(two), undo(two)
    settle_down(one, two)
    assert contact(one, "home@ito.example")["name"] == "Hana Ito"
    assert contact(one, "rv@vale.example")["name"] == "Robert Vale"
    assert_alike(one, two)


def test_one_row_id_in_two_accounts_is_two_people(pair):
    header = "Person - ID,Person - Name,Person - Email - Work\n"
    import_csv(pair[0], f"{header}1,Ida Nord,ida@nord.example\n")
    import_csv(pair[1], f"{header}1,Jo Sud,jo@sud.example\n")
    settle_down(*pair)
    import_csv(pair[1], f"{header}1,Jo Sud,jo@sud.example\n")
    assert names(pair[1]) == ["Ann Lee", "Bob Ray", "Ida Nord", "Jo Sud"]


def test_a_field_added_on_both_laptops_is_one_and_drops_no_typed_value(pair):
    for laptop, mood in zip(pair, ("Keen", "Wary"), strict=True):
        field = add_field(laptop, CONTACT, "Mood", FieldType.TEXT)
        set_field(laptop, CONTACT, [contact_at(laptop, "ann@acme.example").id], field, mood)
        sync_now(laptop)
    settle_down(*pair)
    (conflict,) = list_conflicts(pair[0])
    assert (conflict.standing.values, conflict.other.values) == (("Keen",), ("Wary",))
    assert count(pair[0], "custom_fields") == 1
    assert_alike(*pair)


@pytest.mark.parametrize("first", ["full", "empty"])
def test_a_laptop_with_no_records_links_into_one_field_of_a_name(new_device, hub_url, first):
    full, empty = new_device(), new_device()
    add_field(empty, CONTACT, "mood", FieldType.TEXT)
    field = add_field(full, CONTACT, "Mood", FieldType.TEXT)
    set_field(full, CONTACT, [add_contact(full, "Ann Lee", "ann@acme.example").id], field, "Keen")
    for laptop in (full, empty) if first == "full" else (empty, full):
        join(laptop, hub_url)
    settle_down(full, empty)
    assert count(empty, "custom_fields") == 1
    assert list(contact(empty)["custom"].values()) == ["Keen"]
    assert_alike(full, empty)


@pytest.mark.parametrize("other", ["nothing", "the same merge", "the reverse merge", "an import"])
def test_merged_deals_count_once_whatever_the_other_laptop_did(pair, other):
    one, two = pair
    import_csv(one, won := JULY.replace("Scoping,Partners,9000", "Closed Won,Partners,5000"))
    settle_down(one, two)
    ids = [UUID(deal["id"]) for deal in exported(one, "deals")]
    merge(one, RecordKind.DEAL, *ids)
    if other == "an import":
        import_csv(two, won.replace("2026-07-01", "2026-08-01"))
    elif other != "nothing":
        merge(two, RecordKind.DEAL, *ids[:: -1 if other == "the reverse merge" else 1])
    settle_down(one, two)
    import_csv(two, won)
    settle_down(one, two)
    assert amounts(one) == [5000]
    assert_alike(one, two)
