import csv
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crm_desktop import CrmError
from crm_desktop.domain.activities import Guest, GuestAnswer
from crm_desktop.domain.fields import CUSTOM_TYPES, FieldType, built_in
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.spreadsheet import (
    guard,
    guest_text,
    read_guest,
    read_typed_header,
    typed_header,
    unguard,
)
from crm_desktop.domain.values import parse_line
from crm_desktop.exporters import everything
from crm_desktop.exporters.formats import ExportRequest, export_to_file, write_export
from crm_desktop.importers.run import run_import
from crm_desktop.importers.tables import open_tables, propose_plan, read_table
from crm_desktop.importers.vcard.reading import read_vcards
from crm_desktop.services.core.store import Location
from crm_desktop.services.crm.records.custom_fields import add_field
from crm_desktop.services.crm.records.edits import (
    contact_at,
    create_record,
    set_archived,
    set_field,
)
from crm_desktop.services.crm.records.listing import ListQuery
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.opening import open_store
from crm_desktop.system.progress import WorkCancelled
from tests.cli.test_commands import command, output, there  # noqa: F401
from tests.support.mail import ANN, ME, edit, exchange, exported, import_mail, mail, research
from tests.support.records import add_deal, add_note, company_of

CONTACT = RecordKind.CONTACT
CUSTOM = {
    ("Score", FieldType.NUMBER, ()): Decimal("-1.250"),
    ("Postcode", FieldType.TEXT, ()): "01234",
    ("Tier", FieldType.SELECT, ("Gold", "Silver; old")): "Gold",
    ("Met on", FieldType.DATE, ()): date(2026, 3, 1),
    ("Angel", FieldType.CHECKBOX, ()): False,
    ("Story", FieldType.LONG_TEXT, ()): 'She said "hi",\nthen left',
}


@pytest.fixture
def crm(store):
    import_mail(store, exchange())
    research(store)
    ann = contact_at(store, "ann@acme.example")
    edit(store, "tags", "=1+1; vip")
    edit(store, "phone", "+44 20 7946 0958")
    for (label, field_type, choices), value in CUSTOM.items():
        set_field(
            store, CONTACT, [ann.id], add_field(store, CONTACT, label, field_type, choices), value
        )
    zoe = create_record(store, CONTACT, "@Zoë", {built_in(CONTACT, "introduced_by_id"): ann.id})
    gone = create_record(store, CONTACT, "Gone", {})
    set_archived(store, CONTACT, [gone.id], archived=True)
    roles = {ann.id: "Champion", zoe.id: None, gone.id: "Buyer"}
    deal = add_deal(store, "Pilot", roles, amount=Decimal("1200.50"), close_date=date(2026, 5, 1))
    add_note(
        store, "Wants SSO", deal, company_of(store, "ann@acme.example"), guests=["ann@acme.example"]
    )
    return store


def written(store, *request, **options):
    write_export(store, ExportRequest(*request, **options), out := io.StringIO(newline=""))
    return out.getvalue()


def table(text, **dialect):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline=""), **dialect))


