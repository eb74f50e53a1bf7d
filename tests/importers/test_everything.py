"""An export of everything gives an equal CRM, and takes nothing from one that is in use."""

import json
import shutil
import zlib
from decimal import Decimal
from zipfile import ZipFile

import pytest

from crm_desktop import CrmError
from crm_desktop.db.tables.accounts import accounts
from crm_desktop.db.tables.deals import pipelines
from crm_desktop.db.tables.facts import facts
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.records import contacts, custom_fields
from crm_desktop.db.tables.settings import preferences
from crm_desktop.db.tables.team_agents import team_agents, team_runs
from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.records import RecordKind
from crm_desktop.exporters.everything import export_everything
from crm_desktop.exporters.formats import ExportRequest, export_to_file
from crm_desktop.importers.run import run_import
from crm_desktop.importers.tables import opening
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import set_preference
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind, private_records
from crm_desktop.services.crm.purge.address_rules import add_rules
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.custom_fields import add_field
from crm_desktop.services.crm.records.edits import contact_at, create_record, set_field
from crm_desktop.services.features.exact_copy.package import MANIFEST, table_file
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.sources.settings import SWITCHES
from crm_desktop.services.features.team_agents.triggers import run_now
from crm_desktop.services.features.undo import redo, undo
from crm_desktop.services.opening import open_store
from tests.importers.files import TABLES, bring, named
from tests.importers.whole_crm import BOB, CONTACT, THEN, dump, fill
from tests.support.mail import (
    ANN,
    ME,
    contact,
    edit,
    exchange,
    exported,
    import_csv,
    import_mail,
    mail,
    research,
)
from tests.support.records import add_deal, add_note, mentions, rows_of
from tests.support.team_agents import deploy
from tests.sync.devices import assert_alike, join, settle_down


@pytest.fixture
def other(new_database, tmp_path):
    with open_store(Location(tmp_path / "other", new_database())) as other:
        yield other


def export(store):
    export_everything(store, path=(path := store.location.data_dir.parent / "all.zip"))
    return path


def unpacked(store):
    shutil.unpack_archive(path := export(store), folder := path.with_suffix(""))
    return folder


def assert_equal(one, other):
    for name in one:
        assert [row for row in one[name] if row not in other[name]] == [], name
        assert len(one[name]) == len(other[name]), name


def assert_adds_nothing(store, path):
    before = dump(store)
    report = bring(store, path)
    assert (report.rows_added, report.rows_updated, report.added) == (0, 0, 0)
    assert_equal(dump(store), before)


def private_names(store, kind):
    ids = {each["id"]: each["name"] for each in exported(store, kind)}
    with store.transaction() as connection:
        return {ids[str(each)] for each in private_records(connection, kind, ids)}


def test_every_table_comes_back_equal(store, other):
    fill(store)
    whole, empty = dump(store), dump(other)
    assert [name for name, rows in whole.items() if not rows] == [], (
        "Fill it, or add it to LEFT_OUT."
    )
    report = bring(other, path := export(store))
    assert_equal(dump(other), whole)
    assert (report.added, report.contacts) == (len(whole["messages"]), len(whole["contacts"]))
    assert report.is_complete
    assert report.details() == []
    assert len({row.group_id for row in rows_of(other, change_sets) if row.step}) == 1
    undo(other)
    for name, rows in dump(other).items():
        assert len(rows) == len(empty[name]), name
    redo(other)
    assert_equal(dump(other), whole)
    for each in (store, other):
        assert_adds_nothing(each, path)
    research(other)
    assert exported(other, "facts") == exported(store, "facts")
    assert exported(other, "activities") == exported(store, "activities")


def test_nothing_that_lets_data_out_travels(store, other):
    agent = deploy(store, triggers=[{"type": "MANUAL"}])
    run_now(store, agent)
    account = {"provider": "imap", "key": "k", "name": "n", "settings": {"host": "imap.example"}}
    with writing(store, "Connect") as change:
        set_preference(change, SWITCHES, {"brave": True})
        change.create(accounts, [{"id": new_id(), "choices": {}, "signed_in_at": THEN, **account}])
    folder = unpacked(store)
    written = "".join(each.read_text("utf-8") for each in folder.rglob("*.*"))
    assert "imap.example" not in written
    assert "brave" not in written
    assert "came in paused" in bring(other, folder).summary()[-1]
    assert [row.paused for row in rows_of(other, team_agents)] == [True]
    assert [row.state for row in rows_of(other, team_runs)] == ["cancelled"]
    assert rows_of(other, preferences) == []
    bring(store, folder)
    assert [row.paused for row in rows_of(store, team_agents)] == [False]


