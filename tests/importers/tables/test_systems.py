"""Each system's export, from invented samples."""

import json
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from crm_desktop.domain.incoming import RecordMention, StatedStage
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.importers.tables import (
    DroppedColumn,
    TablePlan,
    open_tables,
    propose_plan,
    read_table,
)

SAMPLES = Path(__file__).parent / "exports"
CONTACT, COMPANY, DEAL = RecordKind
OWN_ID = "0193a2b4-0000-7000-8000-000000000001"


def load(path):
    (sheet,) = open_tables(SAMPLES / path)
    return list(read_table(sheet, propose_plan(sheet)))


def custom(record):
    return {column.label: value for column, value in record.custom.items()}


@pytest.mark.parametrize(
    ("name", "system", "kind"),
    [
        ("hubspot-contacts", "HubSpot", "contacts"),
        ("hubspot-deals", "HubSpot", "deals"),
        ("hubspot-notes", "HubSpot", "notes"),
        ("pipedrive-deals", "Pipedrive", "deals"),
        ("pipedrive-activities", "Pipedrive", "activities"),
        ("Contact", "Salesforce", "contacts"),
        ("Account", "Salesforce", "companies"),
        ("Opportunity", "Salesforce", "deals"),
        ("OpportunityContactRole", "Salesforce", "roles"),
        ("Task", "Salesforce", "activities"),
        ("salesforce-report", "Salesforce report", "deals"),
        ("attio-people", "Attio", "contacts"),
        ("attio-deals", "Attio", "deals"),
        ("attio-list", "Attio", "companies"),
        ("Connections", "LinkedIn", "contacts"),
        ("google-new", "Google Contacts", "contacts"),
        ("google-old", "Google Contacts", "contacts"),
        ("outlook", "Outlook", "contacts"),
        ("outlook-de", "Outlook", "contacts"),
    ],
)
def test_it_is_recognised_whatever_its_name(tmp_path, name, system, kind):
    (path := tmp_path / "export").write_bytes((SAMPLES / f"{name}.csv").read_bytes())
    plan = propose_plan(*open_tables(path))
    assert (plan.system, plan.kind, plan.questions) == (system, kind, ())
    assert TablePlan.from_json(plan.to_json()) == pickle.loads(pickle.dumps(plan)) == plan


@pytest.mark.parametrize(
    "name", ["attio-people", "google-new", "google-old", "outlook", "outlook-de"]
)
def test_ann_is_the_same_everywhere(name):
    ann = load(f"{name}.csv")[0].values
    assert (ann["name"], ann["title"], ann["company_id"].name) == ("Ann Lee", "CTO", "Fern")
    assert ann["email"][0] == "ann@fern.example"
    assert ann.get("tags", ("Investors",))[0] == "Investors"
    assert not any(tag.startswith("*") for tag in ann.get("tags", ()))


def test_hubspot():
    ann, bo = load("hubspot-contacts.csv")
    assert ann.source_id == "hubspot:1051"
    assert ann.values["company_id"] == RecordMention(COMPANY, "hubspot:77", "Fern")
    assert ann.values["created_at"] == datetime(2026, 10, 20, 9, 5).astimezone()
    assert custom(ann) == {
        "Last Activity Date": date(2026, 10, 21),
        "Lead Status": "New",
        "Postal Code": "02139",
    }
    assert bo.values["company_id"] == RecordMention(COMPANY, name="Tern")
    (deal,) = load("hubspot-deals.csv")
    assert deal.values["stage_id"] == StatedStage("Closed won", "Sales Pipeline", DealOutcome.WON)
    assert (deal.values["amount"], deal.values["close_date"]) == (995, date(2026, 11, 2))
    assert deal.people[1] == RecordMention(CONTACT, "hubspot:1052", "Bo Ek", "bo@tern.example")
    (note,) = load("hubspot-notes.csv")
    assert (note.kind, note.body) == ("note", "Wants a pilot")
    assert [one.source_id for one in note.about] == ["hubspot:1051", "hubspot:9001"]


def test_a_pipedrive_row_holds_a_company_a_person_and_a_deal():
    fern, ann, lost, renewal = load("pipedrive-deals.csv")
    assert (fern.values["domain"], custom(fern)) == (("fern.example",), {"Address": "1 Mill Lane"})
    assert ann.values["email"] == ("ann@fern.example", "a@lee.example")
    assert lost.values["stage_id"] == StatedStage("Demo", "Sales", DealOutcome.LOST)
    assert lost.values["closed_at"] == datetime(2026, 11, 12, 10).astimezone()
    assert lost.values["close_reason"] == "Too early"
    assert [person.source_id for person in lost.people] == [ann.source_id] == ["pipedrive:8"]
    assert (renewal.values["amount"], renewal.values["currency"]) == (300, "GBP")
    made, planned = load("pipedrive-activities.csv")
    assert (made.kind, made.at) == ("call", datetime(2026, 10, 5).astimezone())
    assert (planned.kind, planned.due_on, planned.done) == ("task", date(2026, 12, 5), False)


