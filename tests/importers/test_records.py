"""Tables and cards, through the whole of an import."""

import random
import subprocess
import sys
import zipfile
from pathlib import Path
from uuid import UUID

import pytest

from crm_desktop import CrmError
from crm_desktop.domain.records import RecordKind
from crm_desktop.importers.worker_jobs import preview_import
from crm_desktop.services.core.database_health import read_database_counts
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.mail.import_checkpoints import running_import, unfinished_imports
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.undo import undo
from tests.host.scripted import eventually
from tests.importers.files import TABLES, another, bring, contents, named, write
from tests.support.mail import (
    ME,
    contact,
    edit,
    exchange,
    exported,
    import_csv,
    import_mail,
    write_mbox,
)
from tests.support.records import options_for

LINKEDIN = "First Name,Last Name,URL,Email Address,Company,Position,Connected On\n"
SALESFORCE = "Account", "Contact", "Opportunity", "OpportunityContactRole", "Task"
HUBSPOT = "hubspot-contacts", "hubspot-deals", "hubspot-notes"


def test_every_system_imports_as_previewed_repeats_harmlessly_and_is_one_undo(store):
    empty, files = contents(store), tuple(sorted(TABLES.glob("*.csv")))
    foreseen = preview_import(store, ImportRequest(files)).report
    assert contents(store) == empty
    report = bring(store, *files)
    assert (report.rows_added, report.contacts) == (foreseen.rows_added, foreseen.contacts)
    assert all((once := contents(store)).values())
    undo(store)
    assert contents(store) == empty
    bring(store, *files)
    again = bring(store, *files)
    assert (again.contacts, again.companies, again.made) == (0, 0, {})
    assert contents(store) == once


@pytest.mark.parametrize("names", [SALESFORCE, HUBSPOT])
def test_any_order_of_files_gives_the_same_records(store, new_database, tmp_path, names):
    files = [TABLES / f"{name}.csv" for name in names]
    bring(store, *files)
    assert any(deal["contacts"] for deal in exported(store, "deals"))
    for order in (files[::-1], random.Random(4).sample(files, len(files))):
        with another(new_database, tmp_path) as other:
            for file in order:
                bring(other, file)
            assert contents(other) == contents(store)


def test_a_second_source_finds_people_and_namesakes_stay_apart(store):
    import_mail(store, exchange())
    rows = [
        "Ann,Lee,https://www.linkedin.com/in/ann,,Acme Robotics Inc.,CTO,15 Mar 2023",
        "Bo,Ek,https://www.linkedin.com/in/bo-1,,Initech,CEO,15 Mar 2023",
        "Bo,Ek,https://www.linkedin.com/in/bo-2,,Initech,Intern,15 Mar 2023",
        "Cy,Orr,https://www.linkedin.com/in/cy,,Initech,,15 Mar 2023",
    ]
    report = import_csv(store, LINKEDIN + "\n".join(rows))
    assert (report.contacts, report.companies, contact(store)["title"]) == (3, 1, "CTO")
    report = import_csv(store, "Name,Email\nCy Orr,cy@initech.example\nAnn Lee,lee@acme.example\n")
    assert (report.contacts, report.companies) == (1, 0)
    assert contact(store, "cy@initech.example")["linkedin_url"].endswith("/cy")
    import_csv(store, "ID,Name,Email\n1,Di Fox,di@gmail.com\n")
    assert import_csv(store, "ID,Name,Email\n1,Ed Gray,ed@gmail.com\n").contacts == 1


def test_typing_stands_blanks_erase_nothing_and_the_summary_says_so(store):
    head = "Name,Email,Job Title,Company,Shoe\n"
    import_csv(store, f"{head}Ann Lee,ann@acme.example,CTO,Acme,Red\nBo Ek,,,Acme Labs,\n")
    edit(store, "title", "Chair")
    firms = named(store, "companies")
    ids = (UUID(firms[name]["id"]) for name in ("Acme", "Acme Labs"))
    merge(store, RecordKind.COMPANY, *ids)
    report = import_csv(store, f"{head}Annie Lee,ann@acme.example,Intern,,\nCy,,,Acme Labs,\n")
    ann = contact(store)
    assert (ann["name"], ann["title"], ann["custom"]) == ("Annie Lee", "Chair", {"Shoe": "Red"})
    assert named(store)["Cy"]["company"] == ann["company"] == "Acme"
    assert report.summary() == [
        "2 rows: 1 added, 1 updated.",
        "1 new contact and 0 new companies.",
        "Updated: Name on 1.",
        "Kept 1 value that you typed, not the file's.",
    ]
    assert report.details() == ["Kept for Ann Lee: Title stays “Chair”, not “Intern”"]