def test_two_crms_with_the_same_sources_do_not_double(store, other):
    names = "Account", "Contact", "Opportunity", "OpportunityContactRole", "Task", "pipedrive-deals"
    letters = [*exchange(), *exchange(BOB, "Hi")]
    for each in (store, other):
        import_mail(each, letters)
        research(each)
        bring(each, *(TABLES / f"{name}.csv" for name in names))
        ann = contact_at(each, "ann@acme.example")
        score = add_field(each, CONTACT, "Score", FieldType.NUMBER)
        set_field(each, CONTACT, [ann.id], score, Decimal(1 if each is store else 2))
        edit(each, "tags", "vip; there" if each is store else "vip; here")
        edit(each, "name", "Ann Lee" if each is store else "Ann B. Lee")
    edit(store, "private", True, "bob@clinic.example")
    edit(store, "keep_in_touch_days", 30)
    add_note(store, "Only there", contact_at(store, "ann@acme.example"))
    with writing(store, "Dismiss") as change:
        title = next(row for row in rows_of(store, facts) if row.field == "title")
        change.update(facts, {title.id: {"dismissed": True}})
    before = dump(other)
    report = bring(other, path := export(store))
    grown = {name for name, rows in dump(other).items() if len(rows) != len(before[name])}
    assert grown == {"activities", "activity_links", "contact_tags", "redirects"}
    ann = contact(other)
    assert (ann["name"], ann["custom"]["Score"], ann["title"]) == ("Ann B. Lee", "2", None)
    assert (ann["tags"], ann["keep_in_touch_days"]) == (["vip", "here", "there"], 30)
    assert contact(other, "bob@clinic.example")["private"]
    assert (report.rows_added, report.kept_count) == (1, 2)
    (step,) = {row.group_id for row in rows_of(other, change_sets) if row.label == "Import all.zip"}
    assert_adds_nothing(other, path)
    undo(other, step)
    assert {n: len(rows) for n, rows in dump(other).items()} == {
        n: len(rows) for n, rows in before.items()
    }


def test_two_people_with_one_address_stay_two(store, other):
    import_csv(store, "Name,Email,Job title\nAnn Lee,office@acme.example,CEO\n")
    import_csv(other, "Name,Email,Job title\nBob Ray,office@acme.example,CFO\n")
    bring(other, path := export(store))
    found = {name: (each["emails"], each["title"]) for name, each in named(other).items()}
    assert found == {
        "Ann Lee": (["office@acme.example"], "CEO"),
        "Bob Ray": (["office@acme.example"], "CFO"),
    }
    assert_adds_nothing(other, path)


def test_two_messages_with_one_message_id_stay_two(store, other):
    for each, body in ((store, "We sign on Monday."), (other, "Lunch is cancelled, sorry.")):
        import_mail(each, [mail(ANN, ME, body, subject=body, Message_ID="<1@acme.example>")])
    path = export(store)
    assert bring(other, path).added == 1
    assert len({row.body for row in rows_of(other, messages)}) == 2
    assert_adds_nothing(other, path)


def test_an_older_export_takes_back_nothing_done_since(store):
    import_mail(store, [*exchange(), *exchange(BOB, "Hi")])
    research(store)
    edit(store, "title", "Typed then")
    edit(store, "tags", "old")
    ann, twin = contact_at(store, "ann@acme.example"), create_record(store, CONTACT, "A. Lee", {})
    add_note(store, "About the twin", twin)
    path = export(store)
    edit(store, "title", "")
    edit(store, "tags", "new")
    edit(store, "private", True)
    edit(store, "email", "ann@new.example")
    merge(store, CONTACT, ann.id, twin.id)
    purge(store, CONTACT, [contact_at(store, "bob@clinic.example").id])
    assert_adds_nothing(store, path)
    assert mentions(store, "bob@clinic", "bob ray") == []


