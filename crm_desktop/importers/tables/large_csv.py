"""Streams a CSV file that this app wrote. Its dialect is known, so any size will do."""

import csv
import io
from collections.abc import Iterator
from functools import partial

from crm_desktop import CrmError
from crm_desktop.importers.tables.sheet import Row, Sheet, find_sheet
from crm_desktop.services.features.export.shape import ID
from crm_desktop.services.features.importing.files import File, name_of

_START = f"\ufeff{ID.label}".encode()


def streamed_sheet(file: File) -> Sheet | None:
    with file.open("rb") as stream:
        start, delimiter = stream.read(len(_START)), stream.read(1)
    if start != _START or delimiter not in (b",", b";"):
        return None
    return find_sheet(name_of(file), [partial(_rows, file, delimiter.decode())])


def _rows(file: File, delimiter: str) -> Iterator[Row]:
    with file.open("rb") as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
        reader, line = csv.reader(text, delimiter=delimiter, strict=True), 1
        try:
            for cells in reader:
                yield Row(line, [cell.strip() for cell in cells])
                line = reader.line_num + 1
        except (csv.Error, UnicodeDecodeError) as error:
            raise CrmError(f"{name_of(file)} is damaged at line {line:,}.") from error