@given(st.text("'=+-@ \t01eE./a\uff1d\n"))
def test_the_guard_is_reversible_and_leaves_no_formula(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip().startswith(tuple("=+-@\uff1d"))


@given(st.text("ab []:", min_size=1), st.sampled_from(CUSTOM_TYPES), st.lists(st.text('a@"],; ')))
def test_a_header_tells_its_field(label, field_type, choices):
    column = CustomColumn(label, field_type, tuple(map(parse_line, choices)))
    assert read_typed_header(typed_header(column)) == column


@given(st.text("a <>(),"), st.sampled_from(GuestAnswer), st.booleans())
def test_a_guest_is_read_back(name, answer, is_organiser):
    guest = Guest("ann@acme.example", name.strip(), answer, is_organiser)
    assert read_guest(guest_text(guest._asdict())) == guest


def test_json_has_every_field_and_link(crm):
    contacts = json.loads(written(crm, "contacts"))
    ann, zoe = sorted(contacts, key=lambda each: not each["emails"])
    assert (ann["tags"], ann["company"], ann["title"]) == (
        ["=1+1", "vip"],
        "Acme Robotics",
        "VP of Sales",
    )
    assert ann["custom"] == {
        "Score": "-1.250",
        "Postcode": "01234",
        "Tier": "Gold",
        "Met on": "2026-03-01",
        "Angel": False,
        "Story": 'She said "hi",\nthen left',
    }
    assert contacts[0]["custom_types"]["Tier"] == 'select: ["Gold", "Silver; old"]'
    assert (zoe["title"], zoe["phones"], zoe["custom"]["Score"]) == (None, [], None)
    assert zoe["introduced_by"] == "Ann Lee <ann@acme.example>"
    (deal,) = json.loads(written(crm, "deals"))
    assert (deal["amount"], deal["currency"], deal["close_date"]) == (
        "1200.50",
        "USD",
        "2026-05-01",
    )
    assert (deal["contacts"], deal["contact_ids"]) == (ann["emails"], [ann["id"], zoe["id"]])
    assert deal["roles"] == ["Champion", None]
    *letters, note = json.loads(written(crm, "activities"))
    assert [each["kind"] for each in letters] == ["email", "email"]
    assert (note["deal_ids"], note["companies"]) == ([deal["id"]], ["Acme Robotics"])
    assert note["contacts"] == letters[0]["contacts"] == ann["emails"]
    assert datetime.fromisoformat(note["at"]).tzinfo == UTC


def test_csv_suits_excel_and_the_readers_take_each_format_back(crm, tmp_path):
    text = written(crm, "contacts", "csv")
    assert text.startswith("\ufeffCRM ID,Name,")
    assert text.count("\r\n") == 3
    rows = {row["Name"]: row for row in table(text)}
    assert rows.keys() == {"Ann Lee", "'@Zoë"}
    ann = rows["Ann Lee"]
    assert (ann["Phone"], ann["Tags"]) == ("'+44 20 7946 0958", "'=1+1; vip")
    assert (ann["Postcode [text]"], ann["Score [number]"]) == ("'01234", "-1.250")
    assert any("VP of Sales" in row["Evidence"] for row in table(written(crm, "facts", "csv")))
    for name in ("csv", "json", "vcf"):
        export_to_file(crm, request=ExportRequest("contacts", name), path=(path := tmp_path / name))
        if name == "vcf":
            records = read_vcards(path)
        else:
            (sheet,) = open_tables(path)
            records = read_table(sheet, propose_plan(sheet))
        values = {record.values["name"]: record.values for record in records}
        assert values.keys() == {"Ann Lee", "@Zoë"}
        assert values["Ann Lee"]["tags"] == ("=1+1", "vip")
        assert values["Ann Lee"]["phone"] == ("+44 20 7946 0958",)


def test_a_view_keeps_its_rows_order_and_columns(crm):
    score = add_field(crm, CONTACT, "Stake", FieldType.NUMBER)
    ann = contact_at(crm, "ann@acme.example")
    set_field(crm, CONTACT, [ann.id], score, "0.5")
    fields = built_in(CONTACT, "name"), score, built_in(CONTACT, "company_id")
    by_stake = ListQuery(CONTACT, sort=score.key)
    assert written(crm, "contacts", "csv", by_stake, fields, ",") == (
        "\ufeffName;Stake;Company\r\nAnn Lee;0,5;Acme Robotics\r\n'@Zoë;;\r\n"
    )
    archived = json.loads(written(crm, "contacts", "json", ListQuery(CONTACT, archived=True)))
    assert [each["name"] for each in archived] == ["Gone"]
    assert written(crm, "contacts", "json", []) == "[]\n"


def test_a_stopped_export_leaves_the_old_file(crm, tmp_path):
    def stop_at_the_end(status, fraction):
        if fraction == 1:
            raise WorkCancelled

    (folder := tmp_path / "out").mkdir()
    (path := folder / "contacts.csv").write_text("old")
    with pytest.raises(WorkCancelled):
        export_to_file(crm, stop_at_the_end, request=ExportRequest("contacts", "csv"), path=path)
    assert [each.read_text() for each in folder.iterdir()] == ["old"]
    with pytest.raises(CrmError, match="A vCard holds contacts"):
        ExportRequest("deals", "vcf")


def test_everything_is_one_zip_whose_mail_comes_back(crm, new_database, tmp_path, monkeypatch):
    awkward = mail(ME, ANN, "From here = on\n>From there\nÇa va? " + "long " * 40, subject="Été =?")
    import_mail(crm, [awkward])
    monkeypatch.setattr(everything, "ROWS_A_FILE", 1)
    everything.export_everything(crm, path=tmp_path / "all.zip")
    with ZipFile(tmp_path / "all.zip") as archive:
        archive.extractall(tmp_path / "all")
        tables = {"contacts", "contacts-2", "contacts-3", "companies", "deals", "activities"}
        assert {name for name in archive.namelist() if "/" not in name} == {
            "mail.mbox",
            "facts.jsonl",
            *(f"{t}.csv" for t in tables),
        }
    for name in tables:
        (sheet,) = open_tables(tmp_path / "all" / f"{name}.csv")
        plan = propose_plan(sheet)
        assert (plan.kind, plan.row_count) == (name.partition("-")[0], 1)

    def letters(store):
        keys = "id", "subject", "body", "at", "sender", "thread", "contacts"
        found = (each for each in exported(store, "activities") if each["kind"] == "email")
        return [[each[key] for key in keys] for each in found]

    with open_store(Location(tmp_path / "other", new_database())) as other:
        run_import(other, ImportRequest((tmp_path / "all" / "mail.mbox",), (ME,)))
        assert letters(other) == letters(crm)


def test_the_command_takes_the_format_from_the_suffix(crm, there, tmp_path):  # noqa: F811
    output(*there, "export", "contacts", "-o", tmp_path / "people.VCF")
    assert (tmp_path / "people.VCF").read_bytes().startswith(b"BEGIN:VCARD\r\n")
    assert table(output(*there, "export", "deals", "--format", "csv"))[0]["Amount"] == "1200.50"
    refused = command(*there, "export", "deals", "-o", tmp_path / "no" / "deals.csv")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
