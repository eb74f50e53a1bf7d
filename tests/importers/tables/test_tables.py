"""Tables as people make and save them."""

import csv
import io
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from unicodedata import normalize

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from crm_desktop import CrmError
from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import CustomColumn, IncomingRecord, RejectedRow
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.spreadsheet import guard, unguard
from crm_desktop.importers.tables import (
    DroppedColumn,
    FieldTarget,
    RowPart,
    TablePlan,
    describe_target,
    open_tables,
    opening,
    propose_plan,
    read_table,
)

LIST = "Name,Email,Job title,Company\nHélène Muñoz,H@x.example,CTO,Société Générale\n"
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "list.csv"

    def sheet(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_tables(path)[0]

    return sheet


@pytest.fixture(scope="module")
def load(sheet):
    def load(content, **options):
        table = sheet(content)
        return list(read_table(table, propose_plan(table, **options)))

    return load


def values(records, key):
    return [record.values.get(key) for record in records if isinstance(record, IncomingRecord)]


@pytest.mark.parametrize(
    "content",
    [
        *(LIST.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(LIST.replace("\n", newline) for newline in ("\r\n", "\r", "\r\r\n", "\n,,,\n\n")),
        *(LIST.replace(",", delimiter) for delimiter in (";", "\t", ", ")),
        normalize("NFD", LIST),
        LIST.encode("utf-8-sig") + b"Total\xff\n",
        "sep=;\n" + LIST.replace(",", ";"),
        'Contact\n"Exported on Monday, by Sam"\n\n' + LIST,
        LIST + "\nTotal,1\nConfidential Information - Do Not Distribute\n",
        LIST + "Name,Email,Job title,Company\n",
        LIST.replace("Name,Email,Job title", " FULL_NAME ,E-mail Address (work),Position*"),
        LIST.replace("Name,Email,Job title,Company", "Nom complet,Courriel,Poste,Société"),
        LIST.replace("Name,Email,Job title,Company", "氏名,メールアドレス,役職,会社名"),
        LIST.replace("Company", "Company,Notes,,"),
        LIST.replace("Company\n", "Company\n(full),(work),,\n"),
        LIST.replace("Hélène", '"Hélène'),
        f"```csv\n{LIST}```\n",
    ],
)
def test_a_list_as_people_save_it(load, content):
    (record,) = load(content)
    assert record.values.pop("company_id").name == "Société Générale"
    assert record.values == {
        "name": "Hélène Muñoz",
        "email": ("h@x.example",),
        "title": "CTO",
        "employer": "Société Générale",
    }


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("Name,Email,Stage", "contacts"),
        ("Name,Phone", "contacts"),
        ("Name,Company,Website", "contacts"),
        ("Name,Website,Phone", "companies"),
        ("Firma;Branche;Ort", "companies"),
        ("Company,Contact,Email,Stage,Amount", "deals"),
        ("Nom de l'affaire;Montant;Étape", "deals"),
        ("Task,Due date,Contact", "tasks"),
        ("Date,Contact,Note", "notes"),
    ],
)
def test_what_the_rows_are(sheet, header, kind):
    plan = propose_plan(sheet(header))
    assert (plan.kind, plan.kind_is_guess, plan.row_count) == (kind, False, 0)


@pytest.mark.parametrize(
    ("name", "header", "kind"),
    [("Companies.csv", "Name,Notes", "companies"), ("Pipeline.csv", "Name,Email", "contacts")],
)
def test_a_files_name_helps_where_its_headers_do_not(tmp_path, name, header, kind):
    (tmp_path / name).write_text(header)
    assert propose_plan(*open_tables(tmp_path / name)).kind == kind


def test_japanese_excel(load):
    rows = "山田 太郎,a@x.example,株式会社サンプル\n佐藤,b@x.example,佐藤\n" * 20
    assert values(load(f"Name,Email,Company\n{rows}".encode("cp932")), "name")[0] == "山田 太郎"


def test_bare_names_could_be_anything(load):
    with pytest.raises(CrmError, match="--as contacts or --as companies or --as deals"):
        load("Name,Notes\nFern,warm\n")
    assert load("Name,Notes\nFern,warm\n", kind="companies")[0].kind is RecordKind.COMPANY


def test_addresses_are_found_under_any_header(load):
    (record,) = load("Jina,Barua pepe\nAnn,ann@x.example\n")
    assert (record.values, list(record.custom.values())) == ({"email": ("ann@x.example",)}, ["Ann"])


