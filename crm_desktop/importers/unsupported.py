"""Detects unsupported formats by their content, and says how to convert each."""

import codecs
import re
from pathlib import PurePosixPath
from typing import IO, NamedTuple
from zipfile import ZipFile

from crm_desktop.services.features.importing.files import UNPACKING_FAULTS

ZIP = b"PK\x03\x04"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the container of Office's older formats

_HEAD_SIZE = 512
_SEARCHED_BYTES = 16 << 20
_UNPACK = "Unpack it, and import the folder."
_COPY_TABLE = "If it holds a table, paste that into a spreadsheet and save it as xlsx."


class UnsupportedFormat(NamedTuple):
    noun: str
    advice: str
    holds_records: bool = True  # a document beside the records is no loss

    def __str__(self) -> str:
        return f"is {self.noun}, which cannot be imported. {self.advice}"


_OUTLOOK_DATA = UnsupportedFormat(
    "an Outlook data file (.pst or .ost)",
    "Connect the account under Settings, or convert the file to mbox with readpst. "
    "For contacts, export a CSV file from Outlook.",
)
_OUTLOOK_FOR_MAC = UnsupportedFormat(
    "an Outlook for Mac archive (.olm)",
    "Connect the account under Settings, or import the archive into Apple Mail and export the "
    "mailbox from there. For contacts, drag them out of Outlook as vCards.",
)
_OUTLOOK_ITEM = UnsupportedFormat(
    "an Outlook item (.msg)",
    "Save a message as .eml, a contact as a vCard or a meeting as .ics, or connect the account.",
)
_APPLE_CONTACTS = UnsupportedFormat(
    "an Apple Contacts archive (.abbu)",
    "In Contacts, select the cards and choose File > Export > Export vCard.",
)
_IWORK = UnsupportedFormat(
    "an Apple Numbers, Pages or Keynote document", "In Numbers, choose File > Export To > Excel."
)
_WORD = UnsupportedFormat("a Word document", _COPY_TABLE, holds_records=False)
_SLIDES = UnsupportedFormat("a presentation", _COPY_TABLE, holds_records=False)
_PASSWORD = UnsupportedFormat("an Office file with a password", "Save a copy without one.")

