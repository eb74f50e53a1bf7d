"""Reads a list of people that has no header row, going by what its columns hold."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from crm_desktop.importers.tables.cells import name_and_address
from crm_desktop.importers.tables.profile import (
    ColumnContent,
    are_full_names,
    content_of,
    role_beside_addresses,
)
from crm_desktop.importers.tables.sheet import (
    HEADER_WITHIN_ROWS,
    Grid,
    Sheet,
    SheetRow,
    check_width,
    unique_headers,
)

_HEADER_BY_CONTENT = {
    ColumnContent.ADDRESSES: "Email",
    ColumnContent.CONTACT_DETAILS: "Email",
    ColumnContent.PHONES: "Phone",
    ColumnContent.PROFILES: "LinkedIn",
}
_ONLY_ADDRESSES = {ColumnContent.ADDRESSES, ColumnContent.NOTHING}
_HEADER_BY_ROLE = {
    "name": "Name",
    "first_name": "First name",
    "last_name": "Last name",
    "employer": "Company",
}


def headerless_sheet(name: str, grids: Sequence[Grid]) -> Sheet | None:
    sheets = (read(name, grid) for read in (_people_list, _address_list) for grid in grids)
    return next(filter(None, sheets), None)


def _people_list(name: str, grid: Grid) -> Sheet | None:
    """With no header, columns are named for what they hold, if that shows who is in each row."""
    rows = list(islice((row.cells for row in grid() if any(row.cells)), HEADER_WITHIN_ROWS))
    columns = list(zip_longest(*rows, fillvalue=""))
    check_width(name, len(columns))
    filled = [list(filter(None, column)) for column in columns]
    contents = list(map(content_of, filled))
    header = [_HEADER_BY_CONTENT.get(content, "") for content in contents]
    texts = [at for at, content in enumerate(contents) if content is ColumnContent.TEXT]
    for at in texts if "Email" in header else ():
        pairs = list(zip(columns[at], columns[header.index("Email")], strict=True))
        title = _HEADER_BY_ROLE.get(role_beside_addresses(pairs) or "", "")
        header[at] = "" if title in header else title
    if any(header) and {"Name", "First name", "Last name"}.isdisjoint(header):
        unnamed = [at for at in texts if not header[at]]
        if unnamed and are_full_names(filled[unnamed[0]]):
            header[unnamed[0]] = "Name"
    if {"Email", "Name"}.isdisjoint(header) or set(contents) <= _ONLY_ADDRESSES:
        return None
    return Sheet(name, unique_headers(header), grid, SheetRow(0, []))


def _address_list(name: str, grid: Grid) -> Sheet | None:
    """Addresses alone, one to a line or several, need no header."""

    def addresses() -> Iterator[SheetRow]:
        cells = (cell for row in grid() for cell in row.cells if cell)
        return (SheetRow(number, [cell]) for number, cell in enumerate(cells, 1))

    first = [row.cells[0] for row in islice(addresses(), HEADER_WITHIN_ROWS)]
    has_title = bool(first) and "@" not in first[0] and len(next(grid()).cells) == 1
    first = first[has_title:]
    count = sum(cell.count("@") == 1 and bool(name_and_address(cell)[1]) for cell in first)
    if not count or count < 0.7 * len(first):
        return None
    return Sheet(name, ("Email",), addresses, SheetRow(int(has_title), []), "entry")
