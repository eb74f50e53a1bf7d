"""The exports of Twenty, Zoho, Notion, Airtable and LinkedIn."""

import csv
import io
import json
from decimal import Decimal
from itertools import permutations
from uuid import UUID
from zipfile import ZipFile

import pytest

from crm_desktop import CrmError
from crm_desktop.domain.records import RecordKind
from crm_desktop.exporters.formats import ExportRequest, write_export
from crm_desktop.importers.tables import open_tables, propose_plan, read_table
from crm_desktop.services.crm.purge.purge import purge
from tests.importers.files import bring, named, write
from tests.support.mail import exported


def table(*rows):
    writer = csv.DictWriter(out := io.StringIO(), list({k: 0 for row in rows for k in row}))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def pack(path, members):
    with ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


def about(store):
    """The ids that each activity is linked to, by its subject or text."""
    return {
        item["subject"] or item["body"]: {i for k in item if k.endswith("_ids") for i in item[k]}
        for item in exported(store, "activities")
    }


BLOCKS = [{"type": "paragraph", "content": [{"type": "text", "text": "By May"}], "children": []}]
TWENTY = {
    "person.csv": table(
        {
            "Id": "p1",
            "Name / First Name": "Ida",
            "Name / Last Name": "Roos",
            "Emails / Primary Email": "ida@fjord.example",
            "Emails / Additional Emails": '["ida@roos.example"]',
            "Phones / Primary Phone Number": "2079460001",
            "Phones / Primary Phone Country Code": "GB",
            "Phones / Primary Phone Calling Code": "\u200d+44",
            "Phones / Additional Phones": '[{"number":"612345678","countryCode":"FR"}]',
            "Company Id": "c1",
            "Linkedin / Link URL": "https://linkedin.com/in/ida-roos",
        }
    ),
    "company.csv": table(
        {
            "Id": "c1",
            "Name": "Fjord Marine",
            "Domain Name / Link URL": "https://fjord.example",
            "Domain Name / Secondary Links": "[]",
            "Address / City": "Bergen",
            "Address / Country": "Norway",
            "Linkedin / Link URL": "https://linkedin.com/company/fjord",
        }
    ),
    "opportunity.csv": table(
        {
            "Id": "d1",
            "Name": "Pilot",
            "Amount / Amount": "1500.5",
            "Amount / Currency": "NOK",
            "Stage": "CUSTOMER",
            "Close date": "2026-03-04T10:00:00.000Z",
            "Company Id": "c1",
            "Point of Contact Id": "p1",
        }
    ),
    "note.csv": table({"Id": "n1", "Title": "Terms", "Body / BlockNote": json.dumps(BLOCKS)}),
    "task.csv": table(
        {"Id": "t1", "Title": "Invoice", "Status": "DONE", "Body / Markdown": "Net 30"}
        | {"Due Date": "2026-04-01T09:00:00.000Z"}
    ),
    "noteTarget.csv": table(
        {"Id": "x1", "Note Id": "n1", "Person Id": "p1"},
        {"Id": "x2", "Note Id": "n1", "Opportunity Id": "d1"},
    ),
    "taskTarget.csv": table({"Id": "x3", "Task Id": "t1", "Target Company Id": "c1"}),
}


@pytest.mark.parametrize("step", [0, 1, -1], ids=["at once", "in order", "in reverse"])
def test_twenty(store, tmp_path, step):
    paths = [write(tmp_path, name, text) for name, text in TWENTY.items()]
    for each in [[path] for path in paths[::step]] if step else [paths]:
        report = bring(store, *each)
        assert not report.faults
    assert report.links_waiting == 0
    (ida,), (fjord,), (deal,) = (exported(store, k) for k in ("contacts", "companies", "deals"))
    assert (ida["name"], ida["company"], ida["custom"]) == ("Ida Roos", "Fjord Marine", {})
    assert ida["emails"] == ["ida@fjord.example", "ida@roos.example"]
    assert ida["phones"] == ["+44 20 7946 0001", "+33 6 12 34 56 78"]
    assert (fjord["domains"], fjord["location"]) == (["fjord.example"], "Bergen, Norway")
    assert fjord["links"] == ["https://linkedin.com/company/fjord"]
    assert (Decimal(deal["amount"]), deal["currency"]) == (Decimal("1500.5"), "NOK")
    assert (deal["status"], deal["company"]) == ("won", "Fjord Marine")
    assert about(store) == {"Terms": {ida["id"], deal["id"]}, "Invoice": {fjord["id"]}}
    found = {(each["kind"], each["body"]) for each in exported(store, "activities")}
    assert found == {("note", "By May"), ("task", "Net 30")}


