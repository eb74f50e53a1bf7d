"""Reads CSV and other delimited text: detects the delimiter, and survives unclosed quotes."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from crm_desktop import CrmError
from crm_desktop.importers.decoding import decode
from crm_desktop.importers.tables.headers import header_key
from crm_desktop.importers.tables.sheet import HEADER_WITHIN_ROWS, Grid, Sheet, SheetRow, find_sheet
from crm_desktop.services.features.export.columns import ID
from crm_desktop.services.features.importing.files import ImportFile, name_of

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*+(?:\r{0,3}\n|\r)|[^\r\n]+")
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u202a-\u202e\ufeff]")
_FENCE = re.compile(r"^```\w*", re.MULTILINE)  # around a table copied from a chat
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)

IsHeader = Callable[[list[str]], bool]  # given the keys of a row's cells

_OWN_EXPORT_START = f"\ufeff{ID.label}".encode()


csv.field_size_limit(1 << 24)  # so that a long note is refused as one, not cut into rows


def grids(text: str) -> list[Grid]:
    """One grid for each delimiter that the text may use."""
    text = _CONTROL.sub("", text)
    text = _FENCE.sub("", text) if text.startswith("```") else text
    stated = _STATED_DELIMITER.match(text)
    delimiters = stated[1] if stated and stated[1] not in '" \r' else _DELIMITERS
    lines = _LINE.findall(text)
    used = [mark for mark in delimiters if mark == "," or mark in text[: 1 << 16]]
    return [partial(_rows, lines, delimiter) for delimiter in used or delimiters]


def _rows(lines: list[str], delimiter: str) -> Iterator[SheetRow]:
    """The rows. An unclosed quote costs only its own line, and does not swallow those after it."""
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
                yield SheetRow(at + 1, list(map(str.strip, cells)))
                at = start + reader.line_num
        except csv.Error:
            yield _repaired_row(at + 1, lines[at], delimiter)
            at, unclosed_to = at + 1, max(unclosed_to, start + reader.line_num - 1)


def _repaired_row(number: int, line: str, delimiter: str) -> SheetRow:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        cells = [cell.strip().strip('"') for cell in line.split(delimiter)]
        return SheetRow(number, cells, "a quotation mark is never closed")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return SheetRow(number, [cell.strip() for cell in cells])


def has_header(head: bytes, is_header: IsHeader) -> bool:
    return _table(head, is_header) is not None


def keyed_rows(data: bytes, is_header: IsHeader) -> Iterator[tuple[SheetRow, dict[str, str]]]:
    """Each row, with its filled cells by the keys of their headers."""
    header, rows = _table(data, is_header) or ([], iter(()))
    for row in rows:
        if cells := {name: cell for name, cell in zip(header, row.cells, strict=False) if cell}:
            yield row, cells


def _table(data: bytes, is_header: IsHeader) -> tuple[list[str], Iterator[SheetRow]] | None:
    for grid in grids(decode(data)):
        rows = grid()
        for row in islice(rows, HEADER_WITHIN_ROWS):
            if is_header(header := list(map(header_key, row.cells))):
                return header, rows
    return None


def streamed_sheet(file: ImportFile) -> Sheet | None:
    """Streams a CSV file that this app wrote. Its dialect is known, so any size will do."""
    with file.open("rb") as stream:
        start, delimiter = stream.read(len(_OWN_EXPORT_START)), stream.read(1)
    if start != _OWN_EXPORT_START or delimiter not in (b",", b";"):
        return None
    return find_sheet(name_of(file), [partial(_streamed_rows, file, delimiter.decode())])


def _streamed_rows(file: ImportFile, delimiter: str) -> Iterator[SheetRow]:
    with file.open("rb") as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
        reader, line = csv.reader(text, delimiter=delimiter, strict=True), 1
        try:
            for cells in reader:
                yield SheetRow(line, [cell.strip() for cell in cells])
                line = reader.line_num + 1
        except (csv.Error, UnicodeDecodeError) as error:
            raise CrmError(f"{name_of(file)} is damaged at line {line:,}.") from error
