"""The sheets of an Excel or OpenDocument workbook, as the text that their cells show."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

from crm_desktop import CrmError
from crm_desktop.domain.fields import FieldType
from crm_desktop.importers.tables import cell_formats
from crm_desktop.importers.tables.cell_formats import Cell, SheetMarkup, column_number, plain_number
from crm_desktop.importers.tables.headerless import headerless_sheet
from crm_desktop.importers.tables.headers import header_target
from crm_desktop.importers.tables.row_kinds import kind_of
from crm_desktop.importers.tables.sheet import (
    Grid,
    Sheet,
    SheetRow,
    check_width,
    find_sheet,
    unique_headers,
)
from crm_desktop.importers.tables.systems import detect_system
from crm_desktop.importers.tables.targets import FieldTarget, RowPart
from crm_desktop.services.features.importing.files import UNPACKING_FAULTS

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_UNPACKED_BYTES = 300 << 20
MAX_CELLS = 10_000_000

_CELL = re.compile(
    rb"""<(?:\w++:)?c\s(?>[^<>]*?\br=["']([A-Za-z]{1,9})[A-Za-z]*+0*+(\d{1,10}))[^<>]*+(?<!/)>"""
)
_CHUNK = 1 << 22
_LINK = re.compile(r"(?i)(?:mailto:|tel:)([^?]+).*|https?://.+|www\..+")
_SPELLS_A_LINK = re.compile(r".*\S@\S.*|\S+\.\S*[^\s.…]|[-+\d ()./]{7,}")
_LINK_TYPES = (FieldType.EMAIL, FieldType.PHONE, FieldType.LINKEDIN, FieldType.DOMAIN)
_TALLEST_LINK = 100  # rows


@dataclass(frozen=True)
class HiddenSheet(Sheet):
    """A hidden worksheet, not imported: most hold a menu's choices or old data."""


def workbook_sheets(name: str, data: bytes) -> list[Sheet]:
    """One for each worksheet that is not empty. One that holds no table has no header."""
    from python_calamine import CalamineError, PasswordError

    faults = (CalamineError, ValueError, LookupError, ParseError, struct.error, *UNPACKING_FAULTS)
    try:
        return list(_sheets(name, data))
    except PasswordError:
        raise CrmError(f"{name} has a password. Save a copy without one.") from None
    except faults as error:
        raise CrmError(f"{name} is damaged, or is not a spreadsheet.") from error


def _sheets(name: str, data: bytes) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(b"PK"):
        _check_size(name, data)
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    suffix, markups = _markup(name, data)
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        values = book.get_sheet_by_name(
            about.name, load_merged_cells=suffix != "ods", load_hyperlinks=suffix == "xlsx"
        )
        if not values.start:
            continue
        check_width(name, values.width)
        markup, titled = markups.get(about.name) or SheetMarkup(), f"{name}, sheet {about.name}"
        if suffix != "ods":
            markup.merged = values.merged_cell_ranges
        for link in values.hyperlinks if suffix == "xlsx" else ():
            (top, column), (bottom, _) = link.range
            target = f"{link.target}#{link.location}" if link.location else link.target
            for row in range(top, min(bottom, top + _TALLEST_LINK) + 1) if link.target else ():
                markup.links[row, column] = [target or ""]
        worksheet = _Worksheet(values, markup)
        if about.visible == SheetVisibleEnum.Visible:
            yield worksheet.table(titled)
        else:
            yield HiddenSheet(titled, (), worksheet.rows, SheetRow(0, []))


def _markup(name: str, data: bytes) -> tuple[str, dict[str, SheetMarkup]]:
    """The workbook's format, and the markup of its sheets."""
    if not data.startswith(b"PK"):
        from xlrd import XLRDError
        from xlrd.compdoc import CompDocError

        try:
            return "xls", cell_formats.xls_markup(data)
        except (XLRDError, CompDocError, AssertionError) as error:
            raise CrmError(f"{name} cannot be read in full. Save it as xlsx.") from error
    with ZipFile(BytesIO(data)) as book:
        if "content.xml" in book.namelist():
            return "ods", cell_formats.ods_markup(book)
        return "xlsx", cell_formats.xlsx_markup(book)


class _Worksheet:
    def __init__(self, values: "CalamineSheet", markup: SheetMarkup) -> None:
        self._values, self._markup = values, markup
        self._left = values.start[1] if values.start else 0  # where its rows begin
        self._columns = range(self._left, self._left + values.width)
        self._linked: defaultdict[int, list[int]] = defaultdict(list)  # columns, by row
        for row, column in markup.links:
            if column in self._columns:
                self._linked[row].append(column)
        # Cells merged along a row are one value, but down a column they are each row's.
        self._merged: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for (top, column), (bottom, _) in markup.merged:
            if bottom > top and column in self._columns:
                self._merged[top][column - self._left] = bottom

    def table(self, name: str) -> Sheet:
        if not (sheet := find_sheet(name, [self.rows]) or headerless_sheet(name, [self.rows])):
            return Sheet(name, (), self.rows, SheetRow(0, []))
        if self._linked:
            sheet = self._with_links(sheet)
        if self._markup.comments:
            sheet = self._with_comments(sheet)
        if self._merged and (at := _name_column(sheet)) is not None:
            spans = {top + 1: ends[at] + 1 for top, ends in self._merged.items() if at in ends}
            sheet = replace(sheet, grid=partial(_joined_rows, sheet, spans))
        return sheet

    def rows(self) -> Iterator[SheetRow]:
        left = self._left
        formats = [(c - left, f) for c, f in self._markup.formats.items() if c in self._columns]
        merged: dict[int, tuple[int, str]] = {}  # the last row and the text, by column
        for row, values in enumerate(self._values.iter_rows()):
            cells = [cell.strip() if type(cell) is str else _as_text(cell) for cell in values]
            for at, shown in formats:
                value: Any = values[at]
                if row < len(shown) and (show := shown[row]) and type(value) in (int, float):
                    cells[at] = show(value)
            for column in self._linked.get(row, ()):
                if cells[column - left] in ("", "0") and (row, column) in self._markup.labels:
                    label = self._markup.labels[row, column]
                    cells[column - left] = label or self._target((row, column), cells)
            if merged and any(cells):
                merged = {at: held for at, held in merged.items() if held[0] >= row}
                for at, (_, text) in merged.items():
                    cells[at] = cells[at] or text
            for at, bottom in self._merged.get(row, {}).items():
                merged[at] = bottom, cells[at]
            yield SheetRow(row + 1, cells)

    def _target(self, cell: Cell, cells: list[str]) -> str:
        """A link's address, phone or web page. Blank for any other or unknown link."""
        parts = []
        for part in self._markup.links.get(cell, ()):
            if isinstance(part, str):
                parts.append(part)
            elif part[0] == cell[0] and part[1] in self._columns:
                parts.append(cells[part[1] - self._left])
            else:
                return ""
        found = _LINK.fullmatch("".join(parts).strip())
        return unquote(found[1]) if found and found[1] else found[0] if found else ""

    def _hidden_targets(self, row: SheetRow) -> Iterator[tuple[int, str]]:
        """The links behind a row's text. Text that is an address wins: its link may be stale."""
        for column in self._linked.get(row.line - 1, ()):
            text = row.cells[at := column - self._left]
            target = self._target((row.line - 1, column), row.cells)
            if target and not _SPELLS_A_LINK.fullmatch(text):
                yield at, target

    def _with_links(self, sheet: Sheet) -> Sheet:
        """Under "Email", replaces "Write to Ann" with its link. A name's link gets a new column."""
        start, width = sheet.heading.line, len(sheet.header)
        added: dict[tuple[int, bool], int] = {}  # by the link's column, and whether it is mail
        places = {at: at for at, name in enumerate(sheet.header) if _holds_links(name)}
        names = list(sheet.header)
        for row in (row for row in self.rows() if row.line > start):
            for at, target in self._hidden_targets(row):
                if at < width and at not in places and (at, _is_mail(target)) not in added:
                    added[at, _is_mail(target)] = len(names)
                    names.append(_link_header(names[at], is_mail=_is_mail(target)))

        def grid() -> Iterator[SheetRow]:
            for row in self.rows():
                cells = row.cells + [""] * len(added)
                for at, target in self._hidden_targets(row) if row.line > start else ():
                    cells[added.get((at, _is_mail(target)), at)] = target
                yield SheetRow(row.line, cells)

        return _widened(sheet, names, grid)

    def _with_comments(self, sheet: Sheet) -> Sheet:
        """Adds a column of notes from the comments on each row's cells."""
        notes: defaultdict[int, list[str]] = defaultdict(list)
        for (row, column), text in sorted(self._markup.comments.items()):
            header = sheet.header[column - self._left :][:1] if column in self._columns else ()
            notes[row + 1].append(": ".join([*header, text.strip()]))
        if max(notes) <= sheet.heading.line:
            return sheet

        def grid() -> Iterator[SheetRow]:
            for line, cells, _ in sheet.grid():
                yield SheetRow(line, [*cells, "\n".join(notes.get(line, ()))])

        return _widened(sheet, [*sheet.header, "Notes (comments)"], grid)


def _widened(sheet: Sheet, header: list[str], grid: Grid) -> Sheet:
    blanks = [""] * (len(header) - len(sheet.header))
    heading = sheet.heading._replace(cells=sheet.heading.cells + blanks)
    return replace(sheet, header=unique_headers(header), grid=grid, heading=heading)


def _is_mail(target: str) -> bool:
    return "@" in target and "/" not in target


def _holds_links(header: str) -> bool:
    meanings = (header_target(header, (part,)) for part in (RowPart.CONTACTS, RowPart.COMPANIES))
    return any(found and found.field.type in _LINK_TYPES for found in meanings)


def _link_header(header: str, *, is_mail: bool) -> str:
    found = header_target(header, (RowPart.CONTACTS,))
    is_person = found is not None and found.key in ("name", "first_name", "last_name")
    return f"Email ({header})" if is_mail and is_person else f"{header} link"


def _name_column(sheet: Sheet) -> int | None:
    if not (kind := kind_of(sheet.header, sheet.name, detect_system(sheet.header))):
        return None
    name, parts = FieldTarget(kind.part, "name"), (kind.part,)
    return next(
        (at for at, each in enumerate(sheet.header) if header_target(each, parts) == name), None
    )


def _joined_rows(sheet: Sheet, spans: dict[int, int]) -> Iterator[SheetRow]:
    """Joins the rows that share one merged name cell, so that a deal is not counted twice."""
    rows = sheet.grid()
    for row in rows:
        if row.line > sheet.heading.line and (last := spans.get(row.line)):
            more = (each.cells for _, each in zip(range(last - row.line), rows, strict=False))
            columns = zip(row.cells, *more, strict=False)
            yield SheetRow(row.line, ["; ".join(dict.fromkeys(filter(None, c))) for c in columns])
        else:
            yield row


def _as_text(value: object) -> str:
    return plain_number(value) if isinstance(value, float) else str(value)


def _check_size(name: str, data: bytes) -> None:
    with ZipFile(BytesIO(data)) as book:
        if sum(member.file_size for member in book.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES >> 20
            raise CrmError(f"{name} unpacks to more than the limit of {limit} MB. Split it.")
        sheets = [member for member in book.namelist() if "worksheets/" in member]
        if sum(_area(name, book, member) for member in sheets) > MAX_CELLS:
            raise CrmError(f"{name} spans more than the limit of {MAX_CELLS:,} cells. Split it.")


def _area(name: str, book: ZipFile, member: str) -> int:
    """A sheet's area. The reader fills the whole rectangle, so a far-off cell costs memory."""
    width = height = 0
    with book.open(member) as xml:
        while chunk := xml.read(_CHUNK):
            if cells := _CELL.findall(chunk):
                width = max(
                    width, *(column_number(each.decode()) for each in {c for c, _ in cells})
                )
                height = max(height, *map(int, {row for _, row in cells}))
    check_width(name, width)
    return width * height
