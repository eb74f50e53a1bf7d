"""Each property of a card is stored, or is named."""

import io
from datetime import UTC, date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop.domain.incoming import IncomingActivity, RejectedRow, SkippedValues
from crm_desktop.domain.phones import phone_key, tidy_phone
from crm_desktop.exporters.vcard import write_vcards
from crm_desktop.importers.ical import read_calendar
from crm_desktop.importers.vcard.ldif import is_ldif, read_ldif
from crm_desktop.importers.vcard.reading import read_vcards

# Each has a place for a number, by which its value is known again.
PROPERTIES = """FN:Name{} N:Family{};Given N:;;;Title{}; NICKNAME:nick{} ORG:Firm{} ORG:Firm;Unit{}
TITLE:Job{} ROLE:Role{} EMAIL:a{}@fjord.example EMAIL;TYPE=HOME:b{}@fjord.example TEL:020794{}
TEL;TYPE=FAX:020795{} TEL;TYPE=WORK,FAX:020796{} TEL:+442079460001,{} TEL:{} ADR:;;Street{};Oslo
ADR;TYPE=HOME:;;Lane{} URL:https://site{}.example URL:https://linkedin.com/in/p{} URL:not{}
X-SOCIALPROFILE:https://x.com/u{} X-SOCIALPROFILE:x-apple:u{} IMPP:xmpp:u{} NOTE:note{}
CATEGORIES:tag{} ANNIVERSARY:year{} X-ABRELATEDNAMES:Kin{} GEO:1;{} PHOTO:p{} X-OTHER:o{}""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cards") / "a.vcf"

    def read(*lines):
        path.write_text("\n".join(["BEGIN:VCARD", *lines, "END:VCARD"]), encoding="utf-8")
        return list(read_vcards(path))

    return read


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PROPERTIES), max_size=14), st.sampled_from(["individual", "org"]))
def test_every_property_is_stored_or_named(read, forms, kind):
    lines = {str(number): form.format(number) for number, form in enumerate(forms, 71001)}
    found = read(f"KIND:{kind}", "FN:Ida Roos", *lines.values())
    named = [each.what for each in found if isinstance(each, SkippedValues)]
    for number, line in lines.items():
        assert number in str(found) or line.partition(":")[0] in named, line


def test_placeholders_are_named_and_not_stored(read):
    ida, *rest = read("FN:Ida", "ORG:Self-employed", "EMAIL:none@none.com", "TEL:000-000-0000")
    assert ida.values == {"name": "Ida"}
    assert set(rest) == {SkippedValues(name, "placeholder") for name in ("ORG", "EMAIL", "TEL")}


def test_labels_addresses_and_links_come_back(read):
    (ida,) = read(
        "FN:Ida Roos",
        "EMAIL;TYPE=INTERNET,HOME:ida@roos.example",
        "TEL;TYPE=WORK;TYPE=CELL:+44 20 7946 0001",
        "a.TEL:+44 20 7946 0002",
        "a.X-ABLabel:Boat",
        "TEL;TYPE=HOME,FAX:+44 20 7946 0003",
        "ADR;TYPE=WORK:;;1 Quay;Bergen",
        "ADR;TYPE=WORK:;;2 Pier;Oslo",
        "URL:https://roos.example",
        "URL:https://fjord.example/ida",
    )
    assert list(ida.labels.values()) == ["home", "work, cell", "Boat"]
    item = {
        "id": "0e7602cc-443e-4b82-b4b1-90f62f99a199",
        "name": "Ida Roos",
        "emails": ida.values["email"],
        "phones": ida.values["phone"],
        "links": ida.values["links"],
        "labels": ida.labels,
        "private": True,
        "custom": {column.label: value for column, value in ida.custom.items()},
    }
    write_vcards([item], out := io.StringIO(), ida.custom)
    lines = out.getvalue().splitlines()
    assert {"ADR;TYPE=WORK:;;2 Pier\\, Oslo;;;;", "TEL;TYPE=HOME,FAX:+44 20 7946 0003"} < set(lines)
    (again,) = read(*lines[1:-1])
    assert again.values == ida.values | {"private": True}
    assert (again.labels, again.custom) == (ida.labels, ida.custom)


@pytest.mark.parametrize(
    ("dialled", "kept"),
    [
        (";12", " ext. 12"),
        (",,345#", " ext. 345"),
        ("p6", " ext. 6"),
        (";ext=78", " ext. 78"),
        (",,98765432#,1", ",,98765432#,1"),
    ],
)
def test_pauses_and_extensions(dialled, kept):
    phone = tidy_phone(f"+442079460001{dialled}")
    assert phone == tidy_phone(phone) == f"+44 20 7946 0001{kept}"
    assert phone_key(phone) == phone_key("020 7946 0001")


def test_two_numbers_are_not_one_with_a_pause():
    assert tidy_phone("02079460001,02079460002") is None


def test_ldif(tmp_path):
    data = (
        b"version: 1\n\ndn: cn=Roos, Ida,mail=ida@roos.example\nobjectclass: person\n"
        b"cn:: SWRhIFLDuHM=\nmail: ida@ro\n os.example\no: Fjord\nmobile: +442079460001\n"
        b"mozillaHomeLocalityName: Bergen\nbirthmonth: 3\nbirthday: 4\nnsAIMid: ida\n\n"
        b"dn: cn=Bad\nno colon\n\n"
        b"dn: cn=Crew\nobjectclass: groupOfNames\ncn: Crew\n"
        b"member: cn=Roos, Ida,mail=ida@roos.example\n"
    )
    assert is_ldif(data)
    (path := tmp_path / "book.ldif").write_bytes(data)
    bad, ida, left_out = read_ldif(path)
    assert bad == RejectedRow("book.ldif, line 15", "The entry is not valid LDIF.")
    assert [ida.values[key] for key in ("name", "email", "employer", "tags")] == [
        *("Ida Røs", ("ida@roos.example",), "Fjord", ("Crew",))
    ]
    assert list(ida.custom.values()) == ["4 March", "Bergen"]
    assert left_out.what == "nsaimid"


@pytest.mark.parametrize(
    ("start", "rule", "years"),
    [
        (";VALUE=DATE:16040610", "FREQ=YEARLY", [2026, 2027]),
        (":16010610T090000", "FREQ=YEARLY", [2026, 2027]),
        (";VALUE=DATE:19710610", "FREQ=YEARLY;BYMONTH=6", [2026, 2027]),
        (";VALUE=DATE:16040610", "", []),
        (";VALUE=DATE:20190610", "FREQ=YEARLY;COUNT=2", [2019, 2020]),
        (":20240610T090000", "FREQ=YEARLY", [2024, 2025, 2026, 2027]),
    ],
)
def test_a_birthday_is_not_a_lifetime_of_meetings(start, rule, years):
    event = f"BEGIN:VEVENT\nUID:1\nDTSTART{start}\nRRULE:{rule}\nEND:VEVENT"
    data = f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n".encode()
    found = list(read_calendar(data, "a.ics", today=date(2027, 1, 2), zone=UTC))
    assert [each.at.year for each in found if isinstance(each, IncomingActivity)] == years
