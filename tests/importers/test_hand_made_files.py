"""Tables as people keep them by hand, and folders that mix them with other systems' exports."""

from zipfile import ZipFile

import pytest
from sqlalchemy import select

from crm_desktop.db.tables.deals import stages
from crm_desktop.importers.tables.cells import contact_details
from crm_desktop.services.crm.pipelines.editing import add_stage
from tests.importers.files import bring, named, write
from tests.support.mail import exported, import_csv

PROFILE = "https://www.linkedin.com/in/idaroos"
MINE = {
    "backers.csv": "Name,Email\nIda Roos,ida@roos.example\n",
    "backers_all.csv": "Id,Name,Email\n1,Jon Aas,jon@aas.example\n",
    "more/shops.csv": "Company,Website\nLund,lund.example\n",
}
EXPORTS = {
    "salesforce": {
        "Account.csv": "Id,IsDeleted,Name\n001000000000001,0,Fjord\n",
        "User.csv": "Id,LastName,Email\n005000000000001,Own,me@founder.example\n",
        "LoginHistory.csv": "Id,UserId,Status\n0Ya000000000001,005000000000001,Success\n",
    },
    "zoho": {
        "Accounts_001.csv": "Record Id,Account Owner.id,Account Name\n1,9,Fjord\n",
        "Contacts_001.csv": "",
        "Users_001.csv": "Record Id,Last Name,Email\n9,Own,me@founder.example\n",
    },
    "linkedin": {
        "Profile.csv": "First Name,Last Name\nSam,Own\n",
        "Skills.csv": "Name\nRowing\n",
        "Positions.csv": "Company Name,Title\nOldCo,Engineer\n",
        "Receipts_v2.csv": "First Name,Last Name,Total Amount\nSam,Own,5\n",
    },
}


def reachable(store):
    return {name: (each["emails"], each["phones"]) for name, each in named(store).items()}


@pytest.mark.parametrize("way", ["folder", "files", "zip"])
@pytest.mark.parametrize("system", EXPORTS)
def test_own_files_beside_an_export_come_in(store, tmp_path, system, way):
    (folder := tmp_path / "in").joinpath("more").mkdir(parents=True)
    with ZipFile(packed := tmp_path / "in.zip", "w") as file:
        files = [write(folder, name, text) for name, text in (EXPORTS[system] | MINE).items()]
        for path in files:
            file.write(path, path.relative_to(folder))
    bring(store, *{"folder": [folder], "files": files, "zip": [packed]}[way])
    assert set(named(store)) == {"Ida Roos", "Jon Aas"}
    assert set(named(store, "companies")) - {"Fjord"} == {"Roos", "Aas", "Lund"}


@pytest.mark.parametrize(
    "text",
    [
        "Ida Roos,ida@roos.example,020 7946 0011\nJon Aas,jon@aas.example,\n",
        "ida@roos.example\t020 7946 0011\tIda Roos\njon@aas.example\t\tJon Aas\n",
        "Ida Roos;020 7946 0011 / ida@roos.example\nJon Aas;jon@aas.example\n",
        'Name,Contact\nIda Roos,"ida@roos.example, 020 7946 0011"\nJon Aas,jon@aas.example\n',
        "Name,Reach\nIda Roos,E: ida@roos.example T: 020 7946 0011\nJon Aas,jon@aas.example\n",
        "Name,Email,Phone\nIda Roos,020 7946 0011 (mobile),ida@roos.example\n"
        "Jon Aas,jon@aas.example,\n",
        "What is your name?,Your email,Your phone\nIda Roos,ida@roos.example,020 7946 0011\n"
        "Jon Aas,jon@aas.example,\n",
    ],
)
def test_the_same_people_however_they_are_laid_out(store, text):
    assert not import_csv(store, text).partial_rows
    assert reachable(store) == {
        "Ida Roos": (["ida@roos.example"], ["020 7946 0011"]),
        "Jon Aas": (["jon@aas.example"], []),
    }
    assert import_csv(store, text).rows_added == 0


def test_headerless_names_and_companies_are_told_by_the_addresses(store):
    import_csv(store, "Roos,Ida,Fjord,ida.roos@fjord.example\nAas,Jon,Lund,jon.aas@lund.example\n")
    import_csv(store, "Eva Berg,sailor7@gmail.com\nOle Vik,zz@gmail.com\n")
    assert {name: each["company"] for name, each in named(store).items()} == {
        "Ida Roos": "Fjord",
        "Jon Aas": "Lund",
        "Eva Berg": None,
        "Ole Vik": None,
    }


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("M: 07700 900123 / Tel. (020) 7946-0004 x12", ["07700 900123", "(020) 7946-0004 x12"]),
        (f"ida@roos.example | {PROFILE}", ["ida@roos.example", PROFILE]),
        ("+44 (0)20 7946 0011 (work) or i@roos.example", ["+44 (0)20 7946 0011", "i@roos.example"]),
        ("Fax: 020 7946 0011", []),
        ("old 020 7946 0011", []),
        ("ida roos@roos.example", []),
        ("ida@roos.example 2026-03-04", []),
    ],
)
def test_a_cell_is_taken_apart_only_if_it_says_nothing_else(cell, expected):
    assert [text for _, text in contact_details(cell)] == expected


def test_a_number_in_a_remark_on_an_address_is_named(store):
    report = import_csv(store, "Name,Email\nIda Roos,ida@roos.example (her aide: 020 7946 0011)\n")
    assert reachable(store) == {"Ida Roos": (["ida@roos.example"], [])}
    assert "a remark beside an address" in " ".join(report.summary())


