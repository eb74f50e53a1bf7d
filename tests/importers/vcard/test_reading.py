import io
from datetime import date
from decimal import Decimal

import pytest
import vobject
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import (
    CustomColumn,
    IncomingRecord,
    RecordMention,
    RejectedRow,
    SkippedValues,
)
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import one_line
from crm_desktop.exporters.vcard import write_vcards
from crm_desktop.importers.vcard.reading import is_vcard, read_vcards

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cards") / "a.vcf"

    def read(data):
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return list(read_vcards(path))

    return read


def card(*lines, version="3.0"):
    return "\r\n".join(["BEGIN:VCARD", f"VERSION:{version}", *lines, "END:VCARD", ""])


def custom(record):
    return {column.label: value for column, value in record.custom.items()}


def test_a_contact(read):
    (ada,) = read(
        card(
            "UID:7",
            "FN:Byron\\, Ada",
            "N:Byron;Ada",
            "EMAIL:b@acme.com",
            "EMAIL;PREF=1:A@acme.com",
            "item1.TEL:555 0100 200",
            "item1.X-ABLabel:_$!<OtherFAX>!$_",
            "ORG:Acme\\; Sons;R&D",
            "X-SOCIALPROFILE;type=linkedin:http://linkedin.com/in/Ada",
            "CATEGORIES:myContacts,VIP",
            "BDAY:1604-12-10",
        )
    )
    assert (ada.source_id, ada.where) == ("vcard:7", "a.vcf, line 1")
    assert ada.values == {
        "name": "Ada Byron",
        "email": ("a@acme.com", "b@acme.com"),
        "employer": "Acme; Sons",
        "company_id": RecordMention(RecordKind.COMPANY, name="Acme; Sons"),
        "linkedin_url": "https://www.linkedin.com/in/ada",
        "tags": ("VIP",),
    }
    assert custom(ada) == {
        "Birthday (no year)": "10 December",
        "Department": "R&D",
        "Fax": "555 0100 200",
    }


def test_companies_and_groups(read):
    uid = "0e7602cc-443e-4b82-b4b1-90f62f99a199"
    acme, bolt = read(
        card(f"UID:{uid.upper()}", "ORG:Acme;", "X-ABShowAs:COMPANY", "URL:www.acme.com")
        + card("KIND:org", "FN:Bolt", "URL:https://facebook.com/bolt", "EMAIL:hi@bolt.io")
        + card("KIND:group", "FN:Suppliers", f"MEMBER:urn:uuid:{uid}")
    )
    assert acme.kind is bolt.kind is RecordKind.COMPANY
    assert acme.values == {"name": "Acme", "domain": ("acme.com",), "tags": ("Suppliers",)}
    assert bolt.values == {"name": "Bolt", "domain": ("bolt.io",)}


def test_a_bad_card_or_value_stops_nothing(read):
    cut, empty, huge, ada, fault, photo = read(
        "BEGIN:VCARD\r\nFN:Cut\r\n"
        + card()
        + card("FN:Big", "NOTE:" + "x" * (1 << 20))
        + card("FN:Ada", "EMAIL:ada", "PHOTO:" + "x" * (3 << 20))
    )
    assert cut == RejectedRow("a.vcf, line 1", "It is cut short: END:VCARD is missing.")
    assert empty == RejectedRow("a.vcf, line 3", "The card has no name, address or phone.")
    assert "1 MB" in huge.cause
    assert photo == SkippedValues("PHOTO", "no field for it")
    assert ada.values == {"name": "Ada"}
    assert fault == RejectedRow(ada.where, "Email: “ada” is not an email address.", kept=True)


def test_version_2_1(read):
    ivan, agent = read(
        card(
            "AGENT:",
            card("FN:Assistant").strip(),
            "FN;CHARSET=windows-1251;QUOTED-PRINTABLE:=C8=E2= \r\n=E0=ED",
            "NOTE:C:\\new",
            version="2.1",
        )
    )
    assert agent.what == "AGENT"
    assert (ivan.values, ivan.note) == ({"name": "Иван"}, "C:\\new")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r", "\r\r\n"])
