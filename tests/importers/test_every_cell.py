"""Each cell of a table is stored where it belongs, or is named in the summary."""

import csv
import io
import json
import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from crm_desktop.cli.main import main
from tests.importers.files import bring, named, write
from tests.support.mail import exported
from tests.support.records import options_for


@pytest.fixture
def load(store, tmp_path):
    return lambda text, name="list.csv": bring(store, write(tmp_path, name, text))


def left_out(report):
    return sum(map(Counter, report.left_out.values()), Counter())


def word(rng):
    return "".join(rng.choices("bcdfgklmprstvz", k=9)).title()


VALUES = {
    "word": word,
    "address": lambda rng: f"{word(rng)}@{word(rng)}.example".lower(),
    "phone": lambda rng: f"415-{rng.randrange(200, 999)}-{rng.randrange(1000, 9999)}",
    "day": lambda rng: (
        f"{rng.randrange(1950, 2026)}-0{rng.randrange(1, 9)}-{rng.randrange(10, 28)}"
    ),
    "long": lambda rng: word(rng) * 70,
    "placeholder": lambda rng: rng.choice(["N/A", "-", "unknown", "TBD"]),
}
PEOPLE = {
    "word": "First Name,Last Name,Contact,Company,Account,Title,Role,Notes,Comments,Tags,Tier,tier"
    ",Contact 2 Name,Contact owner,Industry,Employer,Display Name",
    "address": "Email,Email 2,Contact 2 Email,Assistant",
    "phone": "Phone,Mobile,Fax,Contact 2 Phone",
    "day": "Last Contact,Last Activity Date,Birthday",
}
DEALS = {
    "word": "Stage,Status,Company,Account,Contact,Lost reason,Notes,Tags,Deal owner,Source,Title",
    "address": "Email,Contact email",
    "phone": "Phone",
    "day": "Close date,Renewal",
}


@pytest.mark.parametrize("seed", range(24))
def test_each_cell_is_stored_or_counted_under_its_column(store, load, seed):
    rng = random.Random(seed)
    first, pool = ("Deal Name", DEALS) if seed % 3 == 0 else ("Name", PEOPLE)
    offered = [(name, kind) for kind, names in pool.items() for name in names.split(",")]
    columns = dict(rng.sample(offered, rng.randrange(3, 11)))
    for name in rng.sample(sorted(columns), 2):  # under a header that misleads
        columns[name] = rng.choice(list(VALUES))
    rows = [
        {first: f"{word(rng)} {word(rng)}", "Record ID" if seed % 4 == 1 else "Ref": f"r{number}"}
        | {
            name: rng.choices(
                [VALUES[kind](rng), "", rng.choice([*VALUES.values()])(rng)], (7, 2, 1)
            )[0]
            for name, kind in columns.items()
        }
        for number in range(6)
    ]
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    report = load(text.getvalue(), "deals.csv" if pool is DEALS else "people.csv")
    kinds = "contacts", "companies", "deals", "activities"
    stored = json.dumps([exported(store, kind) for kind in kinds], default=str).lower()
    assert (report.rows_added, report.bad_rows) == (6, 0)
    told = "\n".join(report.summary() + report.details())
    for name in columns:
        missing = [row[name] for row in rows if row[name].lower() not in stored]
        assert len(missing) <= left_out(report).get(name, 0), (name, missing)
        assert not missing or f"“{name}”" in told


def test_what_is_left_out_is_named(load):
    report = load(
        "Our list\n\nFull name,Email,Company,Phone,First name\n"
        "Ann Lee,noemail@noemail.com,Self-employed,000-000-0000,Annabel\n"
        "Li Na,noemail@noemail.com,N/A,soon,Na\nTotal,2\n"
    )
    assert left_out(report) == {
        "list.csv": 2, "Email": 2, "Company": 2, "Phone": 2, "First name": 1
    }  # fmt: skip
    assert (report.contacts, report.companies, report.is_complete) == (2, 0, False)
    assert "Left out (could not be read): 1 of “Phone”." in report.summary()


def test_a_time_that_a_date_field_cannot_hold_is_named(store, load):
    rows = "Name,Demo held\nAnn Lee,2026-03-04 14:30\nBo Ray,2026-03-05 00:00:00\n"
    report = load(rows, "contacts.csv")
    assert left_out(report) == {"Demo held": 1}
    days = [each["custom"]["Demo held"] for each in exported(store, "contacts")]
    assert sorted(days) == ["2026-03-04", "2026-03-05"]


def test_a_file_of_which_nothing_came_in_is_a_failure(store, tmp_path, capsys):
    path = write(tmp_path, "bad.csv", "Name,Email,Phone\n,no address,555 0101\n")
    assert main([*options_for(store), "import", str(path)]) == 1
    assert "Could not import bad.csv" in capsys.readouterr().out


