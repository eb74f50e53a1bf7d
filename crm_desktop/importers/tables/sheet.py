"""Finds a table in a grid of cells: its header, and its rows without titles, totals or footers."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

from crm_desktop import CrmError
from crm_desktop.domain.spreadsheet import unguard
from crm_desktop.domain.text import one_line
from crm_desktop.importers.tables.headers import header_target
from crm_desktop.importers.tables.row_kinds import kind_of
from crm_desktop.importers.tables.systems import PLAIN, detect_system
from crm_desktop.importers.tables.targets import FieldTarget, RowPart, parts_of

MAX_COLUMNS = 1000
HEADER_WITHIN_ROWS = 50

_LONGEST_FOOTER = 12
_FOOTER = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|summe|gesamt(?:summe)?|count|rows?|records)\W*(?:$|\d)"
    r"|\(?\d+ (?:rows?|records?|contacts?|compan|deals?|items?|entries|results?)|# |\(c\)|©"
    r"|copyright\b|confidential(?:$| information| -)|page \d"
    r"|(?:generated|exported|printed|created|filtered) (?:by|on|at|from|\d)|end of "
    r"|(?:generated|exported|source|notes?):",
    re.IGNORECASE,
)
_WORDY = re.compile(r"[^\W\d]{4}|-\w{4}-")  # more than a currency code, or an id
_UNIT = re.compile(r"\([^\d()]+\)|\[[^\d\[\]]+\]|[%$€£]|USD|EUR|GBP|(?i:[ymd]{2,4}[-/.][-/.ymd]+)")
_DATA = re.compile(r"\S@\S|://|^[-+\d\s.,/:()]{5,}$")

_SAMPLED_ROWS = 200


class SheetRow(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""


Grid = Callable[[], Iterator[SheetRow]]  # every row of a file, with its cells stripped


@dataclass(frozen=True)
class Sheet:
    name: str  # of the file, and of the sheet in a workbook
    header: tuple[str, ...]  # each is different, and none is blank; empty if it holds no table
    grid: Grid
    heading: SheetRow
    row_noun: str = "line"
    is_guarded: bool = True  # its cells may be guarded against becoming formulas
    code_page: str = ""  # in which it was read, unless it is Unicode
    saved_at: datetime | None = None
    folder: str = ""  # in which its file lies

    def where(self, line: int) -> str:
        return f"{self.name}, {self.row_noun} {line}"

    def rows(self, on_clutter: Callable[[SheetRow], None] = lambda _: None) -> Iterator[SheetRow]:
        """The data rows, each with a cell for every header or else a fault.

        Titles and totals go to `on_clutter`.
        """
        rows = self._under_header(on_clutter)
        return _without_footer(rows, on_clutter) if len(self.header) > 1 else rows

    def by_header(self, row: SheetRow) -> dict[str, str]:
        extra = (f"Column {at + 1}" for at in range(len(self.header), len(row.cells)))
        return dict(zip((*self.header, *extra), row.cells, strict=False))

    def _under_header(self, on_clutter: Callable[[SheetRow], None]) -> Iterator[SheetRow]:
        width, (start, heading, _) = len(self.header), self.heading
        for row in self.grid() if width else ():
            line, cells, fault = row
            if line == start or cells == heading or not any(cells):
                continue
            if line < start or (line == start + 1 and heading and _states_units(cells)):
                on_clutter(row)
            elif len(cells) == width:
                yield SheetRow(line, cells) if fault else row
            elif fault:
                yield row
            elif any(cells[width:]):
                yield SheetRow(
                    line, cells, "it has more cells than the header; quote those with commas"
                )
            else:
                yield SheetRow(line, (cells + [""] * width)[:width])


def find_sheet(name: str, grids: Sequence[Grid]) -> Sheet | None:
    """The best table that any way of cutting the file into cells gives."""
    found = [
        (score, -row.line, -at, grid, row)
        for at, grid in enumerate(grids)
        for score, row in _possible_headers(name, grid)
    ]
    if not found:
        return None
    *_, grid, heading = max(found, key=lambda candidate: candidate[:3])
    return Sheet(name, unique_headers(list(map(unguard, heading.cells))), grid, heading)


def split_tables(sheet: Sheet) -> list[Sheet]:
    """Splits a sheet where, after an empty row, another header begins, perhaps under a title."""
    starts = [(0, sheet.heading)]
    last_line, gap = sheet.heading.line, 0
    for row in sheet.grid() if sheet.heading.cells else ():
        if row.line <= sheet.heading.line or not any(row.cells):
            continue
        if row.line > last_line + 1:
            gap = row.line
        if gap and row.line <= gap + 1 and _is_another_header(row, starts[-1][1]):
            starts.append((gap, row))
        if row.cells.count("") < len(row.cells) - 1:
            gap = 0
        last_line = row.line
    if len(starts) == 1:
        return [sheet]

    def between(start: int, end: float) -> Iterator[SheetRow]:
        return (row for row in sheet.grid() if start <= row.line < end)

    ends = [*(start for start, _ in starts[1:]), math.inf]
    first, *others = (
        replace(sheet, grid=partial(between, start, end), heading=heading)
        for (start, heading), end in zip(starts, ends, strict=True)
    )
    return [
        first,
        *(
            replace(
                each, name=sheet.where(each.heading.line), header=unique_headers(each.heading.cells)
            )
            for each in others
        ),
    ]


def _is_another_header(row: SheetRow, heading: SheetRow) -> bool:
    cells = [cell for cell in row.cells if cell]
    if len(cells) < 2 or set(cells) <= set(heading.cells) or any(map(_DATA.search, cells)):
        return False
    known = sum(map(_is_known, cells))
    return known > 1 and 2 * known > len(cells)


def unique_headers(names: Sequence[str]) -> tuple[str, ...]:
    header: dict[str, None] = {}
    for at, written in enumerate(names):
        name = unused = one_line(written) or f"Column {at + 1}"
        repeats = 1
        while unused in header:
            repeats += 1
            unused = f"{name} {repeats}"
        header[unused] = None
    return tuple(header)


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise CrmError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")


def _possible_headers(name: str, grid: Grid) -> Iterator[tuple[int, SheetRow]]:
    """Scores candidate headers. A title may read "Contacts", but a header names more."""
    rows = list(islice((row for row in grid() if any(row.cells)), HEADER_WITHIN_ROWS))
    check_width(name, min((len(row.cells) for row in rows[-2:]), default=0))
    usual = Counter(len(row.cells) for row in rows).most_common(1)
    for at, row in enumerate(rows):
        cells = [cell for cell in row.cells if cell]
        if len(row.cells) > MAX_COLUMNS or any("@" in cell and "." in cell for cell in cells):
            continue
        known = sum(map(_is_known, cells)) + (len(cells) > 1 and detect_system(cells) is not PLAIN)
        is_data = any(map(_DATA.search, cells))
        fits = len(row.cells) >= usual[0][0] and (len(cells) > 1 or len(row.cells) == 1)
        if known > 1 or (known and fits and not is_data):
            yield known + fits, row
            if known > 2 and fits:
                return
        elif fits and len(cells) > 1 and not is_data and _lists_addresses(rows[at + 1 :]):
            yield 2, row  # in a language that is not known, so the founder will map it


def _is_known(cell: str) -> bool:
    return any(header_target(cell, (part,)) for part in RowPart)


def _lists_addresses(rows: list[SheetRow]) -> bool:
    return any(re.fullmatch(r"\S+@\S+", cell) for row in rows[:1] for cell in row.cells)


def _without_footer(
    rows: Iterator[SheetRow], on_clutter: Callable[[SheetRow], None]
) -> Iterator[SheetRow]:
    """Drops totals anywhere, and the block of remarks that a report ends with."""

    def is_kept(row: SheetRow) -> bool:
        if is_footer := _is_footer(row):
            on_clutter(row)
        return not is_footer

    lone: list[SheetRow] = []
    last_line = 0
    for row in rows:
        cells = row.cells
        if cells.count("") == len(cells) - 1:
            lone.append(row)
            if len(lone) <= _LONGEST_FOOTER:
                continue
            row = lone.pop(0)
        elif lone:
            yield from filter(is_kept, lone)
            lone = []
        last_line = row.line
        if is_kept(row):
            yield row
    has_footer, in_footer = any(map(_is_footer, lone)), False
    for row in lone:
        in_footer |= has_footer and (_is_footer(row) or 0 < last_line < row.line - 1)
        last_line = row.line
        if in_footer:
            on_clutter(row)
        else:
            yield row


def _states_units(cells: list[str]) -> bool:
    return all(map(_UNIT.fullmatch, filter(None, cells)))


def _is_footer(row: SheetRow) -> bool:
    filled = filter(None, row.cells)
    return bool(_FOOTER.match(next(filled))) and not any(map(_WORDY.search, filled))


def rewritten(
    sheet: Sheet, rewrite: Callable[[list[str]], None], added: Sequence[str] = ()
) -> Sheet:
    """A sheet whose rows `rewrite` changes in place. Each has a blank for each added column."""
    width, blanks = len(sheet.header), [""] * len(added)

    def grid() -> Iterator[SheetRow]:
        for row in sheet.grid():
            if row.line <= sheet.heading.line or row.cells == sheet.heading.cells:
                continue
            cells = row.cells[:width] + [""] * (width - len(row.cells)) + blanks
            if not row.fault:
                rewrite(cells)
            yield row._replace(cells=cells + row.cells[width:])

    return replace(sheet, header=unique_headers([*sheet.header, *added]), grid=grid)


def sample(sheet: Sheet) -> str:
    """The first rows' cells, one on each line."""
    return "\n".join("\n".join(row.cells) for row in islice(sheet.grid(), _SAMPLED_ROWS))


