"""Files: their limits, and what a name says of format, logos and programs."""

import re
import unicodedata
from enum import StrEnum
from typing import NamedTuple

from crm_desktop.domain.text import one_line

MAX_FILE_BYTES = 25 << 20  # as in Gmail
MAX_TEXT_LENGTH = 200_000
MAX_PAGES = 1000


class FileFormat(StrEnum):
    PDF = "pdf"
    DOCUMENT = "document"
    SPREADSHEET = "spreadsheet"
    SLIDES = "slides"
    HTML = "html"
    TEXT = "text"
    IMAGE = "image"
    OTHER = "other"

    @property
    def has_text(self) -> bool:
        return self not in (FileFormat.IMAGE, FileFormat.OTHER)


class FileProblem(StrEnum):
    """Why a file's text could not be read."""

    DAMAGED = "damaged"
    ENCRYPTED = "encrypted"
    TOO_LARGE = "too large"  # for the limits on size, time or memory


class FileText(NamedTuple):
    text: str = ""
    problem: FileProblem | None = None


class Attachment(NamedTuple):
    name: str
    content: bytes | None  # empty if it was not fetched, and None if it is too large to keep


_SUFFIXES = {
    FileFormat.PDF: "pdf",
    FileFormat.DOCUMENT: "docx docm dotx doc rtf odt epub",
    FileFormat.SPREADSHEET: "xlsx xlsm xltx xlsb xls ods",
    FileFormat.SLIDES: "pptx pptm ppsx potx ppt pps odp",
    FileFormat.HTML: "html htm xhtml",
    FileFormat.TEXT: "txt text csv tsv md markdown rst log json xml yaml yml toml tex sql "
    "ics vcf vtt srt diff patch",
    FileFormat.IMAGE: "png jpg jpeg gif webp bmp tif tiff",
}
_FORMATS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

# Listing what is harmless is safer than listing what runs: each system adds kinds of the latter.
_PASSIVE = re.compile(
    r"pdf|docx?|rtf|odt|xlsx?|ods|pptx?|odp|pages|numbers|key|txt|text|csv|tsv|md|markdown|log"
    r"|json|ics|vcf|vtt|srt|diff|patch|eml|png|jpe?g|gif|webp|bmp|tiff?|heic|mp3|m4a|wav|mp4|mov|zip"
)
_PROGRAM_STARTS = b"MZ", b"\x7fELF", b"#!", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"[Desktop "

_DECORATION_WORD = (
    r"logo|icon|signature|sig|banner|footer|header|spacer|divider|pixel|badge|company|e?mail|social"
    r"|facebook|twitter|linkedin|instagram|youtube|github"
)
_DECORATION = re.compile(
    # The names that mail programs give to a signature's pictures, and those that people do.
    rf"(?:image\d{{3}}|att\d{{5}}|~wrd\d+|outlook-\w{{1,10}}|outlookemoji-.*"
    rf"|(?:(?:{_DECORATION_WORD})[-_ \d]*+)++)\.(?:png|jpe?g|gif|bmp|emz|wmz)"
    r"|smime\.p7[sm]|signature\.asc|oledata\.mso",
    re.IGNORECASE,
)
_LONGEST_SAFE_NAME = 200  # bytes, which leaves room for a temporary suffix


def format_of(name: str) -> FileFormat:
    return _FORMATS.get(suffix_of(name), FileFormat.OTHER)


def suffix_of(name: str) -> str:
    _, dot, suffix = name.rstrip(". ").rpartition(".")
    return suffix.lower() if dot else ""


def is_decoration(name: str) -> bool:
    """Whether an attachment is a logo, a signature's picture or a cryptographic signature."""
    return bool(_DECORATION.fullmatch(name))


def may_run(name: str, content: bytes) -> bool:
    """Whether opening the file could run code: a program, script, macro or unknown kind."""
    return not _PASSIVE.fullmatch(suffix_of(safe_name(name))) or content.startswith(_PROGRAM_STARTS)


def visible_name(name: str) -> str:
    """Without control characters, some of which show "fdp.exe" as "exe.pdf"."""
    return one_line("".join(c for c in one_line(name) if unicodedata.category(c)[0] != "C"))


def safe_name(name: str) -> str:
    """A name that stays in its folder, is not hidden, and is valid on every system."""
    from pathvalidate import sanitize_filename

    last_part = re.split(r"[/\\]", visible_name(name))[-1].lstrip(". -").rstrip(". ")
    suffix = suffix_of(last_part)
    ending = last_part[-len(suffix) - 1 :] if 0 < len(suffix) <= 20 else ""
    stem = last_part.removesuffix(ending).encode()[: _LONGEST_SAFE_NAME - len(ending.encode())]
    return sanitize_filename(stem.decode(errors="ignore") + ending, "_") or "file"


def size_label(size: int) -> str:
    if size < 1 << 20:
        return f"{-(-size // 1024):,} KB"
    amount, unit = (size / (1 << 20), "MB") if size < 1 << 30 else (size / (1 << 30), "GB")
    return f"{amount:,.1f}".removesuffix(".0") + f" {unit}"
