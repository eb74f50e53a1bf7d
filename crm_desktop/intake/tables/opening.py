"""Opens a file as tables. Its content decides what it is, not its name."""

import json
import re
from dataclasses import replace
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.intake.decoding import codec_of, decode_naming
from crm_desktop.intake.everything.large_tables import streamed_sheet
from crm_desktop.intake.files import File, name_of, saved_at, size_of
from crm_desktop.intake.tables import delimited
from crm_desktop.intake.tables.json_array import json_sheets
from crm_desktop.intake.tables.notations import in_common_notation
from crm_desktop.intake.tables.sheet import Sheet, find_sheet
from crm_desktop.intake.tables.workbook import HiddenSheet, workbook_sheets
from crm_desktop.intake.unsupported import COMPOUND_FILE, ZIP, unsupported_format

MAX_FILE_BYTES = 100 << 20

_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
_WIDE_TEXT = re.compile(rb"\0?(?:[\t\r\n -\xff]\0){3}")  # UTF-16 without a byte order mark
_JSON = re.compile(r"\s*(?:\[\s*[{\]]|\{\s*[\"}])")


def open_tables(file: File, encoding: str | None = None) -> list[Sheet]:
    """No sheets for an empty file. Raises CrmError for another kind of file, or too large a one."""
    try:
        sheets = _sheets(file, encoding)
    except OSError as error:
        raise CrmError(f"Cannot read {name_of(file)}: {error.strerror}.") from error
    return [in_common_notation(replace(sheet, saved_at=saved_at(file))) for sheet in sheets]


def _sheets(file: File, encoding: str | None) -> list[Sheet]:
    name = name_of(file)
    _refuse_other_formats(file, name)
    if size_of(file) > MAX_FILE_BYTES:
        if sheet := streamed_sheet(file):
            return [sheet]
        raise CrmError(f"{name} is over a table's limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    with file.open("rb") as stream:
        data = stream.read()
    if data.startswith((ZIP, COMPOUND_FILE)):
        return _workbook_sheets(name, data)
    if encoding and not codec_of(encoding):
        raise CrmError(f"{name} cannot be read as {encoding}. Name another encoding.")
    if not encoding and _WIDE_TEXT.match(data):
        encoding = json.detect_encoding(data)
    text, code_page = decode_naming(data, encoding or "")
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    del data
    if len(_BINARY.findall(text, 0, 2000)) > 10:
        raise CrmError(f"{name} is a binary file of an unknown kind. Export it as CSV or xlsx.")
    if not re.search(r'[^\s,;"]', text):
        return []
    if _JSON.match(text):
        return json_sheets(name, text)
    if sheet := find_sheet(name, delimited.grids(text)):
        return [replace(sheet, code_page=code_page)]
    raise _no_header(name)


def _refuse_other_formats(file: File, name: str) -> None:
    if isinstance(file, Path) and file.exists() and not file.is_file():
        raise CrmError(f"{name} is not a file.")
    is_cheap = isinstance(file, Path) or file.size <= MAX_FILE_BYTES
    with file.open("rb") as stream:
        if kind := unsupported_format(stream, name, is_cheap=is_cheap):
            raise CrmError(f"{name} {kind}")


def _workbook_sheets(name: str, data: bytes) -> list[Sheet]:
    sheets = workbook_sheets(name, data)
    if sheets and not any(sheet.header or isinstance(sheet, HiddenSheet) for sheet in sheets):
        raise _no_header(name)
    return sheets


def _no_header(name: str) -> CrmError:
    return CrmError(
        f"{name} has no header row that names its columns. "
        "A first row such as Name,Email,Phone,Job title,Company will do."
    )