@pytest.mark.parametrize(("stated", "amount"), [("2500500000", "2500.5"), ("2500", "2500")])
def test_twenty_in_millionths(tmp_path, stated, amount):
    row = {"id": "d", "name": "A", "amountAmountMicros": stated, "amountCurrencyCode": "EUR"}
    (sheet,) = open_tables(write(tmp_path, "export.csv", table(row)))
    (deal,) = read_table(sheet, propose_plan(sheet))
    assert (deal.values["amount"], deal.values["currency"]) == (Decimal(amount), "EUR")


TIMES = {"Created Time": "2026-01-05 09:00:00", "Modified Time": "2026-02-05 09:00:00"}
ZOHO = {
    "Accounts_001.csv": table(
        {"Record Id": "zcrm_11", "Account Owner.id": "zcrm_9", "Account Name": "Fjord"} | TIMES
    ),
    "Contacts_001.csv": table(
        {"Record Id": "zcrm_21", "Contact Owner.id": "zcrm_9", "First Name": "Ida"}
        | {"Last Name": "Roos", "Account Name.id": "zcrm_11", "Email": "ida@gmail.com"}
        | TIMES
    ),
    "Deals_001.csv": table(
        {"Record Id": "31", "Deal Name": "Pilot", "Amount": "900", "Stage": "Closed Won"}
        | {"Account Name.id": "11", "Contact Name.id": "21", "Closing Date": "2026-02-01"}
        | TIMES
    ),
    "Notes_001.csv": table(
        {"Record Id": "zcrm_41", "Note Content": "Likes tea", "Parent ID.id": "zcrm_21"} | TIMES,
        {"Record Id": "zcrm_42", "Note Content": "Signed", "Parent ID.id": "zcrm_31"} | TIMES,
    ),
}


@pytest.mark.parametrize("names", [*list(permutations(ZOHO))[::8], list(ZOHO)[::-1]])
def test_zoho_in_any_order(store, tmp_path, names):
    reports = [bring(store, write(tmp_path, name, ZOHO[name])) for name in names]
    (ida,), (deal,) = exported(store, "contacts"), exported(store, "deals")
    assert (ida["name"], ida["company"], ida["custom"]) == ("Ida Roos", "Fjord", {})
    assert (deal["status"], deal["company"]) == ("won", "Fjord")
    assert about(store) == {"Likes tea": {ida["id"]}, "Signed": {deal["id"]}}
    assert reports[-1].links_waiting == 0


def test_zohos_users_are_no_contacts(store, tmp_path):
    users = {"Users_001.csv": "Record Id,Last Name,Email\n9,Own,me@founder.example\n"}
    report = bring(store, pack(tmp_path / "Data.zip", ZOHO | users))
    assert (list(named(store)), report.passed_over_count) == (["Ida Roos"], 1)


def notion_id(number):
    return f"{number:032x}"


def test_notion(store, tmp_path):
    people, firms = f"People {notion_id(1)}", f"Companies {notion_id(2)}"
    fjord = f"Fjord, Inc. (Companies%20{notion_id(2)}/Fjord,%20Inc%20(NO)%20{notion_id(3)}.md)"
    lund = f"Lund (https://www.notion.so/Lund-{notion_id(4)}?pvs=21)"
    ida = {"Name": "Ida Roos", "Company": f"{fjord}, {lund}", "Email": "ida@gmail.com"}
    ida |= {"Met": "March 4, 2026 2:30 PM (GMT+1)"}
    jon = {"Name": "Jon Aas", "Company": lund, "Email": "jon@gmail.com"}
    part = {
        f"CRM/{people}.csv": table(ida),
        f"CRM/{people}_all.csv": table(ida, jon),
        f"CRM/{firms}_all.csv": table({"Name": "Lund", "Website": "lund.example"}),
        f"CRM/{people}/Ida Roos {notion_id(5)}.md": "# Ida Roos\n\nEmail: ida@gmail.com\n\nSails.",
        f"CRM/{people}/Jon Aas {notion_id(6)}.md": "# Jon Aas\n\nEmail: jon@gmail.com",
        f"CRM {notion_id(7)}.md": "# CRM\n\nWelcome",
    }
    inner = pack(tmp_path / "inner.zip", part).read_bytes()
    report = bring(store, pack(tmp_path / "Export.zip", {"Export-Part-1.zip": inner}))
    found = named(store)
    assert (report.rows, report.passed_over_count) == (3, 2)
    assert [each["company"] for each in found.values()] == ["Fjord, Inc.", "Lund"]
    assert found["Ida Roos"]["custom"] == {"Met": "2026-03-04", "More from Company": "Lund"}
    assert named(store, "companies")["Lund"]["domains"] == ["lund.example"]
    assert about(store) == {"Sails.": {found["Ida Roos"]["id"]}}


