"""Reads a file's text, and draws its pages. Each library loads when its first file comes."""

import io
import re
from base64 import b64decode, b64encode
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, getincrementaldecoder
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from zipfile import ZipFile

from crm_desktop.agent.rpc_client import HostClient
from crm_desktop.domain.files import MAX_PAGES, MAX_TEXT_LENGTH, FileFormat, FileProblem
from crm_desktop.domain.html_depth import flatten_deep_html
from crm_desktop.domain.text import one_line, storable
from crm_desktop.protocol.files import NEXT_PIECE, FilePicture, FileRequest, FileTextReply

_ZIP, _OLE, _RTF = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")  # a stream in a protected Office file
_MAX_UNPACKED_BYTES = 300 << 20
_MAX_MARKUP_BYTES = 8 << 20
_DETECTED_BYTES = 1 << 16
_PICTURE_SIDE = 1400

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffe]")
_LINE_END = re.compile(r"[ \t]*+(?:\r\n|[\n\r\v\f])")
_BLANK_LINES = re.compile(r"\n{3,}")
_MARKDOWN_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)|\*\*")
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table)", re.IGNORECASE)
_HTML_BLOCKS = "br, p, div, li, tr, td, th, h1, h2, h3, h4, h5, h6, title"


class _Unreadable(Exception):
    def __init__(self, problem: FileProblem) -> None:
        self.problem = problem


def read_text(host: HostClient, params: dict[str, Any]) -> FileTextReply:
    request, content = FileRequest.model_validate(params), _receive(host)
    try:
        return FileTextReply(text=_joined(_pieces(FileFormat(request.format), content)))
    except _Unreadable as error:
        return FileTextReply(problem=error.problem)
    except MemoryError:
        return FileTextReply(problem=FileProblem.TOO_LARGE)
    except ImportError:
        raise  # The file is not to blame.
    except BaseException:  # A panic in Rust is not an Exception.
        return FileTextReply(problem=FileProblem.DAMAGED)


def draw_page(host: HostClient, params: dict[str, Any]) -> FilePicture:
    """A picture, or a page of a PDF, as a JPEG that fits in one message."""
    from PIL import Image, ImageOps

    request, content, pages = FileRequest.model_validate(params), _receive(host), 1
    if request.format == FileFormat.PDF:
        document = _open_pdf(content)
        page, pages = document[request.page], len(document)
        picture = page.render(scale=_PICTURE_SIDE / max(page.get_size())).to_pil()
    else:
        picture = Image.open(
            io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
        )
        picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
        picture = ImageOps.exif_transpose(picture)
    paper = Image.new("RGBA", picture.size, "white")
    paper.alpha_composite(picture.convert("RGBA"))
    paper.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return FilePicture(jpeg=b64encode(jpeg.getvalue()).decode(), pages=pages)


def _receive(host: HostClient) -> bytes:
    return b"".join(map(b64decode, iter(lambda: host.call(NEXT_PIECE, {}), "")))


def _joined(pieces: Iterator[str]) -> str:
    """Stops reading at the limit, so that an endless file costs no more than a long one."""
    kept, room = [], MAX_TEXT_LENGTH
    for piece in pieces:
        kept.append(_LINE_END.sub("\n", _CONTROL.sub("", piece[:MAX_TEXT_LENGTH])))
        if (room := room - len(kept[-1]) - 1) <= 0:
            break
    return storable(_BLANK_LINES.sub("\n\n", "\n".join(kept)).strip()[:MAX_TEXT_LENGTH])


def _pieces(named: FileFormat, content: bytes) -> Iterator[str]:
    """The content outranks the name: many programs save RTF as .doc, and HTML as .xls."""
    if not content:
        return
    if content.startswith(b"%PDF-") or named is FileFormat.PDF:
        yield from _pdf_pages(content)
    elif content.startswith((_ZIP, _OLE)) and named is FileFormat.SPREADSHEET:
        yield from _sheet_rows(content)
    elif content.startswith((_ZIP, _OLE, _RTF)):
        yield _document_text(content)
    elif named is FileFormat.HTML or (named is not FileFormat.TEXT and _HTML_START.match(content)):
        yield _html_text(content)
    else:
        yield _decoded(
            content[: 4 * MAX_TEXT_LENGTH + 4], must_be_unicode=named is not FileFormat.TEXT
        )


def _open_pdf(content: bytes) -> Any:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        locks = pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY
        problem = FileProblem.ENCRYPTED if error.err_code in locks else FileProblem.DAMAGED
        raise _Unreadable(problem) from error


def _pdf_pages(content: bytes) -> Iterator[str]:
    from pypdfium2 import PdfiumError

    document = _open_pdf(content)
    try:
        for number in range(min(len(document), MAX_PAGES)):
            with suppress(PdfiumError):  # The other pages may be sound.
                page = document[number]
                yield page.get_textpage().get_text_range() + "\n"
                page.close()
    finally:
        document.close()


def _document_text(content: bytes) -> str:
    """Word, PowerPoint, OpenDocument and RTF, old and new. The library has limits of its own."""
    import anydoc

    try:
        return _MARKDOWN_ESCAPE.sub("", anydoc.to_markdown_bytes(content)[: 2 * MAX_TEXT_LENGTH])
    except anydoc.EncryptedError as error:
        raise _Unreadable(FileProblem.ENCRYPTED) from error
    except anydoc.ResourceLimitError as error:
        raise _Unreadable(FileProblem.TOO_LARGE) from error


def _sheet_rows(content: bytes) -> Iterator[str]:
    from python_calamine import CalamineWorkbook, PasswordError

    if content.startswith(_ZIP):
        with ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise _Unreadable(FileProblem.TOO_LARGE)
    elif _ENCRYPTED_PACKAGE in content:
        raise _Unreadable(FileProblem.ENCRYPTED)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError as error:
        raise _Unreadable(FileProblem.ENCRYPTED) from error
    for name in workbook.sheet_names:
        yield f"\n{name}"
        sheet = workbook.get_sheet_by_name(name)
        for cells in sheet.iter_rows() if sheet.height else ():
            if line := "\t".join(_cell_text(cell) for cell in cells if cell != ""):
                yield line


def _cell_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _html_text(content: bytes) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(flatten_deep_html(_decoded(content[:_MAX_MARKUP_BYTES])))
    page.strip_tags(["script", "style", "template"])
    for block in page.css(_HTML_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return "\n".join(filter(None, map(one_line, page.text().split("\n"))))


def _decoded(content: bytes, *, must_be_unicode: bool = False) -> str:
    from chardetng_py import detect  # type: ignore[import-untyped]

    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    try:
        return getincrementaldecoder("utf-8-sig")().decode(content)  # It may end in mid-letter.
    except UnicodeDecodeError:
        if must_be_unicode or b"\0" in content:
            raise
        return content.decode(detect(content[:_DETECTED_BYTES]), "replace")
