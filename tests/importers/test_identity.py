"""Different things stay apart, one thing is one, and neither order nor repetition matters."""

import random
from itertools import permutations
from uuid import UUID

import pytest
from sqlalchemy import func, select

from crm_desktop.db.tables.journal import changes
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.records.edits import set_field
from crm_desktop.services.features.undo import undo
from tests.importers.files import another, bring, contents, named, write
from tests.support.mail import contact, exchange, exported, import_csv, import_mail

PEOPLE = "Name,Email,Phone,Company\n"
PIPEDRIVE_PEOPLE = "Person - ID,Person - Name,Person - Email - Work,Person - Organization\n"
PIPEDRIVE_DEALS = "Deal - ID,Deal - Title,Deal - Value,Deal - Stage,Deal - Contact person ID\n"
HUBSPOT_DEALS = (
    "Record ID,Deal Name,Deal Stage,Amount,Close Date,Deal owner,Last Modified Date,Region\n"
)


def journal_size(store):
    with store.transaction() as connection:
        return connection.scalar(select(func.count()).select_from(changes))


def assert_repeats_change_nothing(store, *texts):
    before = journal_size(store)
    for text in texts:
        report = import_csv(store, text)
        assert (report.rows_added, report.rows_updated) == (0, 0), report.summary()
    assert journal_size(store) == before


def in_every_order(store, *texts):
    """Yields after each order has been imported into an empty CRM."""
    for order in permutations(texts):
        for text in order:
            import_csv(store, text)
        yield order
        while any(contents(store).values()):
            undo(store)


def phones_by_name(store):
    return sorted((each["name"], *each["phones"]) for each in exported(store, "contacts"))


def test_people_who_share_an_address_keep_their_own_values(store):
    rows = "Tess Vale,home@vale.example,555-0101,\n", "Tom Vale,home@vale.example,555-0102,\n"
    for order in in_every_order(store, *(PEOPLE + row for row in rows), PEOPLE + "".join(rows)):
        assert phones_by_name(store) == [("Tess Vale", "555-0101"), ("Tom Vale", "555-0102")]
        assert all(each["emails"] == ["home@vale.example"] for each in exported(store, "contacts"))
        assert_repeats_change_nothing(store, *order)


def test_cards_that_share_an_address_or_a_made_up_id(store, tmp_path):
    card = "BEGIN:VCARD\nVERSION:3.0\nUID:1\nFN:{}\nEMAIL:desk@mill.example\nEND:VCARD\n"
    path = write(tmp_path, "a.vcf", card.format("Tess Vale") + card.format("Omar Reed"))
    assert (bring(store, path).contacts, bring(store, path).contacts) == (2, 0)


def test_a_crowd_at_one_address_namesakes_included(store):
    given, family = (
        ["Tess", "Tom", "Omar", "Ida", "Noor", "花子"],
        ["Vale", "Reed", "Moor", "Ash", "Kent"],
    )
    rows = (
        f"{given[n % 6]} {family[n % 5]},zzz@qqq.example,+44 7700 9{n:05},\n" for n in range(1200)
    )
    text = PEOPLE + "".join(rows)
    assert import_csv(store, text).contacts == 1200
    assert all(len(each) == 2 for each in phones_by_name(store))
    assert_repeats_change_nothing(store, text)


def test_a_short_name_does_not_bridge_two_people(store):
    names = "Tess Vale", "T. Vale", "Tom Vale"
    for name in names:
        import_csv(store, f"Name,Email\n{name},home@vale.example\n")
    assert set(named(store)) == {"Tess Vale", "Tom Vale"}


def test_the_contact_from_mail_goes_to_the_row_with_their_name(store):
    import_mail(store, exchange())
    ann = contact(store)["id"]
    import_csv(store, "Name,Email\nOmar Reed,ann@acme.example\nAnn Lee,ann@acme.example\n")
    assert (named(store)["Ann Lee"]["id"], len(named(store))) == (ann, 2)


