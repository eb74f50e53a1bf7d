"""What a workbook says about its cells that calamine, which reads their values, leaves out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO, StringIO
from posixpath import join, normpath, split
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from crm_desktop.intake.tables.number_formats import Formatter, formatter
from crm_desktop.intake.tables.sheet import MAX_COLUMNS

Cell = tuple[int, int]  # row and column, from 0
LAST_ROW = 1 << 20

_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}  # built in, and so not listed in the file
_REFERENCE = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d{1,7})")
_TERM = rf'(?:"(?:[^"]|"")*+"|{_REFERENCE.pattern})'
_TEXT = rf"{_TERM}(?:\s*&\s*{_TERM})*"
_HYPERLINK = re.compile(
    rf'(?i)\bHYPERLINK\(\s*(?P<target>{_TEXT})\s*(?:\)|[,;]\s*(?:"(?P<label>(?:[^"]|"")*+)"\s*\))?)'
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_MOST_REPEATS = 10_000  # of a row that has content


@dataclass
class Markup:
    """Of one sheet. Formats are held by column, where a dict of cells would fill memory."""

    formats: defaultdict[int, list[Formatter | None]] = field(
        default_factory=lambda: defaultdict(list)
    )
    # A link's target, in parts that are text or another cell's value.
    links: dict[Cell, list[str | Cell]] = field(default_factory=dict)
    labels: dict[Cell, str] = field(default_factory=dict)  # of formulas that were never calculated
    comments: dict[Cell, str] = field(default_factory=dict)
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)

    def set_format(self, cell: Cell, shown: Formatter | None) -> None:
        row, column = cell
        if shown and 0 <= row < LAST_ROW:
            formats = self.formats[column]
            formats.extend([None] * (row + 1 - len(formats)))
            formats[row] = shown

    def add_formula(self, cell: Cell, formula: str) -> None:
        if found := _HYPERLINK.search(formula[:8192]):
            terms = (term[0] for term in re.finditer(_TERM, found["target"]))
            self.links[cell] = [_cell(term) or term[1:-1].replace('""', '"') for term in terms]
            if found.start() <= len("of:="):
                self.labels[cell] = (found["label"] or "").replace('""', '"')


def column_number(letters: str) -> int:
    """From 1."""
    return sum((ord(each) - 64) * 26**place for place, each in enumerate(letters.upper()[::-1]))


def xlsx_markup(book: ZipFile) -> dict[str, Markup]:
    """A sheet is read a second time only if it may have something to add."""
    parts = _related_parts(book, "xl/workbook.xml")
    members = set(book.namelist())
    styles = (part for kind, part in parts.values() if kind.endswith("/styles") and part in members)
    formats = _xlsx_formats(fromstring(book.read(part))) if (part := next(styles, None)) else {}
    found = {}
    for sheet in fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        ids = (value for name, value in sheet.items() if name.endswith("}id"))
        _, part = parts.get(next(ids, None), ("", ""))
        if part in members:
            is_plain = not formats and not _has_link_formulas(book, part)
            markup = Markup() if is_plain else _xlsx_sheet(book, part, formats)
            markup.comments = dict(_xlsx_comments(book, part))
            found[sheet.get("name", "")] = markup
    return found


def _related_parts(book: ZipFile, part: str) -> dict[str | None, tuple[str, str]]:
    """The type and the path of each, by its id."""
    folder, name = split(part)
    try:
        relations = fromstring(book.read(f"{folder}/_rels/{name}.rels"))
    except KeyError:
        return {}
    return {
        each.get("Id"): (
            each.get("Type", ""),
            normpath(join("/", folder, each.get("Target", "")))[1:],
        )
        for each in relations
    }


def _xlsx_comments(book: ZipFile, sheet: str) -> Iterator[tuple[Cell, str]]:
    for kind, part in _related_parts(book, sheet).values():
        if kind.endswith("/comments"):
            for comment in fromstring(book.read(part)).iterfind("{*}commentList/{*}comment"):
                text = "".join(run.text or "" for run in comment.iterfind(".//{*}t"))
                if cell := _cell(comment.get("ref", "")):
                    # A threaded comment starts with a notice for older versions of Excel.
                    is_threaded = text.startswith("[Threaded comment]")
                    yield cell, text.partition("Comment:")[2] or text if is_threaded else text


def _xlsx_formats(styles: Element) -> dict[str | None, Formatter]:
    codes = _PERCENT_FORMATS | {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(number): shown
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (shown := formatter(codes.get(style.get("numFmtId", ""), "")))
    }


def _has_link_formulas(book: ZipFile, part: str) -> bool:
    with book.open(part) as xml:
        tail = b""
        while chunk := xml.read(1 << 22):
            if b"HYPERLINK(" in (tail + chunk).upper():
                return True
            tail = chunk[-10:]
    return False


def _xlsx_sheet(book: ZipFile, part: str, formats: dict[str | None, Formatter]) -> Markup:
    markup, line = Markup(), -1
    with book.open(part) as xml:
        for _, row in iterparse(xml):
            if not row.tag.endswith("}row"):
                continue
            line = int(row.get("r", line + 2)) - 1
            formula_tag = row.tag.removesuffix("row") + "f"
            for place, element in enumerate(row):
                shown, formula = formats.get(element.get("s", "0")), element.findtext(formula_tag)
                if (shown and len(element)) or formula:
                    cell = _cell(element.get("r", "")) or (line, place)
                    markup.set_format(cell, shown)
                    markup.add_formula(cell, formula or "")
            row.clear()
    return markup


def _cell(reference: str) -> Cell | None:
    found = _REFERENCE.fullmatch(reference)
    return (int(found[2]) - 1, column_number(found[1]) - 1) if found else None


def xls_markup(data: bytes) -> dict[str, Markup]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO()
    )
    codes = {key: each.format_str or "" for key, each in book.format_map.items()}
    formats = [formatter(codes.get(style.format_key, "")) for style in book.xf_list]
    found = {}
    for sheet in book.sheets():
        markup = found[sheet.name] = Markup()
        for row in range(sheet.nrows):
            for column in range(sheet.row_len(row)):
                markup.set_format((row, column), formats[sheet.cell_xf_index(row, column)])
        markup.comments = {at: note.text for at, note in sheet.cell_note_map.items()}
        markup.links = {at: [link.url_or_path or ""] for at, link in sheet.hyperlink_map.items()}
    return found


def ods_markup(book: ZipFile) -> dict[str, Markup]:
    found, markup, line = {}, Markup(), 0
    for _, element in iterparse(BytesIO(book.read("content.xml"))):
        if element.tag == f"{_TABLE}table":
            found[element.get(f"{_TABLE}name", "")], markup, line = markup, Markup(), 0
            element.clear()
        elif element.tag == f"{_TABLE}table-row":
            repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            for column, cell in _ods_cells(element):
                for row in range(line, line + min(repeats, _MOST_REPEATS)):
                    _add_ods_cell(markup, (row, column), cell)
            line += repeats
            element.clear()
    return found


def _ods_cells(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row:
        end = column + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if len(cell):
            yield from ((at, cell) for at in range(column, min(end, MAX_COLUMNS)))
        column = end


def _add_ods_cell(markup: Markup, at: Cell, cell: Element) -> None:
    """OpenDocument states each cell's type, and the text that it shows."""
    kind, shown = cell.get(f"{_OFFICE}value-type"), cell.findtext("{*}p") or ""
    if kind == "currency" and (currency := cell.get(f"{_OFFICE}currency")):
        markup.set_format(at, formatter(f"0 [${currency}]"))
    elif kind == "percentage":
        markup.set_format(at, formatter("0%"))
    elif kind == "float" and re.fullmatch(r"[0+(][-\d ()]{2,30}|\d+(?:-\d+)+", shown):
        markup.set_format(at, formatter(re.sub(r"\d", "0", shown)))
    if (link := cell.find("{*}p//{*}a")) is not None:
        markup.links[at] = [link.get(_HREF, "")]
    if lines := cell.findall("{*}annotation/{*}p"):
        markup.comments[at] = "\n".join("".join(line.itertext()) for line in lines)
    markup.add_formula(at, cell.get(f"{_TABLE}formula", ""))
    if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
        markup.merged.append((at, (at[0] + rows - 1, at[1])))