def test_airtable(store, tmp_path):
    deals = table(
        {"Name": "Pilot", "Company": '"Fjord, Inc."', "Contacts": "Ida Roos,Jon Aas"}
        | {"Amount": "$900.00", "Stage": "Lead", "Signed": "checked"}
    )
    bring(store, write(tmp_path, "Deals-Grid view.csv", deals))
    people = table({"Name": "Ida Roos", "Email": "ida@gmail.com", "Company": '"Fjord, Inc."'})
    bring(store, write(tmp_path, "Contacts-Grid view.csv", people))
    (deal,) = exported(store, "deals")
    assert (deal["company"], deal["custom"]) == ("Fjord, Inc.", {"Signed": True})
    assert sorted(each["name"] for each in exported(store, "contacts")) == ["Ida Roos", "Jon Aas"]
    assert list(named(store, "companies")) == ["Fjord, Inc."]


IDA, ME, SELLER = (f"https://www.linkedin.com/in/{each}" for each in ("ida", "me", "seller"))
LINKEDIN = {
    "Connections.csv": "First Name,Last Name,URL,Company,Connected On\n"
    f"Ida,Roos,{IDA},Fjord,04 Mar 2024\n",
    "Profile.csv": "First Name,Last Name,Headline\nSam,Own,Founder\n",
    "Skills.csv": "Name\nRowing\n",
    "Positions.csv": "Company Name,Title\nOldCo,Engineer\n",
    "Jobs/Saved Jobs.csv": "Job Title,Company Name\nCook,Diner\n",
    "Invitations.csv": "From,To,Sent At,Message,Direction,inviterProfileUrl,inviteeProfileUrl\n"
    f'Sam Own,Ida Roos,"3/2/24, 9:05 AM",We met in Oslo,OUTGOING,{ME},{IDA}\n',
    "messages.csv": "CONVERSATION ID,CONVERSATION TITLE,FROM,SENDER PROFILE URL,TO,"
    "RECIPIENT PROFILE URLS,DATE,SUBJECT,CONTENT,FOLDER\n"
    f"a,,Sam Own,{ME},Ida Roos,{IDA},2024-05-01 11:00:00 UTC,,Noon,INBOX\n"
    f"a,,Ida Roos,{IDA},Sam Own,{ME},2024-05-01 10:00:00 UTC,,<p>Lunch?</p>,INBOX\n"
    f"b,,A Seller,{SELLER},Sam Own,{ME},2024-05-02 10:00:00 UTC,,Buy now,INBOX\n",
}


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_linkedins_whole_archive(store, tmp_path, is_unpacked):
    path = pack(tmp_path / "archive.zip", LINKEDIN)
    if is_unpacked:
        with ZipFile(path) as file:
            file.extractall(path := tmp_path / "archive")
    report = bring(store, path)
    assert bring(store, path).rows_added == 0
    (ida,) = exported(store, "contacts")
    assert (ida["name"], list(named(store, "companies"))) == ("Ida Roos", ["Fjord"])
    assert report.passed_over_count == 4
    assert "not with a connection" in " ".join(report.summary())
    assert about(store) == {"LinkedIn invitation": {ida["id"]}, "LinkedIn messages": {ida["id"]}}
    assert {(each["at"][:10], each["body"]) for each in exported(store, "activities")} == {
        ("2024-03-02", "Sam Own: We met in Oslo"),
        ("2024-05-01", "Ida Roos: Lunch?\n\nSam Own: Noon"),
    }


def test_a_cards_labels_come_back_in_the_export(store, tmp_path):
    lines = "FN:Ida", "EMAIL;TYPE=HOME:ida@roos.example", "TEL;TYPE=WORK:+442079460001"
    bring(store, write(tmp_path, "a.vcf", "\n".join(["BEGIN:VCARD", *lines, "END:VCARD"])))
    write_export(store, ExportRequest("contacts", "vcf"), out := io.StringIO())
    assert "EMAIL;TYPE=HOME,INTERNET,PREF:ida@roos.example" in out.getvalue()
    assert "TEL;TYPE=WORK,VOICE,PREF:+44 20 7946 0001" in out.getvalue()


def test_linkedins_messages_need_its_connections(store, tmp_path):
    with pytest.raises(CrmError, match=r"Connections\.csv"):
        bring(store, write(tmp_path, "messages.csv", LINKEDIN["messages.csv"]))


@pytest.mark.parametrize(
    ("files", "text"), [(TWENTY, "By May"), (ZOHO, "Likes tea"), (LINKEDIN, "Lunch")]
)
def test_notes_on_someone_purged_stay_out(store, tmp_path, files, text):
    path = pack(tmp_path / "export.zip", files)
    bring(store, path)
    purge(store, RecordKind.CONTACT, [UUID(named(store)["Ida Roos"]["id"])])
    before = [each["body"] for each in exported(store, "activities")]
    bring(store, path)
    assert not named(store)
    assert [each["body"] for each in exported(store, "activities")] == before
    assert files is TWENTY or text not in " ".join(before)