_BY_START = {
    rb"!BDN": _OUTLOOK_DATA,
    rb"\xcf\xad\x12\xfe": UnsupportedFormat(
        "an Outlook Express folder (.dbx)", "Convert it to .eml files with undbx."
    ),
    rb"\x78\x9f\x3e\x22": UnsupportedFormat(
        "an Outlook attachment (winmail.dat)", "Import the message that it came with.", False
    ),
    rb"\x1a\x00\x00[\x03\x04]\x00\x00": UnsupportedFormat(
        "a Notes database (.nsf)", "In Notes, export contacts as vCards, and save mail as .eml."
    ),
    rb"%PDF-": UnsupportedFormat("a PDF", "Export the list from its source as CSV or xlsx.", False),
    rb"\{\\rtf": UnsupportedFormat("a rich text document (.rtf)", _COPY_TABLE, False),
    rb"7z\xbc\xaf\x27\x1c": UnsupportedFormat("a 7-Zip archive (.7z)", _UNPACK),
    rb"Rar!\x1a\x07": UnsupportedFormat("a RAR archive", _UNPACK),
    rb"\x1f\x8b": UnsupportedFormat("a compressed archive (.gz or .tgz)", _UNPACK),
    rb"BZh\d1AY": UnsupportedFormat("a compressed archive (.bz2)", _UNPACK),
    rb"\xfd7zXZ": UnsupportedFormat("a compressed archive (.xz)", _UNPACK),
    rb"\x28\xb5\x2f\xfd": UnsupportedFormat("a compressed archive (.zst)", _UNPACK),
    rb".{257}ustar(?:\x00| {2}\x00)": UnsupportedFormat("a tar archive", _UNPACK),
    rb"SQLite format 3\x00": UnsupportedFormat(
        "an SQLite database",
        "Export contacts as vCards or CSV from the program that made it, or its tables as CSV.",
    ),
    rb"\x00\x01\x00\x00Standard (?:Jet|ACE) DB": UnsupportedFormat(
        "an Access database", "In Access, export each table to Excel."
    ),
    rb"PAR1[\x00-\x1f]": UnsupportedFormat("a Parquet file", "Convert it to CSV."),
    rb"PGDMP": UnsupportedFormat("a PostgreSQL dump", "Restore it, and save its tables as CSV."),
    rb"// <!-- <mdb:mork": UnsupportedFormat(
        "an old Thunderbird index or address book", "Export the address book as vCards.", False
    ),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:heic|avif)": UnsupportedFormat(
        "a picture", "Export the list from its source as CSV, xlsx or vCards.", False
    ),
    rb'\{[^{}]*"doc_id"': UnsupportedFormat(
        "a shortcut to a Google document", "In Google Sheets, choose File > Download > Excel."
    ),
    rb"\s*<.*schemas\.microsoft\.com/Contact": UnsupportedFormat(
        "a Windows contact (.contact)", "In the Contacts folder, choose Export > vCards."
    ),
    rb"\s*<(?:.*<(?:table|Workbook)\b|.*office:(?:excel|spreadsheet))": UnsupportedFormat(
        "a web page or XML with a table", "Open it in a spreadsheet and save it as xlsx."
    ),
    rb"\s*<(?![^<>\s]*@)": UnsupportedFormat(
        "a web page or XML",
        "If it is a table, open it in a spreadsheet and save it as xlsx.",
        False,
    ),
}
_BY_ZIP_MEMBER = {
    r"word/document\d*\.xml": _WORD,
    # Its number formats cannot be read, so yen would be taken for dollars.
    r"xl/workbook\.bin": UnsupportedFormat("a binary Excel workbook (.xlsb)", "Save it as xlsx."),
    r"ppt/presentation\.xml": _SLIDES,
    r"(?:[^/]+/)?Index/Document\.iwa": _IWORK,
    r"(?:Accounts|Local)/(?:.*/)?(?:com\.microsoft\.__Messages/.*|(?:Contacts|Calendar)\.xml)": (
        _OUTLOOK_FOR_MAC
    ),
}
_BY_OPEN_DOCUMENT_TYPE = {
    b"opendocument.text": UnsupportedFormat("a text document (.odt)", _COPY_TABLE, False),
    b"opendocument.presentation": _SLIDES,
}
_BY_STREAM = {
    "__substg1.0_": _OUTLOOK_ITEM,
    "EncryptedPackage": _PASSWORD,
    "Workbook\0": None,  # which may have a document embedded in it
    "WordDocument": _WORD,
    "PowerPoint Document": _SLIDES,
}
# On a Mac, these are folders that look like files.
_BUNDLES = {".abbu": _APPLE_CONTACTS, ".numbers": _IWORK}
_BUNDLES[".icbu"] = UnsupportedFormat(
    "an Apple Calendar archive (.icbu)", "In Calendar, choose File > Export > Export."
)
# For a file that is too damaged or too new to be known by its content.
_BY_SUFFIX = _BUNDLES | {".pst": _OUTLOOK_DATA, ".ost": _OUTLOOK_DATA, ".olm": _OUTLOOK_FOR_MAC}
_BY_SUFFIX |= {".msg": _OUTLOOK_ITEM, ".abcddb": _APPLE_CONTACTS}


def unsupported_format(
    stream: IO[bytes], name: str, *, is_cheap: bool = True
) -> UnsupportedFormat | None:
    """`is_cheap` says that the stream can seek to its end without unpacking all of it."""
    head = stream.read(_HEAD_SIZE).removeprefix(codecs.BOM_UTF8)
    by_suffix = _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())
    if head.startswith(ZIP):
        found = (kind for mark, kind in _BY_OPEN_DOCUMENT_TYPE.items() if mark in head)
        return next(found, None) or (_in_zip(stream) if is_cheap else None) or by_suffix
    if head.startswith(COMPOUND_FILE):
        data = stream.read(_SEARCHED_BYTES)
        streams = (kind for each, kind in _BY_STREAM.items() if each.encode("utf-16-le") in data)
        return next(streams, by_suffix)
    if by_suffix is _APPLE_CONTACTS and b"\0" in head:
        return by_suffix
    starts = (kind for start, kind in _BY_START.items() if re.match(start, head, re.DOTALL))
    return next(starts, by_suffix if b"\0" in head else None)


def enclosing_bundle(path: str) -> tuple[str, UnsupportedFormat] | None:
    """The path of the Mac bundle that this is a part of, and what that is."""
    for folder in reversed(PurePosixPath(path).parents):
        if kind := _BUNDLES.get(folder.suffix.lower()):
            return str(folder), kind
    return None


def _in_zip(stream: IO[bytes]) -> UnsupportedFormat | None:
    try:
        with ZipFile(stream) as archive:
            names = "\n".join(archive.namelist())
    except (*UNPACKING_FAULTS, OSError, ValueError):
        return None
    found = (kind for form, kind in _BY_ZIP_MEMBER.items() if re.search(f"(?m)^{form}$", names))
    return next(found, None)