def test_digits_under_a_word_for_phone_are_a_phone(store):
    import_csv(store, "Ad;Soyad;Telefon komórkowy;Ciro\nAyşe;Kaya;601 234 567;1200000\n")
    assert reachable(store) == {"Ayşe Kaya": ([], ["601 234 567"])}


def test_ditto_is_the_cell_above(store):
    import_csv(store, "Name,Company,Email\nIda Roos,Fjord,\nJon Aas,〃,\nEva Berg,same as above,\n")
    assert {each["company"] for each in named(store).values()} == {"Fjord"}


def test_a_second_table_under_the_first(store):
    first = "Name,Email,Company\nIda Roos,ida@gmail.com,Fjord\n,,\nJon Aas,,Fjord\n"
    report = import_csv(
        store, f"{first},,\nShops,,\nCompany,Website,Industry\nLund,lund.example,Tea"
    )
    assert (report.rows, set(named(store))) == (3, {"Ida Roos", "Jon Aas"})
    assert named(store, "companies")["Lund"]["industry"] == "Tea"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("案件名,取引先名,フェーズ,金額\nA,丸山商事,受注,50万円", ("won", "500000", "JPY")),
        ("商机名称,客户名称,销售阶段,金额\nA,远山科技,输单,3000元", ("lost", "3000", "CNY")),
        ("거래명,회사,단계,금액\nA,한빛,수주,7000원", ("won", "7000", "KRW")),
        ("Affär;Företag;Steg;Värde\nA;Berg;Förlorad;900 SEK", ("lost", "900", "SEK")),
        ("Сделка;Этап;Сумма\nA;Закрыто и не реализовано;300 руб.", ("lost", "300", "RUB")),
        ("Opportunity,Status,Estimated value\nA,Invoice paid,€40", ("won", "40", "EUR")),
        ("商机名称,阶段,金额\nA,赢单,¥800", ("won", "800", "CNY")),
        ("Deal,Stage,Amount (CAD)\nA,Won,$80", ("won", "80", "CAD")),
        ("Deal,Stage,Amount (EUR)\nA,Won,$80", ("won", "80", "USD")),
        ("Deal,Stage,Estimated value,Amount\nA,Won,€40,€55", ("won", "55", "EUR")),
    ],
)
def test_deals_in_other_words(store, text, expected):
    import_csv(store, text)
    (deal,) = exported(store, "deals")
    assert (deal["name"], deal["status"], deal["amount"], deal["currency"]) == ("A", *expected)


def test_a_log_of_interactions_makes_no_deals(store, tmp_path):
    deals = write(tmp_path, "Deals-Grid view.csv", "Deal,Stage\nPilot,Lead\n")
    log = "Interaction,Type,Date and time,Deal\nKick-off,Call,2026-03-14 14:30,Pilot\n"
    bring(store, deals, write(tmp_path, "Interactions-Grid view.csv", log))
    (deal,), (call,) = exported(store, "deals"), exported(store, "activities")
    assert (call["kind"], call["subject"], call["deal_ids"]) == ("call", "Kick-off", [deal["id"]])


def test_a_win_without_a_date_is_no_later_than_its_last_edit(store):
    import_csv(store, "Deal,Stage,Last modified\nRoof,Won,2024-05-06T10:00:00Z\n")
    assert named(store, "deals")["Roof"]["closed_at"].startswith("2024-05-06")


def test_an_open_stage_keeps_its_meaning_only_if_the_founder_made_it(store):
    import_csv(store, "Deal,Stage,Status\nRoof,Signed,Open\nDoor,Lead,Open\n")
    with store.transaction() as connection:
        pipeline = connection.scalar(select(stages.c.pipeline_id).where(stages.c.name == "Signed"))
    add_stage(store, pipeline, "Paid")
    import_csv(store, "Deal,Stage\nRoof,Signed\nDoor,Paid\n")
    found = {name: each["status"] for name, each in named(store, "deals").items()}
    assert found == {"Roof": "won", "Door": "open"}


@pytest.fixture
def two_accounts(tmp_path):
    people = "Person - ID,Person - Name,Person - Email - Work,Person - Organization\n"
    deals = "Deal - ID,Deal - Title,Deal - Value,Deal - Contact person ID\n"
    for name, firm, deal in (("Ida", "fjord", "Boat"), ("Jon", "lund", "Tea")):
        (folder := tmp_path / firm).mkdir()
        write(folder, "people.csv", f"{people}1,{name} Vik,{name}@{firm}.example,{firm}\n")
        write(folder, "deals.csv", f"{deals}1,{deal},100,1\n")
    return tmp_path / "fjord", tmp_path / "lund"


def people_on_deals(store):
    return {name: each["contacts"] for name, each in named(store, "deals").items()}


def test_two_accounts_in_one_import_keep_their_own_links(store, two_accounts):
    for folders in (two_accounts, two_accounts[::-1]):
        bring(store, *folders)
        assert people_on_deals(store) == {
            "Boat": ["ida@fjord.example"],
            "Tea": ["jon@lund.example"],
        }


def test_an_id_of_two_accounts_goes_by_the_company_or_is_named(store, two_accounts):
    for folder in two_accounts:
        bring(store, folder / "people.csv")
    header = "Deal - ID,Deal - Title,Deal - Organization,Deal - Contact person ID\n"
    assert "Two accounts" not in " ".join(import_csv(store, f"{header}7,Oars,fjord,1\n").summary())
    assert people_on_deals(store) == {"Oars": ["ida@fjord.example"]}
    assert "Two accounts" in " ".join(import_csv(store, f"{header}8,Cups,,1\n").summary())