@pytest.mark.parametrize(
    "content",
    [
        "Vorname;Name\nAnn;Lee",
        "Name,Surname\nAnn,Lee",
        "Name,First name\nAnn Lee,Ann",
        'Email\n"Ann Lee <ann@x.example>"',
    ],
)
def test_names(load, content):
    assert values(load(content), "name") == ["Ann Lee"]


def test_mr_is_not_a_job_title(load):
    records = load("Title,First Name,Last Name,Job Title\nDr,Ann,Lee,CEO\nCapt.,Bo,Ek,\n")
    assert values(records, "title") == ["CEO", None]
    assert values(load("Name,Title\nAnn,CEO\nBo,Mr.\n"), "title") == ["CEO", None]


def test_several_values_in_cells_and_columns(load):
    (record,) = load(
        "Email,Email 2,Phone,Business Fax,URL\n"
        '"a@x.example; B <b@x.example>",a@x.example ::: c@x.example,'
        '"+1 415 555 0101, +1 415 555 0102",+1 415 555 0103,linkedin.com/in/Ann/\n'
    )
    assert record.values["email"] == ("a@x.example", "b@x.example", "c@x.example")
    assert [phone[-4:] for phone in record.values["phone"]] == ["0101", "0102"]
    assert record.values["linkedin_url"] == "https://www.linkedin.com/in/ann"


def test_a_semicolon_before_an_extension_parts_no_phones(load):
    (record,) = load('Name,Phone\nAnn,"+1 415 555 0101;5678;415 555 0102"\n')
    assert record.values["phone"] == ("+1 415-555-0101 ext. 5678", "415 555 0102")


def test_bad_rows_are_named_by_line_and_cost_nothing_else(load):
    found = load(
        'Name,Email,Phone\n"Ann\nLee",n/a,\nBo,bo at x,\n,,555 0101\n"Cy,c@x.example,,x\n'
        'Lee, Di,d@x.example,5550101\n"Ed",e@x.example,1.23457E+11\n,fay lee@x.example,\n'
    )
    bad = {int(one.where.split()[-1]): one for one in found if isinstance(one, RejectedRow)}
    assert {line: one.kept for line, one in bad.items()} == {
        4: True, 5: False, 6: False, 7: False, 8: True, 9: False
    }  # fmt: skip
    assert "1.23457E+11" in bad[8].cause
    assert bad[4].cells == {"Name": "Bo", "Email": "bo at x", "Phone": ""}
    assert values(found, "name") == ["Ann Lee", "Bo", "Ed"]


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-25", "25/3/26", "3/25/2026 11:30 PM", "25.03.2026 09:05", "2026/03/25"),
        *("20260325", "46106", "46106,5", "25-Mar-26", "March 25th, 2026", "25. März 2026"),
        *("Wed, 25 Mar 2026 23:00:00 -0800", "2026年3月25日", "mercredi 25 mars 2026"),
        *("25 de marzo de 2026", "25 марта 2026 г.", "2026-03-25T23:00:00Z"),
    ],
)
def test_any_spelling_of_a_date(load, written):
    assert values(load(f"Deal\tClose date\nA\t{written}"), "close_date") == [date(2026, 3, 25)]


@pytest.mark.parametrize(
    ("written", "amount", "currency"),
    [
        ("1.234,50 €", "1234.5", "EUR"),
        ("CHF 1'234.50", "1234.5", "CHF"),
        ("1\u202f234,5", "1234.5", None),
        ("$1,200", "1200", "USD"),
        ("₹12,34,567", "1234567", "INR"),
        ("(1,200.00)", "-1200", None),
        ("£1.5k", "1500", "GBP"),
        ("2bn", "2000000000", None),
        ("$1.5MM", "1500000", "USD"),
        ("1,2 Mio. €", "1200000", "EUR"),
        ("300万円", "3000000", "JPY"),
        ("0,125", "0.125", None),
        ("１２００", "1200", None),
    ],
)
def test_any_spelling_of_an_amount(load, written, amount, currency):
    (deal,) = load(f"Deal\tAmount\nA\t{written}")
    assert (deal.values["amount"], deal.values.get("currency")) == (Decimal(amount), currency)


@pytest.mark.parametrize("written", ["1,23,4", "1.2.3", "10-20", "about 5", "XYZ 5"])
def test_what_is_no_amount_is_reported(load, written):
    deal, fault = load(f"Deal\tAmount\nA\t{written}")
    assert ("amount" in deal.values, fault.kept) == (False, True)


