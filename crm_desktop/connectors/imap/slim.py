"""A large message without its attachments: every part's headers, and the text parts' content."""

from collections.abc import Iterator
from email.parser import BytesHeaderParser
from typing import Any

from crm_desktop.connectors.imap.session import Items
from crm_desktop.domain.mail import REST_OF_TEXT

_MOST_TEXT_BYTES = 48 << 20  # Text may hold pictures, and a signed message its attachments.
_MOST_PARTS = 120
_TEXT_DISPOSITION = 9  # its place in the BODYSTRUCTURE of a text part


def items_for(structure: Any) -> tuple[str, ...]:
    """What to fetch of a message with this BODYSTRUCTURE."""
    return tuple(_items(structure, ""))[: 2 * _MOST_PARTS]


def assemble(head: bytes, structure: Any, fetched: Items, section: str = "") -> bytes:
    """The attachments are there by name, and empty."""
    if not structure.is_multipart:
        text: bytes = fetched.get(f"BODY[{section or 1}]<0>".encode()) or b""
        is_cut = len(text) >= _MOST_TEXT_BYTES
        return head + (text[: text.rfind(b"\n") + 1] or text if is_cut else text)
    boundary = BytesHeaderParser().parsebytes(head).get_boundary("")
    fence = b"--" + boundary.encode(errors="surrogateescape")
    parts = [
        assemble(its_head, child, fetched, number)
        for number, child in _children(structure, section)
        if (its_head := fetched.get(f"BODY[{number}.MIME]".encode()))
    ]
    return head + b"".join(b"%s\r\n%s\r\n" % (fence, part) for part in parts) + fence + b"--\r\n"


def _items(structure: Any, section: str) -> Iterator[str]:
    if section:
        yield f"BODY.PEEK[{section}.MIME]"
    if structure.is_multipart:
        for number, child in _children(structure, section):
            yield from _items(child, number)
    elif _is_text(structure):
        yield f"BODY.PEEK[{section or 1}]<0.{_MOST_TEXT_BYTES}>"


def _children(structure: Any, section: str) -> Iterator[tuple[str, Any]]:
    for number, child in enumerate(structure[0], 1):
        yield f"{section}.{number}".lstrip("."), child


def _is_text(part: Any) -> bool:
    kind = part[0].lower(), part[1].lower()
    if kind[1].endswith(b"pkcs7-mime"):  # An opaque signature holds the text.
        return b"enveloped-data" not in (part[2] or ())
    if kind not in ((b"text", b"plain"), (b"text", b"html")):
        return False
    disposition = part[_TEXT_DISPOSITION] if len(part) > _TEXT_DISPOSITION else None
    if not isinstance(disposition, tuple) or disposition[0].lower() != b"attachment":
        return True
    parameters = (*(part[2] or ()), *(disposition[1] or ()))
    names = (each.decode("latin-1") for each in parameters if isinstance(each, bytes))
    return any(map(REST_OF_TEXT.fullmatch, names))
