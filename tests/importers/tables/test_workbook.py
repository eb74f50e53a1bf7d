from decimal import Decimal
from zipfile import ZipFile

import pytest
import xlsxwriter
import xlwt

from crm_desktop.domain.incoming import IncomingRecord
from crm_desktop.importers.detection import detect_inputs
from crm_desktop.importers.tables import open_tables, propose_plan, read_table
from crm_desktop.importers.tables.cell_formats import formatter, plain_number


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "book.xlsx")


def records(path):
    (sheet,) = open_tables(path)
    return [
        each for each in read_table(sheet, propose_plan(sheet)) if isinstance(each, IncomingRecord)
    ]


def saved(book):
    book.close()
    return book.filename


def cells(path):
    (sheet,) = open_tables(path)
    return [row.cells for row in sheet.rows()]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("#,##0.00\\ [$€-40C]", 1250.5, "1250.5 EUR"),
        ("[$$-C09]#,##0", 40, "40 AUD"),
        ("[$$-en-CA]#,##0", 40, "40 CAD"),
        ("[$$-407]#,##0", 40, "40 USD"),
        ("[$¥-804]#,##0", 40, "40 CNY"),
        ("[$£-409]#,##0", 40, "40 GBP"),
        ("#,##0\\ [$kr-41D]", 40, "40 SEK"),
        ('#,##0 "kr"', 40, "40 kr"),
        ("[$CHF]\\ #,##0;[Red]-#,##0", -40, "-40 CHF"),
        ('_("₹"* #,##0_);_("₹"* \\(#,##0\\);_(@_)', 40, "40 INR"),
        ('"€"#,##0,"k"', 40000, "40000 EUR"),
        ('"$"0.0,,"M"', 4000000, "4000000 $"),
        ("0.0%", 0.075, "7.5%"),
        ("00000", 501, "00501"),
        ("00000\\-0000", 5011234, "00501-1234"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", 4155550101, "(415) 555-0101"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", 5550101, "555-0101"),
        ('0#" "##" "##" "##" "##', 612345678, "06 12 34 56 78"),
        ("\\+0", 442079460000, "+442079460000"),
        ('"C-"0000', 7, "C-0007"),
        ("#,##0", 1234.56, "1234.56"),
        ('0" seats"', 12, "12"),
        ("0_);\\(0\\)", 12, "12"),
        ("General", 12, "12"),
    ],
)
def test_number_formats(code, value, shown):
    assert (formatter(code) or plain_number)(float(value)) == shown


def test_amounts_keep_the_currency_of_their_format(book):
    page = book.add_worksheet()
    page.write_row(2, 1, ["Deal", "Amount", "Stage"])
    for row, code in enumerate(["[$₩-412]#,##0", '#,##0.00 "zł"', '"$"#,##0'], 3):
        page.write_row(row, 1, [f"Deal {row}", None, "Lead"])
        page.write(row, 2, 1200, book.add_format({"num_format": code}))
    found = [(one.values["amount"], one.values["currency"]) for one in records(saved(book))]
    assert found == [(Decimal(1200), each) for each in ("KRW", "PLN", "USD")]


def test_links(book):
    page = book.add_worksheet()
    page.write_row(0, 0, ["Name", "Email", "Phone"])
    page.write_url(1, 0, "https://www.linkedin.com/in/ida-roos", string="Ida Roos")
    page.write_url(1, 1, "mailto:ida@roos.example?subject=Hi", string="Write")
    page.write_formula(1, 2, '=HYPERLINK("tel:+442079460001","Call")')
    page.write(2, 0, "Jon Aas")
    page.write_url(2, 1, "mailto:old@aas.example", string="jon@aas.example")
    page.write(3, 0, "kim")
    page.write_formula(3, 1, '=HYPERLINK("mailto:"&A4&"@lund.example","Mail")', None, "Mail")
    ida, jon, kim = (each.values for each in records(saved(book)))
    assert ida == {
        "name": "Ida Roos",
        "email": ("ida@roos.example",),
        "phone": ("+44 20 7946 0001",),
        "linkedin_url": "https://www.linkedin.com/in/ida-roos",
    }
    assert (jon["email"], kim["email"]) == (("jon@aas.example",), ("kim@lund.example",))


def test_a_merged_company_is_each_rows_and_a_merged_deal_is_one(book):
    page = book.add_worksheet()
    page.merge_range("A1:D1", "Our pipeline")
    page.write_row(1, 0, ["Company", "Deal", "Amount", "Contact"])
    page.merge_range("A3:A5", "Fjord")
    page.merge_range("B3:B4", "Pilot")
    page.merge_range("C3:C4", 900)
    page.write_column("D3", ["Ida Roos", "Jon Aas"])
    page.write_row("B5", ["Rollout", 4000])
    assert cells(saved(book)) == [
        ["Fjord", "Pilot", "900", "Ida Roos; Jon Aas"],
        ["Fjord", "Rollout", "4000", ""],
    ]


def test_a_comment_is_a_note(book):
    page = book.add_worksheet()
    page.write_row(0, 0, ["Name", "Email"])
    page.write_row(1, 0, ["Ida", "ida@roos.example"])
    page.write_comment("B2", "Reads it on Fridays")
    assert [each.note for each in records(saved(book))] == ["Email: Reads it on Fridays"]


def test_every_sheet_is_accounted_for(book):
    for name in ("People", "Old"):
        (page := book.add_worksheet(name)).write_column(0, 0, ["Email", "a@b.example"])
    page.hide()
    book.add_worksheet("Help").write(0, 0, "Ask Sam before you change this")
    sources = detect_inputs([saved(book)])
    assert [sheet.name for sheet in sources.sheets] == ["book.xlsx, sheet People"]
    (old, hidden), (help_, _) = sources.passed_over
    assert (old, help_) == ("book.xlsx, sheet Old", "book.xlsx, sheet Help")
    assert "hidden" in hidden


def test_xls(tmp_path):
    book = xlwt.Workbook()
    page = book.add_sheet("People")
    for column, header in enumerate(["Name", "Company", "Zip", "Budget"]):
        page.write(0, column, header)
    page.write_merge(1, 2, 1, 1, "Fjord")
    for row, name in enumerate(["Ida", "Jon"], 1):
        page.write(row, 0, name)
        page.write(row, 2, 501, xlwt.easyxf(num_format_str="00000"))
        page.write(row, 3, 80, xlwt.easyxf(num_format_str="[$£-809]0"))
    book.save(path := tmp_path / "book.xls")
    assert cells(path) == [[name, "Fjord", "00501", "80 GBP"] for name in ("Ida", "Jon")]


def test_ods(tmp_path):
    def cell(text, more='office:value-type="string"'):
        return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        map(cell, ["Name", "Company", "Email", "Zip", "Budget"]),
        [
            cell("Ida"),
            cell("Fjord", 'office:value-type="string" table:number-rows-spanned="2"'),
            cell('<text:a xlink:href="mailto:ida@roos.example">Write</text:a>'),
            cell("00501", 'office:value-type="float" office:value="501"'),
            cell("80 kr", 'office:value-type="currency" office:currency="NOK" office:value="80"'),
        ],
        [cell("Jon"), "<table:covered-table-cell/>"],
    ]
    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("office", "table", "text")
    )
    table = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    with ZipFile(path := tmp_path / "book.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink">'
            f'<office:body><office:spreadsheet><table:table table:name="People">{table}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert cells(path) == [
        ["Ida", "Fjord", "ida@roos.example", "00501", "80 NOK"],
        ["Jon", "Fjord", "", "", ""],
    ]