def test_an_amounts_own_currency_beats_its_rows(load):
    deals = load("Deal,Amount,Currency\nA,€100,USD\nB,$5,CAD\nC,7,GBP\n")
    assert values(deals, "currency") == ["EUR", "CAD", "GBP"]


def test_each_column_decides_its_own_order_and_helps_the_others(load):
    header = "Deal,Close date,Created\n"
    first, _ = load(header + "A,01/02/2026,01/02/2026\nB,13/02/2026,02/13/2026\n")
    assert first.values["close_date"] == date(2026, 2, 1)
    assert first.values["created_at"] == datetime(2026, 1, 2).astimezone(UTC)
    assert values(load(header + "A,01/02/2026,02/13/2026\n"), "close_date") == [date(2026, 1, 2)]
    late = "Deal,Close date\n" + "A,01/02/2026\n" * 2500 + "B,02/13/2026\n"
    assert values(load(late), "close_date")[0] == date(2026, 1, 2)


def test_what_stays_ambiguous_is_asked(sheet):
    table = sheet("Deal;Amount;Close date\nA;5;03/03/2026\nB;1.234;01/02/2026\n")
    plan = propose_plan(table)
    assert [(q.option, q.column, q.example) for q in plan.questions] == [
        ("decimal-mark", 1, (3, "1.234")),
        ("date-order", 2, (3, "01/02/2026")),
    ]
    with pytest.raises(CrmError, match=r"line 3: “01/02/2026”.*“Close date”.*--date-order dmy"):
        read_table(table, plan)
    settled = plan.with_date_order("mdy").with_decimal_mark(",")
    _, deal = read_table(table, settled)
    assert (deal.values["amount"], deal.values["close_date"]) == (1234, date(2026, 1, 2))


def test_custom_fields_get_the_type_that_loses_nothing(load):
    rows = (
        f"a{n}@x.example,{n}.5,2026-01-{n + 10},yes,{'AB'[n % 2]},0{n}134,"
        f"https://x.example/{n},{n or 'few'}"
        for n in range(10)
    )
    record, *_ = load("Email,Score,Met,Paid,Tier,Area,Deck,Seats\n" + "\n".join(rows))
    types = [column.type for column in record.custom]
    assert types == ["number", "date", "checkbox", "select", "text", "url", "text"]
    known = CustomColumn("SCORE", FieldType.TEXT)
    (record,) = load("Email,Score\na@x.example,1.50", known_custom={RecordKind.CONTACT: [known]})
    assert record.custom == {known: "1.50"}


def test_corrections_are_remembered_for_the_same_headers(sheet):
    plan = propose_plan(sheet("Email,Does,Secret\na@x.example,CTO,x\n"))
    title = FieldTarget(RowPart.CONTACTS, "title")
    assert {"Title", "Company: Name", "Does (custom, text)", "Not imported"} <= {
        describe_target(target, plan.kind) for target in plan.targets(1)
    }
    saved = plan.with_target(1, title).with_target(2, DroppedColumn.BY_FOUNDER).to_json()
    table = sheet("SECRET,Email,Does\ny,b@x.example,CEO\n")
    again = propose_plan(table)
    assert again.signature == plan.signature
    (record,) = read_table(table, again.with_corrections_of(TablePlan.from_json(saved)))
    assert (record.values["title"], record.custom) == ("CEO", {})


def write_workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for (line, column), row in rows.items():
                page.write_row(line, column, row)
    return path


def test_every_sheet_of_a_workbook(tmp_path):
    sheets = {
        "Read me": {(0, 0): ["Ask Sam before you change this"]},
        "People": {(0, 0): ["Name", "Phone"], (1, 0): ["Ann", 4155550101]},
        "Blank": {},
        "Q1": {(2, 1): ["Deal", "Amount", "Close date"], (3, 1): ["A", 1.234, date(2026, 2, 1)]},
    }
    tables = open_tables(write_workbook(tmp_path / "crm.xlsx", sheets))
    remark, ann, deal = (one for table in tables for one in read_table(table, propose_plan(table)))
    assert (remark.where, remark.kept) == ("crm.xlsx, sheet Read me", False)
    assert ann.values["phone"] == ("4155550101",)
    assert deal.where == "crm.xlsx, sheet Q1, line 4"
    assert deal.values == {"name": "A", "amount": Decimal("1.234"), "close_date": date(2026, 2, 1)}


