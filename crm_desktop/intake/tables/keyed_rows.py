"""Reads a CSV file whose columns are known, and so needs no plan."""

from collections.abc import Callable, Iterator
from itertools import islice

from crm_desktop.intake.decoding import decode
from crm_desktop.intake.tables import delimited
from crm_desktop.intake.tables.sheet import HEADER_WITHIN_ROWS, Row
from crm_desktop.intake.tables.wording import key

IsHeader = Callable[[list[str]], bool]  # given the keys of a row's cells


def has_header(head: bytes, is_header: IsHeader) -> bool:
    return _table(head, is_header) is not None


def keyed_rows(data: bytes, is_header: IsHeader) -> Iterator[tuple[Row, dict[str, str]]]:
    """Each row, with its filled cells by the keys of their headers."""
    header, rows = _table(data, is_header) or ([], iter(()))
    for row in rows:
        if cells := {name: cell for name, cell in zip(header, row.cells, strict=False) if cell}:
            yield row, cells


def _table(data: bytes, is_header: IsHeader) -> tuple[list[str], Iterator[Row]] | None:
    for grid in delimited.grids(decode(data)):
        rows = grid()
        for row in islice(rows, HEADER_WITHIN_ROWS):
            if is_header(header := list(map(key, row.cells))):
                return header, rows
    return None
