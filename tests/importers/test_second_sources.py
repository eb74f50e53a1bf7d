"""What a later import finds here, and what it leaves as the founder left it."""

from uuid import UUID

import pytest

from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.crm.deals.people import remove_person
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import edit_element
from crm_desktop.services.features.undo import undo
from tests.importers.files import bring, named, write
from tests.importers.test_calendars import event, load
from tests.importers.test_records import LINKEDIN
from tests.support.mail import contact, exchange, exported, import_csv, import_mail

ANN = 'Ann,"Lee, PhD",https://www.linkedin.com/in/ann,,Acme Robotics Inc.,CTO,15 Mar 2023\n'
SOURCES = {
    "mail": lambda store: import_mail(store, exchange()),
    "calendar": lambda store: load(
        store, event("a", "ATTENDEE;CN=Ann Lee:mailto:ann@acme.example")
    ),
    "table": lambda store: import_csv(
        store, "Name,Email,Company\nAnn Lee,ann@acme.example,Acme Robotics\n"
    ),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("linkedin_first", [True, False])
def test_linkedin_and_a_source_of_addresses_make_one_person(store, source, linkedin_first):
    steps = [lambda store: import_csv(store, LINKEDIN + ANN), SOURCES[source]]
    for step in steps if linkedin_first else steps[::-1]:
        report = step(store)
    assert (report.contacts, report.companies) == (0, 0)
    assert contact(store)["linkedin_url"].endswith("/ann")
    (company,) = exported(store, "companies")
    assert (company["domains"], company["people"]) == (["acme.example"], 1)


def test_mail_does_not_choose_between_namesakes_or_cross_companies(store):
    others = ANN.replace("/ann", "/ann-2") + "Bo,Ek,https://www.linkedin.com/in/bo,,Initech,,\n"
    import_csv(store, LINKEDIN + ANN + others)
    assert (
        import_mail(store, [*exchange(), *exchange("Bo Ek <bo@acme.example>", "Hi")]).contacts == 2
    )


def test_a_guests_name_is_a_guess_that_their_own_mail_improves(store):
    load(store, event("a", "ATTENDEE;CN=Annie Lee:mailto:ann@acme.example"))
    assert contact(store)["name"] == "Annie Lee"
    import_mail(store, exchange())
    assert contact(store)["name"] == "Ann Lee"


def test_what_was_removed_stays_removed_but_an_undone_import_comes_again(store, tmp_path):
    files = [
        write(tmp_path, "companies.csv", "Company,Domain,Tags\nAcme,acme.example,Hot; Big\n"),
        write(tmp_path, "deals.csv", "Deal name,Stage,Contact email\nPilot,Won,ann@gmail.com\n"),
    ]
    import_csv(store, "Company,Industry\nAcme,Robots\n")
    bring(store, *files)
    undo(store)
    bring(store, *files)
    acme = Ref(RecordKind.COMPANY, UUID(named(store, "companies")["Acme"]["id"]))
    edit_element(store, acme, built_in(acme.kind, "tags"), "Hot", "")
    edit_element(store, acme, built_in(acme.kind, "domain"), "acme.example", "")
    (deal,) = exported(store, "deals")
    remove_person(store, UUID(deal["id"]), UUID(deal["contact_ids"][0]))
    bring(store, *files)
    (company,), (deal,) = exported(store, "companies"), exported(store, "deals")
    assert (company["tags"], company["domains"], deal["contacts"]) == (["Big"], [], [])


def test_a_purge_reaches_the_rows_to_fix(store):
    header = "First name,Last name,Email,Phone\n"
    import_csv(
        store, f"{header}Ann,Lee,ann@acme.example,x\nAnn,Lee,ann@,\nJo,Ann,joann@acme.example,x\n"
    )
    import_csv(store, f"{header},,ann@acme.example,x\n")
    purge(store, RecordKind.CONTACT, [UUID(contact(store)["id"])])
    (left,) = (store.location.data_dir / "rows-to-fix").iterdir()
    _, row = left.read_text("utf-8-sig").splitlines()
    assert "joann@acme.example" in row


def test_a_hand_made_list_is_read_and_its_bad_rows_are_saved_once(store, tmp_path):
    path = write(tmp_path, "list.csv", "Who,Fund,E-mail\nAnn Lee,Raviga,al@gmail.com\nBo Ek,,bo@\n")
    assert bring(store, path).saved == bring(store, path).saved != []
    assert {n: c["company"] for n, c in named(store).items()} == {
        "Ann Lee": "Raviga",
        "Bo Ek": None,
    }


def test_a_won_deal_was_closed_on_its_close_date(store):
    import_csv(store, "Deal Name,Deal Stage,Close Date\nPilot,Closed won,2024-02-03\n")
    assert exported(store, "deals")[0]["closed_at"].startswith("2024-02-03")


def test_stock_stages_keep_their_usual_probabilities(store):
    import_csv(store, "Deal Name,Deal Stage\nA,Contract Sent\nB,Appointment Scheduled\n")
    assert [deal["probability"] for deal in exported(store, "deals")] == [90, 20]


def test_salesforce_tasks_with_few_columns_keep_their_links(store):
    import_csv(store, "Id,WhoId,Subject,Status\n00TA000001ttttt,003A000001abcDE,Ring,Completed\n")
    import_csv(store, "Id,AccountId,LastName,Email\n003A000001abcDEIAY,,Lee,ann@acme.example\n")
    assert exported(store, "activities")[0]["contacts"] == ["ann@acme.example"]