def test_a_row_still_finds_whom_you_renamed_or_merged(store):
    text = "Name,Email\nTess Vale,a@vale.example\nOmar Reed,b@mill.example\nIda Ash,c@ash.example\n"
    import_csv(store, text)
    ids, kind = {name: UUID(each["id"]) for name, each in named(store).items()}, RecordKind.CONTACT
    set_field(store, kind, [ids["Ida Ash"]], built_in(kind, "name"), "Noor Kent")
    merge(store, kind, ids["Tess Vale"], ids["Omar Reed"])
    assert import_csv(store, text).contacts == 0
    assert set(named(store)) == {"Tess Vale", "Noor Kent"}


def test_two_accounts_have_the_same_ids(store):
    files = [
        f"{PIPEDRIVE_PEOPLE}1,Tess Vale,tess@vale.example,Vale\n",
        f"{PIPEDRIVE_DEALS}1,Roof,100,Demo,1\n",
        "Note - ID,Note - Content,Note - Add time\n1,Likes slate,2026-01-05 10:00:00\n",
        f"{PIPEDRIVE_PEOPLE}1,Omar Reed,omar@mill.example,Mill\n",
        f"{PIPEDRIVE_DEALS}1,Flour,250,Demo,1\n",
        "Note - ID,Note - Content,Note - Add time\n1,Wants rye,2026-02-07 10:00:00\n",
    ]
    for text in files:
        import_csv(store, text)
    people = {name: each["contacts"] for name, each in named(store, "deals").items()}
    assert "vale" in str(people["Roof"]).lower()
    assert "omar" in str(people["Flour"]).lower()
    assert len(exported(store, "activities")) == 2
    assert_repeats_change_nothing(store, *files)
    import_csv(store, f"{PIPEDRIVE_PEOPLE}1,Tess Moor,tess@vale.example,Vale\n")
    assert set(named(store)) == {"Tess Moor", "Omar Reed"}


def test_companies_share_a_domain_or_a_host(store, tmp_path):
    text = (
        "Company Name,Website\nTern,tern.example\nTern Labs,tern.example\nSkua,tern.example\n"
        "Fig Deli,https://www.instagram.com/figs\nElm Gym,https://www.instagram.com/elm\n"
    )
    path = write(tmp_path, "firms.csv", text)
    bring(store, path)
    found = {name: (c["domains"], len(c["links"])) for name, c in named(store, "companies").items()}
    shared = dict.fromkeys(("Tern", "Tern Labs", "Skua"), (["tern.example"], 0))
    assert found == shared | dict.fromkeys(("Fig Deli", "Elm Gym"), ([], 1))
    assert bring(store, path).summary()[0] == "5 rows: 0 added, 5 unchanged."


@pytest.mark.parametrize("id_header", ["ID", "Record ID"])
def test_namesakes_with_their_own_ids_are_two_companies(store, tmp_path, id_header):
    rows = "".join(f"{n},Tern,tern.example,{city}\n" for n, city in enumerate(("Ayr", "Ely"), 1))
    path = write(tmp_path, "firms.csv", f"{id_header},Company name,Domain,City\n{rows}")
    assert bring(store, path).companies == 2
    assert bring(store, path).summary()[0] == "2 rows: 0 added, 2 unchanged."


def test_next_years_deal_of_the_same_name_is_another(store):
    head = "Deal name,Company,Stage,Amount,Close date\n"
    rows = "Support,Tern,Closed won,10,2025-03-31\n", "Support,Tern,Proposal,12,2027-03-31\n"
    for order in in_every_order(store, *(head + row for row in rows)):
        found = {(deal["stage"], float(deal["amount"])) for deal in exported(store, "deals")}
        assert found == {("Won", 10), ("Proposal", 12)}
        assert_repeats_change_nothing(store, *order)


