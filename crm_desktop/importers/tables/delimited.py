"""Cuts text into cells, at whichever delimiter it uses."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from crm_desktop.importers.decoding import decode
from crm_desktop.importers.tables.headers import key
from crm_desktop.importers.tables.sheet import HEADER_WITHIN_ROWS, Grid, Row

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*+(?:\r{0,3}\n|\r)|[^\r\n]+")
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u202a-\u202e\ufeff]")
_FENCE = re.compile(r"^```\w*", re.MULTILINE)  # around a table copied from a chat
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)

IsHeader = Callable[[list[str]], bool]  # given the keys of a row's cells


csv.field_size_limit(1 << 24)  # so that a long note is refused as one, not cut into rows


def grids(text: str) -> list[Grid]:
    text = _CONTROL.sub("", text)
    text = _FENCE.sub("", text) if text.startswith("```") else text
    stated = _STATED_DELIMITER.match(text)
    delimiters = stated[1] if stated and stated[1] not in '" \r' else _DELIMITERS
    lines = _LINE.findall(text)
    used = [mark for mark in delimiters if mark == "," or mark in text[: 1 << 16]]
    return [partial(_rows, lines, delimiter) for delimiter in used or delimiters]


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    """An unclosed quote would swallow the rows after it, so it costs at most its own line."""
    at = unclosed_to = 0
    while at < len(lines):
        start = at
        # A quote left open among the lines just tried would run on to the same fault.
        rest = map(
            lines.__getitem__, range(start, start + 1 if start < unclosed_to else len(lines))
        )
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield Row(at + 1, list(map(str.strip, cells)))
                at = start + reader.line_num
        except csv.Error:
            yield _mended(at + 1, lines[at], delimiter)
            at, unclosed_to = at + 1, max(unclosed_to, start + reader.line_num - 1)


def _mended(number: int, line: str, delimiter: str) -> Row:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        cells = [cell.strip().strip('"') for cell in line.split(delimiter)]
        return Row(number, cells, "a quotation mark is never closed")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return Row(number, [cell.strip() for cell in cells])


def has_header(head: bytes, is_header: IsHeader) -> bool:
    return _table(head, is_header) is not None


def keyed_rows(data: bytes, is_header: IsHeader) -> Iterator[tuple[Row, dict[str, str]]]:
    """Each row, with its filled cells by the keys of their headers."""
    header, rows = _table(data, is_header) or ([], iter(()))
    for row in rows:
        if cells := {name: cell for name, cell in zip(header, row.cells, strict=False) if cell}:
            yield row, cells


def _table(data: bytes, is_header: IsHeader) -> tuple[list[str], Iterator[Row]] | None:
    for grid in grids(decode(data)):
        rows = grid()
        for row in islice(rows, HEADER_WITHIN_ROWS):
            if is_header(header := list(map(key, row.cells))):
                return header, rows
    return None
