import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest

from crm_desktop import CrmError
from crm_desktop.domain.fields import FieldType, built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.records import custom_fields
from crm_desktop.services.crm.records.custom_fields import (
    add_field,
    choices_in_use,
    edit_field,
    move_field,
    set_field_archived,
)
from crm_desktop.services.crm.records.detail import read_record
from crm_desktop.services.crm.records.edits import create_record, edit_element, set_field
from crm_desktop.services.crm.records.schema import list_fields
from crm_desktop.services.crm.search.records import search_records
from crm_desktop.services.features.undo import undo
from tests.support.records import options_for

CONTACT = RecordKind.CONTACT
EMAIL, COMPANY = built_in(CONTACT, "email"), built_in(CONTACT, "company_id")


def labels(store):
    return [field.label for field in list_fields(store, CONTACT) if field.custom_id]


def test_each_type_holds_its_value(store):
    cases = {
        FieldType.TEXT: (" a  b ", "a b"),
        FieldType.LONG_TEXT: ("a\nb", "a\nb"),
        FieldType.NUMBER: (Decimal(0), Decimal(0)),
        FieldType.DATE: ("2027-03-12", date(2027, 3, 12)),
        FieldType.CHECKBOX: ("yes", True),
        FieldType.SELECT: ("gold", "Gold"),
        FieldType.URL: ("acme.example/a", "https://acme.example/a"),
        FieldType.EMAIL: ("A@Acme.example", "a@acme.example"),
        FieldType.PHONE: ("+44 20 7946 0001", "+44 20 7946 0001"),
    }
    kind = RecordKind.COMPANY
    fields = {each: add_field(store, kind, each.name, each, ["Gold"]) for each in cases}
    ref = create_record(store, kind, "Acme", {fields[t]: typed for t, (typed, _) in cases.items()})
    record = read_record(store, ref)
    assert [record.first(fields[t].key) for t in cases] == [held for _, held in cases.values()]


def test_labels_are_unique_and_fields_are_limited(store, monkeypatch):
    monkeypatch.setattr(custom_fields, "MOST_FIELDS", 2)
    old = add_field(store, CONTACT, "Café", FieldType.TEXT)
    for label, why in (("cafe", "already have"), ("TITLE", "already have"), (" ", "a name")):
        with pytest.raises(CrmError, match=why):
            add_field(store, CONTACT, label, FieldType.TEXT)
    set_field_archived(store, old.custom_id, archived=True)
    with pytest.raises(CrmError, match="Restore it"):
        add_field(store, CONTACT, "Café", FieldType.TEXT)
    add_field(store, CONTACT, "One", FieldType.TEXT)
    two = add_field(store, CONTACT, "Two", FieldType.TEXT)
    with pytest.raises(CrmError, match="can have 2"):
        add_field(store, CONTACT, "Three", FieldType.TEXT)
    with pytest.raises(CrmError, match="can have 2"):
        set_field_archived(store, old.custom_id, archived=False)
    move_field(store, two.custom_id, -1)
    assert labels(store) == ["Two", "One"]
    undo(store)
    assert labels(store) == ["One", "Two"]


def test_values_follow_their_options(store):
    tier = add_field(store, CONTACT, "Tier", FieldType.SELECT, ["A", "B", "C"])
    for name in "AABC":
        create_record(store, CONTACT, name, {tier: name})
    edit_field(store, tier.custom_id, "Level", ["B", "A"], {"A": "B", "B": "A"})
    assert choices_in_use(store, CONTACT, tier) == {"B": 2, "A": 1}
    undo(store)
    assert choices_in_use(store, CONTACT, tier) == {"A": 2, "B": 1, "C": 1}
    assert list_fields(store, CONTACT)[-1] == tier
    with pytest.raises(CrmError, match="twice"):
        edit_field(store, tier.custom_id, "Tier", ["A", "a"])


def test_archiving_keeps_values_and_search_follows(store):
    def found():
        return [hit.name for hit in search_records(store, "lisbon", limit=5)]

    met = add_field(store, CONTACT, "Met at", FieldType.TEXT)
    ann = create_record(store, CONTACT, "Ann", {met: "Lisbon"})
    set_field_archived(store, met.custom_id, archived=True)
    assert (labels(store), found()) == ([], [])
    set_field_archived(store, met.custom_id, archived=False)
    assert (read_record(store, ann).first(met.key), found()) == ("Lisbon", ["Ann"])


def test_search_follows_an_undone_archiving(store):
    met = add_field(store, CONTACT, "Met at", FieldType.TEXT)
    create_record(store, CONTACT, "Ann", {met: "Lisbon"})
    set_field_archived(store, met.custom_id, archived=True)
    undo(store)
    assert [hit.name for hit in search_records(store, "lisbon", limit=5)] == ["Ann"]


def test_set_takes_a_custom_field(store):
    seats = add_field(store, CONTACT, "Seats (paid)", FieldType.NUMBER)
    ann = create_record(store, CONTACT, "Ann", {EMAIL: "ann@acme.example"})
    there = options_for(store)
    command = sys.executable, "-m", "crm_desktop", *there, "set", "contact", "ann@acme.example"
    subprocess.run([*command, "seats paid", "12.5"], check=True, capture_output=True)
    assert read_record(store, ann).first(seats.key) == Decimal("12.5")


def test_a_work_address_links_a_company_unless_a_person_decided(store):
    def company(ref):
        return getattr(read_record(store, ref).first("company_id"), "name", None)

    ann = create_record(store, CONTACT, "Ann", {EMAIL: "ann@gmail.com"})
    assert company(ann) is None
    edit_element(store, ann, EMAIL, None, "ann@acme.example")
    assert company(ann) == "Acme"
    set_field(store, CONTACT, [ann.id], COMPANY, "")
    edit_element(store, ann, EMAIL, None, "ann@nord.example")
    assert company(ann) is None
    bo = create_record(store, CONTACT, "Bo", {EMAIL: "bo@acme.example", COMPANY: "Fjord"})
    assert company(bo) == "Fjord"