@pytest.mark.parametrize("how", ["purged", "kept out"])
def test_whoever_is_barred_here_stays_out(store, other, how):
    import_mail(store, [*exchange(), *exchange(BOB, "A diagnosis")])
    add_note(store, "His diagnosis", contact_at(store, "bob@clinic.example"))
    if how == "purged":
        import_csv(other, "Name,Email\nRobert,bob@clinic.example\n")
        purge(other, CONTACT, [contact_at(other, "bob@clinic.example").id])
    else:
        add_rules(other, AddressRuleKind.KEEP_OUT, ["clinic.example"])
    report = bring(other, path := export(store))
    assert list(named(other)) == ["Ann Lee"]
    assert (report.added, sum(report.skipped.values())) == (2, 2)
    assert mentions(other, "bob@clinic", "diagnosis") == []
    assert_adds_nothing(other, path)


def test_a_purge_in_the_export_erases_no_one_here_and_privacy_only_grows(store, other):
    for each in (store, other):
        import_mail(each, exchange())
    purge(store, CONTACT, [contact_at(store, "ann@acme.example").id])
    with writing(store, "Make public") as change:
        change.update(pipelines, {row.id: {"private": False} for row in rows_of(store, pipelines)})
    assert "Kept 1 record that the exported CRM had purged." in bring(other, export(store)).notes
    assert import_mail(other, exchange()).added == 2
    assert [row.name for row in rows_of(other, pipelines) if row.private] == ["Fundraising"]


def test_a_stopped_import_stores_nothing_and_can_be_run_again(store, other):
    import_mail(store, exchange())
    request, empty, seen = ImportRequest((export(store),)), dump(other), [0]
    stopped = run_import(other, request, lambda r: seen.append(r.fraction), lambda: seen[-1] > 0.6)
    assert stopped.cancelled
    assert_equal(dump(other), empty)
    assert not run_import(other, request).cancelled
    assert_equal(dump(other), dump(store))


def test_an_edited_table_is_read_after_the_exact_copy(store, other):
    import_mail(store, exchange())
    research(store)
    add_rules(store, AddressRuleKind.PRIVATE, ["acme.example"])
    table = (folder := unpacked(store)) / "contacts.csv"
    table.write_bytes(table.read_bytes().replace(b"VP of Sales", b"VP of Sails"))
    shutil.make_archive(folder.with_name("again"), "zip", folder.parent, folder.name)
    report = bring(other, folder.with_name("again.zip"))
    assert any("since the export: again.zip/all/contacts.csv" in n for n in report.notes)
    assert (contact(other)["title"], len(rows_of(other, messages))) == ("VP of Sails", 2)
    with pytest.raises(CrmError, match="one part of an export"):
        bring(other, folder / table_file("contacts"))


def rewrite(folder, table, alter):
    """As a program would that also mends the manifest."""
    file, manifest = folder / table_file(table), json.loads((folder / MANIFEST).read_text())
    file.write_bytes(content := alter(file.read_bytes() if file.exists() else b""))
    manifest["tables"][table] = content.count(b"\n")
    manifest["files"][table_file(table)] = len(content), zlib.crc32(content)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def swap(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda f: (f / table_file("messages")).unlink(), "it has no crm-desktop/messages"),
        (lambda f: swap(f / table_file("contacts"), b"Ann", b"Jan"), "not as it was exported"),
        (lambda f: (f / MANIFEST).write_text("[1"), "manifest cannot be read"),
        (lambda f: swap(f / MANIFEST, b'"revision": "0', b'"revision": "9'), "newer version"),
        (lambda f: rewrite(f, "contacts", lambda _: b"{oops\n"), "do not fit"),
        (lambda f: rewrite(f, "contacts", lambda _: b""), "do not fit"),
        (lambda f: rewrite(f, "contacts", lambda b: b.replace(b'"mail"', b'"x"')), "do not fit"),
        (lambda f: rewrite(f, "recipes", lambda _: b"{}\n"), "does not hold the tables"),
    ],
)
def test_a_damaged_export_is_refused_whole(store, other, damage, said):
    import_mail(store, exchange())
    damage(folder := unpacked(store))
    with pytest.raises(CrmError, match=said):
        bring(other, folder)
    assert rows_of(other, change_sets) == []


def test_an_export_of_an_older_schema_is_migrated(store, tmp_path):
    (tmp_path / "old" / MANIFEST).parent.mkdir(parents=True)
    manifest = {"format": 1, "revision": "0002", "tables": {}, "files": {}}
    (tmp_path / "old" / MANIFEST).write_text(json.dumps(manifest))
    made = {"origin": "human", "created_in": str(new_id()), "created_at": str(THEN), "stamps": {}}
    ann = {"id": str(new_id()), "name": "Ann Lee", "private": True}
    address = {
        "id": str(new_id()),
        "contact_id": ann["id"],
        "value": "ann@a.example",
        "position": 0,
    }
    for table, row in {"contacts": ann, "contact_emails": address}.items():
        rewrite(tmp_path / "old", table, lambda _, row=row: f"{json.dumps(row | made)}\n".encode())
    bring(store, tmp_path / "old")
    assert contact(store, "ann@a.example")["private"]