def test_the_newer_row_stands_for_deals_and_custom_fields(store):
    rows = (
        "7,Pilot,Contract sent,€100,2026-04-01,Sam,2026-02-01 09:00,North\n",
        "7,Pilot,Contract sent,£150,2026-05-01,Sam,2026-04-01 09:00,South\n",
        "7,Pilot,Closed won,€100,2026-06-20,Sam,2026-07-01 09:00,North\n",
    )
    for order in in_every_order(store, *(HUBSPOT_DEALS + row for row in rows)):
        (deal,) = exported(store, "deals")
        assert (deal["stage"], float(deal["amount"]), deal["currency"]) == ("Won", 100, "EUR")
        assert (deal["custom"]["Region"], deal["closed_at"][:10]) == ("North", "2026-06-20")
        assert_repeats_change_nothing(store, *order)


def test_without_dates_a_won_deal_is_not_reopened(store):
    head = "Record ID,Deal Name,Deal Stage,Amount\n"
    for order in in_every_order(store, f"{head}7,Pilot,Demo,5\n", f"{head}7,Pilot,Won,8\n"):
        (deal,) = exported(store, "deals")
        assert (deal["stage"], float(deal["amount"])) == ("Won", 8)
        assert_repeats_change_nothing(store, *order)


def test_the_newer_link_stands_when_its_company_comes_later(store):
    head = "Record ID,First Name,Last Name,Email,Associated Company IDs,Last Modified Date\n"
    files = (
        f"{head}5,Tess,Vale,tess@gmail.com,1,2026-02-01 09:00\n",
        f"{head}5,Tess,Vale,tess@gmail.com,2,2026-07-01 09:00\n",
        "Record ID,Company name,Company Domain Name\n2,Skua,skua.example\n1,Tern,tern.example\n",
    )
    for _ in in_every_order(store, *files):
        assert named(store)["Tess Vale"]["company"] == "Skua"


def test_a_value_that_another_row_overrules_is_named(store):
    text = "Name,Email,Title\nTess Vale,t@vale.example,CTO\nTess Vale,t@vale.example,CEO\n"
    for _ in range(2):
        summary = " ".join(import_csv(store, text).summary())
        assert "another row" in summary
        assert "unchanged" not in summary


def test_one_file_makes_the_same_ids_on_two_laptops(store, new_database, tmp_path):
    files = f"{PEOPLE}Tess Vale,tess@vale.example,,Vale\n", f"{PIPEDRIVE_DEALS}1,Roof,100,Demo,\n"
    paths = [write(tmp_path, f"{n}.csv", text) for n, text in enumerate(files)]
    with another(new_database, tmp_path) as other:
        bring(store, *paths), bring(other, *paths)
        for what in ("contacts", "companies", "deals"):
            assert [e["id"] for e in exported(store, what)] == [
                e["id"] for e in exported(other, what)
            ]


GIVEN = {"Robert": "Bob", "Elizabeth": "Liz", "José": "Jose", "Omar": "OMAR", "Ida": "Ida"}
FAMILY = "Vale", "Reed", "Müller", "Ash"


@pytest.mark.parametrize("seed", range(6))
def test_each_person_is_one_contact_however_the_files_come(store, seed):
    chance = random.Random(seed)
    names = chance.sample([(given, family) for given in GIVEN for family in FAMILY], 14)
    shared = "desk@mill.example", "x@y.example", "home@gmail.com"
    people = [
        (*name, chance.choice((*shared, f"p{n}@firm{n}.example")), f"555-01{n:02}")
        for n, name in enumerate(names)
    ]

    def file_of(some):
        has_ids, has_phones = chance.random() < 0.5, chance.random() < 0.7
        lines = ["ID,Name,Email,Phone"]
        for number, (given, family, address, phone) in enumerate(some, 1):
            name = chance.choice((f"{given} {family}", f"{GIVEN[given]} {family}"))
            name = chance.choice((name, name, f"{family} {given}"))
            lines.append(f"{number if has_ids else ''},{name},{address},{phone * has_phones}")
        return "\n".join(lines)

    files = [file_of(chance.sample(people, 8)) for _ in range(4)]
    files.append(PEOPLE + "".join(f"{g} {f},{a},{p},\n" for g, f, a, p in people))
    for text in chance.sample(files * 2, len(files) * 2):
        import_csv(store, text)
    found = sorted((*each["emails"], *each["phones"]) for each in exported(store, "contacts"))
    assert found == sorted(person[2:] for person in people)