def with_linked_names(sheet: Sheet, names_in: Callable[[str], list[str]]) -> Sheet:
    """Normalises cells that list other tables' records by name, as Notion's and Airtable's do.

    A row has one company and one deal, so any more of them are kept in a column of their own.
    """
    kind = kind_of(sheet.header, sheet.name, detect_system(sheet.header))
    parts = parts_of(kind) if kind else (RowPart.CONTACTS, RowPart.COMPANIES)
    links = {
        at: found.part
        for at, header in enumerate(sheet.header)
        if (found := header_target(header, parts) or header_target(header.removesuffix("s"), parts))
        and found in (FieldTarget(part, "name") for part in parts[1:])
    }
    multi_valued = [
        at
        for at, part in links.items()
        if part is not RowPart.CONTACTS
        and any(len(names_in(row.cells[at])) > 1 for row in sheet.rows() if not row.fault)
    ]

    def rewrite(cells: list[str]) -> None:
        for at in links:
            names = names_in(cells[at])
            if at in multi_valued:
                cells[len(sheet.header) + multi_valued.index(at)] = "; ".join(names[1:])
            cells[at] = "; ".join(names[:1] if at in multi_valued else names)

    return rewritten(sheet, rewrite, [f"More from {sheet.header[at]}" for at in multi_valued])
