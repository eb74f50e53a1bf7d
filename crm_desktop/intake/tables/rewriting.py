"""Changes the cells of a table as they are read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from crm_desktop.intake.tables.kinds import kind_of
from crm_desktop.intake.tables.sheet import Row, Sheet, distinct
from crm_desktop.intake.tables.systems import recognise
from crm_desktop.intake.tables.targets import FieldTarget, Part, parts_of
from crm_desktop.intake.tables.wording import meaning

_SAMPLED_ROWS = 200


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