def test_a_far_off_cell_is_refused_before_it_fills_memory(tmp_path):
    rows = {(0, 0): ["Name"], (1_000_000, 900): ["x"]}
    with pytest.raises(CrmError, match="limit of 10,000,000 cells"):
        open_tables(write_workbook(tmp_path / "far.xlsx", {"A": rows}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04...", "damaged"),
        (b"\xd0\xcf\x11\xe0...", "damaged"),
        (b"%PDF-1.7", "PDF"),
        (bytes(range(256)) * 4, "binary"),
        (b"Pears,12\nPlums,7\n", "no header row"),
        (b"Dear Ann,\nthank you, and see you soon.\n", "no header row"),
        (b'{"name": "Ann"}', "not an array"),
        (b'[{"name": ', "not valid JSON"),
        (b"Name" + b",x" * 1000, "limit is 1,000"),
        (b"Name\n" * 1000, "limit of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_at_once(sheet, monkeypatch, content, cause):
    monkeypatch.setattr(opening, "MAX_FILE_BYTES", 4000)
    with pytest.raises(CrmError, match=cause):
        sheet(content)


@pytest.mark.parametrize("content", ["", "\ufeff\n", "[]"])
def test_an_empty_file_is_fine(tmp_path, content):
    (path := tmp_path / "none").write_bytes(content.encode())
    assert open_tables(path) == []


@seeded
@given(st.text("'=+-@ a\t＝", max_size=5))
def test_a_guard_comes_off_again(text):
    assert not guard(text).lstrip().startswith(tuple("=+-@＝"))
    assert unguard(guard(text)) == text


HEADERS = [
    "Name,Email,Phone,Other",
    "Deal,Amount,Close date,Contact,Currency,Probability",
    "Task,Due date,Date,Contact",
    "Record ID,Deal Name,Associated Contact,Associated Contact IDs",
]
PIECES = [*"a@.,,,;\"<(\n\r\0 1/-:'$²٣´", "13", "2026", "may", "e9", "a@x.example", "1/2/26"]


@seeded
@given(st.sampled_from(HEADERS), st.lists(st.sampled_from(PIECES), max_size=40))
def test_no_row_raises(sheet, header, pieces):
    table = sheet(f"{header}\n{''.join(pieces)}")
    plan = propose_plan(table).with_date_order("dmy").with_decimal_mark(",")
    assert all(not one.where.endswith("line 1") for one in read_table(table, plan))


DEALS = st.lists(
    st.tuples(
        st.text('a ,;"', max_size=6).map("Société {}x".format),
        st.decimals(0, 10**7, places=2),
        st.dates(date(1990, 1, 1), date(2040, 1, 1)),
    ),
    max_size=4,
)


@seeded
@given(
    DEALS,
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["", "My deals\n\n"]),
)
def test_a_variant_reads_as_the_clean_file(load, deals, delimiter, encoding, days, marks, title):
    def written(delimiter, amount, days):
        text = io.StringIO()
        rows = [*deals, ("Last", Decimal("1000.50"), date(2026, 3, 25))]
        rows = [(name, amount(number), day.strftime(days)) for name, number, day in rows]
        csv.writer(text, delimiter=delimiter).writerows([("Deal", "Amount", "Close date"), *rows])
        return text.getvalue()

    local = written(delimiter, lambda n: f"{n:,}".translate(str.maketrans(",.", marks)), days)
    variant, clean = load((title + local).encode(encoding)), load(written(",", str, "%Y-%m-%d"))
    assert [replace(one, where="") for one in variant] == [replace(one, where="") for one in clean]
    assert len(clean) == len(deals) + 1


@pytest.mark.parametrize(
    ("header", "amounts", "currencies"),
    [
        ("Amount", ["500", "€1200", "30 EUR"], ["EUR", "EUR", "EUR"]),
        ("Amount", ["500", "€1200", "£30"], [None, "EUR", "GBP"]),
        ("Amount (CHF)", ["500", "€1200"], ["CHF", "EUR"]),
    ],
)
def test_a_bare_amount_takes_the_currency_of_its_column(load, header, amounts, currencies):
    rows = "".join(f"Pilot {n},{amount}\n" for n, amount in enumerate(amounts))
    assert values(load(f"Deal,{header}\n{rows}"), "currency") == currencies