@pytest.mark.parametrize("form", ["csv", "json"])
def test_one_file_keeps_private_what_a_rule_or_pipeline_made_so(store, other, tmp_path, form):
    import_mail(store, [*exchange(), *exchange(BOB, "Hi")])
    add_rules(store, AddressRuleKind.PRIVATE, ["clinic.example"])
    add_deal(store, "Seed", {}, private_pipeline=True)
    for kind in RecordKind:
        export_to_file(
            store, request=ExportRequest(kind, form), path=(path := tmp_path / f"one.{form}")
        )
        bring(other, path)
        assert private_names(other, kind) == private_names(store, kind) != set()


@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize(
    ("what", "private"),
    [("contacts", {"Bob Ray", "Clinic"}), ("deals", {"Bob"}), ("activities", {"Bob", "Seed"})],
)
def test_one_file_keeps_private_those_that_it_only_names(
    store, other, tmp_path, what, private, form
):
    import_mail(store, [*exchange(), *exchange(BOB, "Hi")])
    add_rules(store, AddressRuleKind.PRIVATE, ["clinic.example"])
    ann, bob = (contact_at(store, each) for each in ("ann@acme.example", "bob@clinic.example"))
    add_deal(store, "Pilot", {ann.id: None, bob.id: None})
    add_note(store, "In confidence", bob, add_deal(store, "Seed", {}, private_pipeline=True))
    export_to_file(
        store, request=ExportRequest(what, form), path=(path := tmp_path / f"one.{form}")
    )
    bring(other, path)
    marked = {name for kind in RecordKind for name in private_names(other, kind)}
    assert private <= marked
    assert rows_of(other, custom_fields) == []
    assert all("rivate links" not in each["body"] for each in exported(other, "activities"))
    assert marked.isdisjoint({"Ann", "Ann Lee", "Acme", "Pilot"})


def test_an_import_reaches_the_hub_and_its_other_laptops(store, other, new_database, tmp_path):
    fill(store)
    hub = new_database("template0")
    with open_store(Location(tmp_path / "third", new_database())) as third:
        join(other, hub)
        join(third, hub)
        bring(other, export(store))
        settle_down(other, third)
        assert_alike(other, third)
        assert named(third) == named(store)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_former_addresses_are_a_field_of_their_own(store, other, tmp_path, form):
    import_mail(store, exchange())
    edit(store, "email", "ann@new.example")
    ann = contact(store, "ann@new.example")
    assert (ann["emails"], ann["former_emails"]) == (["ann@new.example"], ["ann@acme.example"])
    export_to_file(store, request=ExportRequest("contacts", form), path=(path := tmp_path / "one"))
    bring(other, path)
    assert contact(other, "ann@new.example")["former_emails"] == ["ann@acme.example"]


def as_released(store, path):
    """The first release wrote the ordinary files alone."""
    with ZipFile(export(store)) as new, ZipFile(path, "w") as old:
        for name in (name for name in new.namelist() if "/" not in name):
            old.writestr(name, new.read(name))
    return path


def test_ordinary_files_alone_keep_one_person_with_two_addresses_one(store, other, tmp_path):
    import_mail(store, [*exchange(), *exchange("Annie <annie@home.example>", "Hi")])
    merge(
        store,
        CONTACT,
        *(contact_at(store, a).id for a in ("ann@acme.example", "annie@home.example")),
    )
    bring(other, as_released(store, tmp_path / "old.zip"), own_addresses=(ME,))
    assert contact(other) == contact(store)
    assert len(rows_of(other, contacts)) == 1


def test_a_table_past_the_size_limit_is_streamed(store, other, tmp_path, monkeypatch):
    ann = create_record(store, CONTACT, "Ann Lee", {})
    for number in range(5):
        add_note(store, f"{number}\n" + 'Long, "quoted" words. ' * 4000 + "End", ann)
    path = as_released(store, tmp_path / "old.zip")
    monkeypatch.setattr(opening, "MAX_FILE_BYTES", 100_000)
    assert bring(other, path).is_complete
    assert exported(other, "activities") == exported(store, "activities")