def test_values_overrule_a_header(store, load):
    load(
        "Name,Contact,Reach,First Contact,Surname,Company,Account,Owner,Page\n"
        "Ines Roy,+44 20 7946 0111,ines@x.example,2025-03-04,2026-01-02,Fern,Gold,me@own.example,"
        "linkedin.com/in/ines\n"
    )
    ines = named(store)["Ines Roy"]
    assert (ines["phones"], ines["emails"]) == (["+44 20 7946 0111"], ["ines@x.example"])
    assert (ines["company"], ines["linkedin_url"][-4:]) == ("Fern", "ines")
    assert set(ines["custom"]) == {"First Contact (imported)", "Surname", "Account", "Owner"}


@pytest.mark.parametrize(
    "header",
    [
        "Vorname,Nachname,Primäre E-Mail-Adresse,Mobil-Tel.-Nr.,Arbeitstitel,Organisation",
        "Prénom,Nom de famille,Adresse électronique principale,Tél. personnel,Profession,Société",
        "Nombre,Apellidos,Correo electrónico principal,Teléfono (Trabajo),Puesto,Organización",
        "名,姓,電子メール アドレス,勤務先電話番号,役職,組織",
        "名,姓,电子邮件地址,移动电话,职务,单位",
        "이름,성,전자 메일 주소,휴대폰,직함,회사",
    ],
)
def test_headers_in_other_languages(store, load, header):
    load(f"{header}\nInes,Roy,i@x.example,4155550111,CTO,Fern\n")
    ines = named(store)["Ines Roy"]
    assert (ines["phones"], ines["title"], ines["company"]) == (["4155550111"], "CTO", "Fern")
    assert (ines["emails"], ines["custom"]) == (["i@x.example"], {})


def test_addresses_show_the_names_under_unknown_headers(store, load):
    load("Keresztnév,Vezetéknév,Cím,Cég\nInes,Roy,ines.roy@fernworks.example,Fernworks\n")
    assert named(store)["Ines Roy"]["employer"] == "Fernworks"


def test_family_names_come_first_in_east_asia(store, load):
    load("First name,Last name\n健太,高橋\n伟,王\n민준,김\nジョン,スミス\nNan,Null\n")
    assert set(named(store)) == {"高橋 健太", "王伟", "김민준", "ジョン スミス", "Nan Null"}


@pytest.mark.parametrize(
    "header",
    [
        "Company,Contact 1,Contact 1 Email,Contact 2,Contact 2 Email",
        "Company,Name,Email,Name,Email",
        "Company,Primary Contact,Email,Secondary Contact,Secondary Email",
        "Deal,Contact 1 Name,Contact 1 Email,Contact 2 Name,Contact 2 Email",
    ],
)
def test_two_people_in_a_row(store, load, header):
    load(f"{header}\nFern,Ines Roy,i@x.example,Tom Oak,t@x.example\nTern,,,Uma Fox,u@y.example\n")
    found = {name: person["emails"] for name, person in named(store).items()}
    assert found == {
        "Ines Roy": ["i@x.example"],
        "Tom Oak": ["t@x.example"],
        "Uma Fox": ["u@y.example"],
    }


@pytest.mark.parametrize(
    "text",
    [
        "i@x.example\nt@y.example\n",
        "i@x.example; t@y.example",
        'Ines Roy <i@x.example>, "Oak, Tom" <t@y.example>\n',
        "Subscribers\ni@x.example\nt@y.example\n",
    ],
)
def test_addresses_alone(store, load, text):
    assert load(text).rows_added == 2
    assert sorted(one["emails"][0] for one in named(store).values()) == [
        "i@x.example",
        "t@y.example",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Subject,Start Date,Start Time,End Date,End Time,All day event,Required Attendees\n"
        "Review,5/20/2026,4:15:00 PM,5/20/2026,5:00:00 PM,False,Ines Roy\n",
        "Betreff,Beginnt am,Beginnt um,Endet am,Endet um,Ganztägiges Ereignis,Teilnehmer\n"
        "Review,20.5.2026,16:15:00,20.5.2026,17:00:00,Aus,Ines Roy\n",
    ],
)
def test_a_calendar_with_days_and_times_apart(store, load, text):
    load(text)
    (meeting,) = exported(store, "activities")
    times = [datetime.fromisoformat(meeting[key]) for key in ("at", "ends_at")]
    assert times == [datetime(2026, 5, 20, *at).astimezone(UTC) for at in ((16, 15), (17, 0))]
    assert (meeting["kind"], meeting["body"]) == ("meeting", "Guests: Ines Roy")


def test_stages_by_what_they_mean(store, load):
    load(
        "Deal,Stage,Status,Probability\nA,Lost - no budget,,\nB,Signed,,\nC,Not signed yet,,\n"
        "D,Signed,Open,\nE,Demo,Closed,0\nF,Closed,,100\nG,Demo,Won,\n"
    )
    deals = named(store, "deals")
    outcomes = [deals[name]["status"] for name in "ABCDEFG"]
    assert outcomes == ["lost", "won", "open", "open", "lost", "won", "won"]
    assert deals["A"]["close_reason"] == "Lost - no budget"


def test_an_old_address_is_a_former_one(store, load):
    load("Name,Email,Old email\nInes Roy,i@x.example,ines@old.example\n")
    ines = named(store)["Ines Roy"]
    assert (ines["emails"], ines["former_emails"]) == (["i@x.example"], ["ines@old.example"])