def test_salesforce_data_export():
    ann, bo = load("Contact.csv")
    assert ann.source_id != bo.source_id
    assert ann.values["company_id"].source_id == load("Account.csv")[0].source_id
    assert "company_id" not in bo.values
    assert ann.values["created_at"] == datetime(2026, 10, 20, 9, 5, tzinfo=UTC)
    assert (ann.note, custom(ann)["Shoe Size"]) == ("Met in Lyon", 38)
    (deal,), (role,) = load("Opportunity.csv"), load("OpportunityContactRole.csv")
    assert deal.values["stage_id"] == StatedStage("Signed", None, DealOutcome.WON, 100)
    assert deal.values["amount"] == Decimal("1.25")
    assert role.deal.source_id == deal.source_id
    assert role.person == RecordMention(CONTACT, ann.source_id, role="Decision Maker")
    task, call = load("Task.csv")
    assert (task.kind, [one.kind for one in task.about]) == ("task", [CONTACT, COMPANY])
    assert (call.kind, [one.kind for one in call.about]) == ("call", [CONTACT, DEAL])


def test_a_salesforce_report_without_its_title_and_footer():
    deals = [deal.values for deal in load("salesforce-report.csv")]
    assert [(deal["amount"], deal["currency"], deal["close_date"]) for deal in deals] == [
        (Decimal("1200.50"), "USD", date(2026, 11, 2)),
        (2000, "USD", date(2026, 12, 31)),
    ]


def test_attio():
    (deal,), (fern,) = load("attio-deals.csv"), load("attio-list.csv")
    assert deal.values["stage_id"].name == "In Progress"
    assert deal.values["stage_since"] == datetime(2026, 10, 20, 9, 5, tzinfo=UTC)
    assert fern.values["domain"] == ("fern.example", "fern.test")
    assert custom(fern) == {"Foundation date": date(2019, 4, 1)}


def test_linkedin():
    ann, only_a_date = load("Connections.csv")
    assert ann.values["linkedin_url"] == "https://www.linkedin.com/in/ann-lee"
    assert custom(ann) == {"Connected On": date(2023, 3, 15)}
    assert only_a_date.where == "Connections.csv, line 6"


def test_empty_and_bookkeeping_columns_are_dropped():
    plan = propose_plan(*open_tables(SAMPLES / "hubspot-contacts.csv"))
    targets = {column.header: column.target for column in plan.columns}
    assert targets["Contact owner"] is DroppedColumn.BOOKKEEPING
    assert targets["Website URL"] is DroppedColumn.EMPTY


def test_this_crms_own_csv_and_json_agree(tmp_path):
    (tmp_path / "a.csv").write_text(
        "CRM ID,Name,Title,Company,Seniority,Email,Phone,Tags,Keep in touch,Private,Last contact,"
        f"Notes,Mobile\n{OWN_ID},Total,'=1+1,Fern,Founder,a@x.example; b@x.example,"
        "'+44 20 7946 0958,\"a, b\",30,TRUE,2026-01-01 10:00,n/a,'-1.25\n"
    )
    item = {"id": OWN_ID, "name": "Total", "title": "=1+1", "company": "Fern", "employer": None}
    item |= {"seniority": "Founder", "emails": ["a@x.example", "b@x.example"], "tags": ["a, b"]}
    item |= {"phones": ["+44 20 7946 0958"], "keep_in_touch_days": 30, "private": True}
    (tmp_path / "a.json").write_text(
        json.dumps([item | {"custom": {"Notes": "n/a", "Mobile": -1.25}}])
    )
    for (record,) in (load(tmp_path / "a.csv"), load(tmp_path / "a.json")):
        assert record.source_id == f"crm:{OWN_ID}"
        assert record.values == {
            "name": "Total",
            "title": "=1+1",
            "company_id": RecordMention(COMPANY, name="Fern"),
            "seniority": "Founder",
            "email": ("a@x.example", "b@x.example"),
            "phone": ("+44 20 7946 0958",),
            "tags": ("a, b",),
            "keep_in_touch_days": 30,
            "private": True,
        }
        assert custom(record) == {"Notes": "n/a", "Mobile": Decimal("-1.25")}


def test_this_crms_deals_and_activities(tmp_path):
    deal = {"id": OWN_ID, "name": "Pilot", "amount": "1.250", "currency": "KWD", "stage": "Demo"}
    deal |= {"close_date": "2026-03-01", "contacts": ["a@x.example", "b@x.example"]}
    call = {"id": OWN_ID, "kind": "call", "subject": "Intro", "body": "<br>", "contacts": []}
    call |= {"at": "2026-03-01T10:00:00+00:00"}
    (tmp_path / "a").write_text(json.dumps([deal]))
    (tmp_path / "b").write_text(json.dumps([call]))
    (deal,), (call,) = load(tmp_path / "a"), load(tmp_path / "b")
    assert (deal.values["amount"], deal.values["stage_id"].name) == (Decimal("1.25"), "Demo")
    assert [person.address for person in deal.people] == ["a@x.example", "b@x.example"]
    assert (call.kind, call.body, call.at) == ("call", "<br>", datetime(2026, 3, 1, 10, tzinfo=UTC))
