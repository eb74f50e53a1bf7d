"""Reads a workbook's number formats, links and comments, which calamine leaves out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache, partial
from io import BytesIO, StringIO
from locale import windows_locale
from posixpath import join, normpath, split
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from crm_desktop.domain.amounts import SIGNS
from crm_desktop.importers.tables.cells import possible_marks
from crm_desktop.importers.tables.sheet import MAX_COLUMNS

Formatter = Callable[[float], str]

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.DOTALL | re.IGNORECASE)
_CURRENCY = re.compile(r"\[\$([^-\]]+)(?:-([\w-]+))?\]")
_CONDITION = re.compile(r"\[(<=?|>=?)(\d+)\]")
_SCALE = re.compile(r"(?<=[^\w\s])\s*(?:[kKmMB]|MM|bn)$|^(?:[kKM]|Mio\.?) ?(?=[€$£])")
_DIGITS = ("0", "#", "?")
_LOCAL_SIGNS = re.compile(r"kr\.?|R|Rp|RM|Rs\.?|Ft|lei|лв\.?|руб\.?|р\.|грн\.?|[\u20a0-\u20bf฿元]")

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


def plain_number(value: float) -> str:
    text = f"{Decimal(f'{value:.15g}'):f}"
    # Stored as a number, 1.234 is not in doubt, and 1.2340 says so.
    return f"{text}0" if len(possible_marks(text)) > 1 else text


@lru_cache(maxsize=1024)
def formatter(code: str) -> Formatter | None:
    """None if the format adds nothing to what the number means."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    first = sections[0]
    if not any(token in _DIGITS or token.lower() == "general" for token in first):
        return None
    if currency := _currency(first):
        return lambda value: f"{plain_number(value)} {currency}"
    if "%" in first:
        return lambda value: f"{plain_number(value * 100)}%"
    return partial(_masked, sections) if any(map(_is_mask, sections[:2])) else None


def _literal(token: str) -> str:
    if token[0] in "[_*" or token in (*_DIGITS, ".", ",") or token.lower() == "general":
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


def _currency(tokens: list[str]) -> str | None:
    from babel.numbers import is_currency

    if stated := next(filter(None, map(_CURRENCY.fullmatch, tokens)), None):
        sign = stated[1].strip()
        return _currency_of_locale(sign, stated[2] or "") or SIGNS.get(sign, sign)
    sign = "".join(map(_literal, tokens)).strip(" \xa0()-+").replace("￥", "¥")
    sign = sign if is_currency(sign) else _SCALE.sub("", sign)
    if sign in SIGNS:
        return sign if sign in ("$", "¥") else SIGNS[sign]  # which several countries use
    return sign if is_currency(sign) or _LOCAL_SIGNS.fullmatch(sign) else None


def _currency_of_locale(sign: str, locale: str) -> str | None:
    """In [$$-C09] the locale is Australia's, and so is the dollar."""
    from babel.numbers import get_territory_currencies, is_currency

    if is_currency(sign) or (sign in SIGNS and sign not in ("$", "¥")):
        return None
    with suppress(ValueError):
        locale = windows_locale.get(int(locale, 16) & 0xFFFF, "")
    territory = re.split("[-_]", locale)[-1].upper()
    currency = next(iter(get_territory_currencies(territory)), None)
    if sign in SIGNS and currency and not _is_written_with(sign, currency):
        return None
    return currency


def _is_written_with(sign: str, currency: str) -> bool:
    dollars_and_pesos = currency.endswith("D") or currency in ("MXN", "ARS", "CLP", "COP", "UYU")
    return dollars_and_pesos if sign == "$" else currency in ("JPY", "CNY")


def _is_mask(tokens: list[str]) -> bool:
    """Whether it formats a phone, postcode or id: a whole number with zeros or text in it."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places or not {".", ",", "/", "E"}.isdisjoint(tokens):
        return False
    before = "".join(map(_literal, tokens[: places[-1]])).strip()
    return "0" in tokens[: places[-1]] or before not in ("", "(", "-")


def _masked(sections: list[list[str]], value: float) -> str:
    if value < 0 or not float(value).is_integer():
        return plain_number(value)
    tokens = next((each for each in sections if _applies(each, value)), sections[0])
    digits, shown = list(f"{value:.0f}"), []
    first = next((at for at, token in enumerate(tokens) if token in _DIGITS), None)
    if first is None:
        return plain_number(value)
    for at, token in reversed(list(enumerate(tokens))):
        if token not in _DIGITS:
            shown.append(_literal(token))
        elif digits:
            shown.append("".join(digits) if at == first else digits.pop())
        elif token == "0":
            shown.append("0")
    return "".join(reversed(shown)).strip()


def _applies(tokens: list[str], value: float) -> bool:
    if not (condition := next(filter(None, map(_CONDITION.fullmatch, tokens)), None)):
        return True
    sign, bound = condition[1], int(condition[2])
    return "=" in sign if value == bound else (value < bound) == ("<" in sign)


@dataclass
class SheetMarkup:
    """One sheet's formats, links and comments. Formats are held by column, to save memory."""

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
    """The number of a column from its letters: A is 1."""
    return sum((ord(each) - 64) * 26**place for place, each in enumerate(letters.upper()[::-1]))


def xlsx_markup(book: ZipFile) -> dict[str, SheetMarkup]:
    """Each sheet's markup. A sheet is read a second time only if it may have some."""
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
            markup = SheetMarkup() if is_plain else _xlsx_sheet(book, part, formats)
            markup.comments = dict(_xlsx_comments(book, part))
            found[sheet.get("name", "")] = markup
    return found


def _related_parts(book: ZipFile, part: str) -> dict[str | None, tuple[str, str]]:
    """The type and the path of each related part, by its id."""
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


def _xlsx_sheet(book: ZipFile, part: str, formats: dict[str | None, Formatter]) -> SheetMarkup:
    markup, line = SheetMarkup(), -1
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


def xls_markup(data: bytes) -> dict[str, SheetMarkup]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO()
    )
    codes = {key: each.format_str or "" for key, each in book.format_map.items()}
    formats = [formatter(codes.get(style.format_key, "")) for style in book.xf_list]
    found = {}
    for sheet in book.sheets():
        markup = found[sheet.name] = SheetMarkup()
        for row in range(sheet.nrows):
            for column in range(sheet.row_len(row)):
                markup.set_format((row, column), formats[sheet.cell_xf_index(row, column)])
        markup.comments = {at: note.text for at, note in sheet.cell_note_map.items()}
        markup.links = {at: [link.url_or_path or ""] for at, link in sheet.hyperlink_map.items()}
    return found


def ods_markup(book: ZipFile) -> dict[str, SheetMarkup]:
    found, markup, line = {}, SheetMarkup(), 0
    for _, element in iterparse(BytesIO(book.read("content.xml"))):
        if element.tag == f"{_TABLE}table":
            found[element.get(f"{_TABLE}name", "")], markup, line = markup, SheetMarkup(), 0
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


def _add_ods_cell(markup: SheetMarkup, at: Cell, cell: Element) -> None:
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