def test_however_it_was_saved(read, encoding, ending):
    data = card("FN:Zoë Mü", " ller").replace("\r\n", ending).encode(encoding)
    assert [record.values for record in read(data)] == [{"name": "Zoë Müller"}]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1250", ["Łukasz Wiśniewski", "Małgorzata Żak"]), ("cp1251", ["Олег Петров", "Ян"])],
)
def test_a_code_page_is_told_from_the_whole_file(read, encoding, names):
    data = "".join(card(f"FN:{name}") for name in names).encode(encoding)
    assert [record.values["name"] for record in read(data)] == names


def test_a_fold_inside_a_character(read):
    assert read(card("FN:ë").encode().replace(b"\xc3", b"\xc3\r\n "))[0].values == {"name": "ë"}


def test_other_files(read):
    assert read("") == []
    assert not is_vcard(b"From: a@acme.com\n\nBEGIN:VCARD\n")
    assert not is_vcard(b"name,email\n")


lines = st.text(st.sampled_from('ab \\,;:"nNé李😀=^'), max_size=90).map(one_line).filter(bool)
typed_values = (
    lines
    | st.booleans()
    | st.dates()
    | st.decimals(-(10**9), 10**9, places=2)
    | st.tuples(lines, lines).map("\n".join)
)
contacts = st.fixed_dictionaries(
    {
        "id": st.uuids(),
        "name": lines,
        "emails": st.lists(st.sampled_from(["a@acme.com", "o'b+c@bolt.io"]), unique=True),
        "phones": st.lists(st.sampled_from(["+1 415-937-3419 ext. 2", "555 0100"]), unique=True),
        "title": st.none() | lines,
        "employer": st.none() | lines,
        "company": st.none() | lines,
        "linkedin_url": st.sampled_from([None, "https://www.linkedin.com/in/ada"]),
        "tags": st.lists(lines | st.just("My Contacts"), unique=True, max_size=3),
        "links": st.lists(st.just("https://github.com/ada"), max_size=1),
        "custom": st.dictionaries(lines | st.just("Birthday"), typed_values, max_size=4),
    }
)


def written(items, *columns):
    out = io.StringIO(newline="")
    write_vcards(items, out, columns)
    return out.getvalue()


@seeded
@given(contacts)
def test_round_trip(read, item):
    text = written([item])
    (record,) = read(text)
    expected = {key: item[key] for key in ("name", "title", "employer", "linkedin_url")} | {
        "email": tuple(item["emails"]),
        "phone": tuple(item["phones"]),
        "tags": tuple(item["tags"]),
        "links": tuple(item["links"]),
        "company_id": item["company"] and RecordMention(RecordKind.COMPANY, name=item["company"]),
    }
    assert record.values == {key: value for key, value in expected.items() if value}
    assert (record.source_id, custom(record)) == (f"crm:{item['id']}", item["custom"])
    assert max(map(len, text.encode().split(b"\r\n"))) <= 75
    assert vobject.readOne(text, validate=True).fn.value == item["name"]


def test_custom_fields_keep_their_types(read):
    tier = CustomColumn("Tier", FieldType.SELECT, ("A; top", "B"))
    site = CustomColumn("Website", FieldType.URL)
    fields = {
        tier: "B",
        site: "https://acme.com",
        CustomColumn("Birthday", FieldType.DATE): date(1990, 1, 2),
        CustomColumn("Seats", FieldType.NUMBER): Decimal(0),
    }
    item = {"id": "0e7602cc-443e-4b82-b4b1-90f62f99a199", "name": "Ada"}
    text = written([item | {"custom": {c.label: v for c, v in fields.items()}}], tier, site)
    assert read(text)[0].custom == fields
    assert "BDAY:1990-01-02\r\n" in text


@seeded
@given(st.lists(st.tuples(st.integers(14, 220), st.binary(max_size=4)), max_size=8))
def test_damage_never_crashes(read, edits):
    data = bytearray(
        card(
            "N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=C3=91;A",
            'TEL;TYPE="work,voice";PREF=1:tel:+1-418-656-9254',
            "BDAY:--0203",
            "URL:http\\://acme.com",
            "NOTE;ENCODING=b:aGk=",
        ).encode()
    )
    for place, noise in edits:
        data[place : place + 1] = noise
    found = read(bytes(data))
    assert found
    assert all(isinstance(each, IncomingRecord | RejectedRow | SkippedValues) for each in found)