def test_deals_ask_what_is_ambiguous_and_find_or_make_their_stages(store, tmp_path):
    head = "Deal name,Company,Stage,Amount,Close date\n"
    rows = "Renewal,Acme,Haggling,-50,01/02/2027\nRenewal,Acme,Closed won,€900,03/04/2027\n"
    path = write(tmp_path, "deals.csv", head + rows)
    with pytest.raises(CrmError, match=r"Close date.*--date-order dmy"):
        bring(store, path)
    bring(store, path, date_order="dmy")
    found = {(d["stage"], float(d["amount"]), d["close_date"]) for d in exported(store, "deals")}
    assert found == {("Haggling", -50, "2027-02-01"), ("Won", 900, "2027-04-03")}
    assert bring(store, path, date_order="dmy").rows_matched == 2
    bring(store, write(tmp_path, "deals.csv", f"{head}Pilot,Acme,Haggling,10,\n"))
    bring(store, write(tmp_path, "deals.csv", f"{head}Pilot,Acme,Closed lost,€20,\n"))
    pilot = named(store, "deals")["Pilot"]
    assert (pilot["stage"], float(pilot["amount"]), pilot["currency"]) == ("Lost", 20, "EUR")


def test_bad_rows_are_saved_to_fix_and_empty_files_say_so(store, tmp_path):
    report = import_csv(store, "Name,Email,Title\nAnn,ann@acme.example,\n,bo at acme,CEO\n")
    assert (report.rows_added, report.bad_rows) == (1, 1)
    assert "line 3: it has neither a name" in report.faults[0]
    saved = Path(report.saved[0]).read_text("utf-8").replace(",bo at acme", ",bo@acme.example")
    assert bring(store, write(tmp_path, "fixed.csv", saved)).made == {}
    assert contact(store, "bo@acme.example")["title"] == "CEO"
    for text in ("", "Name,Email\n", "BEGIN:VCALENDAR\nEND:VCALENDAR\n"):
        (line,) = bring(store, write(tmp_path, "none", text)).summary()
        assert line.startswith("none is empty")


def test_an_encoding_is_detected_unless_it_is_named(store, tmp_path):
    text = "Name,Email,Company\n{},{}@example.com,Acme Ltd\n"
    names = {"cp1250": "Łukasz Wałęsa", "cp1251": "Иван Петров", "cp1252": "Hélène Muñoz"}
    for encoding, name in names.items():
        bring(store, write(tmp_path, "a.csv", text.format(name, encoding), encoding))
    path = write(tmp_path, "b.csv", text.format("Zoë", "zoe"), "mac-roman")
    with pytest.raises(CrmError, match="cannot be read as rot13"):
        bring(store, path, encoding="rot13")
    bring(store, path, encoding="mac-roman")
    assert set(named(store)) == {*names.values(), "Zoë"}


def test_a_takeout_zip_brings_mail_and_cards_and_names_the_rest(store, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "takeout.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write_mbox(tmp_path, exchange()), "Takeout/Mail/All mail.mbox")
        card = "BEGIN:VCARD\nVERSION:3.0\nFN:Ann Lee\nEMAIL:ann@acme.example\nTITLE:CTO\nEND:VCARD"
        archive.writestr("Takeout/Contacts/All.vcf", card)
        archive.writestr("Takeout/archive_browser.html", "<html>")
    report = bring(store, path, own_addresses=(ME,))
    assert (report.added, report.contacts, contact(store)["title"]) == (2, 1, "CTO")
    assert "takeout.zip/Takeout/archive_browser.html" in report.details()[0]
    undo(store)
    assert not any(contents(store).values())


def test_a_killed_import_is_whole_and_the_same_command_completes_it(store, tmp_path):
    rows = (f"Person {n},p{n}@firm{n % 50}.example\n" for n in range(4000))
    path = write(tmp_path, "people.csv", "Name,Email\n" + "".join(rows))
    where = options_for(store)
    with subprocess.Popen([sys.executable, "-m", "crm_desktop", *where, "import", path]) as job:
        eventually(lambda: read_database_counts(store).contacts)
        job.kill()
    eventually(lambda: unfinished_imports(store))
    assert all(person["emails"] and person["company"] for person in exported(store, "contacts"))
    assert bring(store, path).rows == read_database_counts(store).contacts == 4000
    undo(store)
    assert read_database_counts(store).contacts == 0


def test_an_import_that_is_running_is_not_offered_as_stopped(store):
    with running_import(store, "files", {"paths": []}):
        assert unfinished_imports(store) == []
    assert len(unfinished_imports(store)) == 1


def test_the_public_cards_import(store, shared):
    cards = sorted((shared / "samples/vcard").iterdir())
    report = bring(store, *cards)
    assert (report.bad_rows, report.rows) == (0, sum(map(_cards_in, cards)))
    greg = contact(store, "gdartmouth@hotmail.com")
    assert (greg["title"], greg["company"]) == ("TheJobTitle", "TheCompany")
    assert greg["custom"]["Birthday"] == "1960-09-10"
    assert any("905-777-1234" in each["phones"] for each in exported(store, "contacts"))
    assert bring(store, *cards).contacts == 0


def _cards_in(path):
    return path.read_bytes().upper().count(b"BEGIN:VCARD")
