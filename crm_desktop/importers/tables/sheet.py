"""A table among the lines of a file: its header, and its rows without the clutter."""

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
from crm_desktop.importers.tables.headers import meaning
from crm_desktop.importers.tables.kinds import kind_of
from crm_desktop.importers.tables.systems import PLAIN, recognise
from crm_desktop.importers.tables.targets import FieldTarget, Part, parts_of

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


class Row(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""


Grid = Callable[[], Iterator[Row]]  # every row of a file, with its cells stripped


@dataclass(frozen=True)
class Sheet:
    name: str  # of the file, and of the sheet in a workbook
    header: tuple[str, ...]  # each is different, and none is blank; empty if it holds no table
    grid: Grid
    heading: Row
    row_noun: str = "line"
    is_guarded: bool = True  # its cells may be guarded against becoming formulas
    code_page: str = ""  # in which it was read, unless it is Unicode
    saved_at: datetime | None = None
    folder: str = ""  # in which its file lies

    def where(self, line: int) -> str:
        return f"{self.name}, {self.row_noun} {line}"

    def rows(self, on_clutter: Callable[[Row], None] = lambda _: None) -> Iterator[Row]:
        """Each has a cell for every header, or else a fault. Titles and totals are clutter."""
        rows = self._under_header(on_clutter)
        return _without_footer(rows, on_clutter) if len(self.header) > 1 else rows

    def by_header(self, row: Row) -> dict[str, str]:
        extra = (f"Column {at + 1}" for at in range(len(self.header), len(row.cells)))
        return dict(zip((*self.header, *extra), row.cells, strict=False))

    def _under_header(self, on_clutter: Callable[[Row], None]) -> Iterator[Row]:
        width, (start, heading, _) = len(self.header), self.heading
        for row in self.grid() if width else ():
            line, cells, fault = row
            if line == start or cells == heading or not any(cells):
                continue
            if line < start or (line == start + 1 and heading and _states_units(cells)):
                on_clutter(row)
            elif len(cells) == width:
                yield Row(line, cells) if fault else row
            elif fault:
                yield row
            elif any(cells[width:]):
                yield Row(line, cells, "it has more cells than the header; quote those with commas")
            else:
                yield Row(line, (cells + [""] * width)[:width])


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
    return Sheet(name, distinct(list(map(unguard, heading.cells))), grid, heading)


def split_tables(sheet: Sheet) -> list[Sheet]:
    """After an empty row, another table may begin, with a header of its own and perhaps a title."""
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

    def between(start: int, end: float) -> Iterator[Row]:
        return (row for row in sheet.grid() if start <= row.line < end)

    ends = [*(start for start, _ in starts[1:]), math.inf]
    first, *others = (
        replace(sheet, grid=partial(between, start, end), heading=heading)
        for (start, heading), end in zip(starts, ends, strict=True)
    )
    return [
        first,
        *(
            replace(each, name=sheet.where(each.heading.line), header=distinct(each.heading.cells))
            for each in others
        ),
    ]


def _is_another_header(row: Row, heading: Row) -> bool:
    cells = [cell for cell in row.cells if cell]
    if len(cells) < 2 or set(cells) <= set(heading.cells) or any(map(_DATA.search, cells)):
        return False
    known = sum(map(_is_known, cells))
    return known > 1 and 2 * known > len(cells)


def distinct(names: Sequence[str]) -> tuple[str, ...]:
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


def _possible_headers(name: str, grid: Grid) -> Iterator[tuple[int, Row]]:
    """A title above the table may read "Contacts", but the real header names more columns."""
    rows = list(islice((row for row in grid() if any(row.cells)), HEADER_WITHIN_ROWS))
    check_width(name, min((len(row.cells) for row in rows[-2:]), default=0))
    usual = Counter(len(row.cells) for row in rows).most_common(1)
    for at, row in enumerate(rows):
        cells = [cell for cell in row.cells if cell]
        if len(row.cells) > MAX_COLUMNS or any("@" in cell and "." in cell for cell in cells):
            continue
        known = sum(map(_is_known, cells)) + (len(cells) > 1 and recognise(cells) is not PLAIN)
        is_data = any(map(_DATA.search, cells))
        fits = len(row.cells) >= usual[0][0] and (len(cells) > 1 or len(row.cells) == 1)
        if known > 1 or (known and fits and not is_data):
            yield known + fits, row
            if known > 2 and fits:
                return
        elif fits and len(cells) > 1 and not is_data and _lists_addresses(rows[at + 1 :]):
            yield 2, row  # in a language that is not known, so the founder will map it


def _is_known(cell: str) -> bool:
    return any(meaning(cell, (part,)) for part in Part)


def _lists_addresses(rows: list[Row]) -> bool:
    return any(re.fullmatch(r"\S+@\S+", cell) for row in rows[:1] for cell in row.cells)


def _without_footer(rows: Iterator[Row], on_clutter: Callable[[Row], None]) -> Iterator[Row]:
    """Drops totals anywhere, and the block of remarks that a report ends with."""

    def is_kept(row: Row) -> bool:
        if is_footer := _is_footer(row):
            on_clutter(row)
        return not is_footer

    lone: list[Row] = []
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


def _is_footer(row: Row) -> bool:
    filled = filter(None, row.cells)
    return bool(_FOOTER.match(next(filled))) and not any(map(_WORDY.search, filled))


def rewritten(
    sheet: Sheet, rewrite: Callable[[list[str]], None], added: Sequence[str] = ()
) -> Sheet:
    """`rewrite` changes a row's cells in place. It has a blank one for each added column."""
    width, blanks = len(sheet.header), [""] * len(added)

    def grid() -> Iterator[Row]:
        for row in sheet.grid():
            if row.line <= sheet.heading.line or row.cells == sheet.heading.cells:
                continue
            cells = row.cells[:width] + [""] * (width - len(row.cells)) + blanks
            if not row.fault:
                rewrite(cells)
            yield row._replace(cells=cells + row.cells[width:])

    return replace(sheet, header=distinct([*sheet.header, *added]), grid=grid)


def sample(sheet: Sheet) -> str:
    """The first rows' cells, one on each line."""
    return "\n".join("\n".join(row.cells) for row in islice(sheet.grid(), _SAMPLED_ROWS))


def with_linked_names(sheet: Sheet, names_in: Callable[[str], list[str]]) -> Sheet:
    """For a database whose cells list other tables' records by name.

    A row has one company and one deal, so any more of them are kept in a column of their own.
    """
    kind = kind_of(sheet.header, sheet.name, recognise(sheet.header))
    parts = parts_of(kind) if kind else (Part.CONTACTS, Part.COMPANIES)
    links = {
        at: found.part
        for at, header in enumerate(sheet.header)
        if (found := meaning(header, parts) or meaning(header.removesuffix("s"), parts))
        and found in (FieldTarget(part, "name") for part in parts[1:])
    }
    crowded = [
        at
        for at, part in links.items()
        if part is not Part.CONTACTS
        and any(len(names_in(row.cells[at])) > 1 for row in sheet.rows() if not row.fault)
    ]

    def rewrite(cells: list[str]) -> None:
        for at in links:
            names = names_in(cells[at])
            if at in crowded:
                cells[len(sheet.header) + crowded.index(at)] = "; ".join(names[1:])
            cells[at] = "; ".join(names[:1] if at in crowded else names)

    return rewritten(sheet, rewrite, [f"More from {sheet.header[at]}" for at in crowded])
