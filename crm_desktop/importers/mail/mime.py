"""Parses a message's headers and MIME tree. A part's content is decoded only when it is read."""

import email
import re
from collections.abc import Sequence
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Protocol

from fast_mail_parser import parse_email_tree

from crm_desktop.domain.text import is_garbled
from crm_desktop.importers.decoding import decode
from crm_desktop.importers.mail.raw import OMITTED, without_attachments

MAX_HEAD_BYTES = 1 << 18
_MAX_SALVAGE_BYTES = 2 << 20
_SMALL_BODY = 1 << 18

_CONTENT_HEADERS = ("content-type", "content-transfer-encoding", "content-disposition")
_SALVAGED_HEADERS = ("content-type", "from", "date", "subject", OMITTED)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_MOST_IN_LARGE_BODY = ((re.compile(rb"\n--"), 2000), (re.compile(rb"/(?i:rfc822)"), 6))
_QUOTED_PRINTABLE = re.compile(rb": *quoted-printable", re.IGNORECASE)
_CHARSET = re.compile(rb"""charset\s*=\s*["']?(?!utf)([\w:.-]+)""", re.IGNORECASE)
_PARAMETER = re.compile(r""";\s*(charset|format|delsp)\s*=\s*["']?([\w:.-]+)""")
_NOT_A_HEADER = re.compile(rb"^(?![!-9;-~]+[ \t]*:|[ \t]).+\n", re.MULTILINE)
_ENCODED_WORD = r"=\?[^?\s]{1,40}\?[bq]\?[^?\n]{0,2000}\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD}){{0,100}}", re.IGNORECASE)
_LANGUAGE = re.compile(r"(=\?[\w-]+)\*[\w-]*(?=\?)")
_SHOWN_HEADER = re.compile(
    rb"^(subject|from|sender|to|cc|bcc|x-gmail-labels)[ \t]*:(.*(?:\n[ \t].*)*)",
    re.IGNORECASE | re.MULTILINE,
)
_ISO_2022 = re.compile(rb"=\?(?i:iso-2022)")
_SHOWN_NAMES = ("subject", "from", "to", "cc", "bcc", "x-gmail-labels")
EMBEDDED_PICTURE = re.compile(rb";base64,[A-Za-z0-9+/=\r\n]+")

Headers = dict[str, str]  # the topmost value of each header, by its name in lower case


class MimePart(Protocol):
    @property
    def content_type(self) -> str: ...
    @property
    def headers(self) -> dict[str, list[str]]: ...
    @property
    def filename(self) -> str: ...
    @property
    def content_id(self) -> str | None: ...
    @property
    def disposition(self) -> str | None: ...
    @property
    def content(self) -> bytes | None: ...
    @property
    def children(self) -> Sequence["MimePart"]: ...


def split(data: bytes) -> tuple[bytes, bytes]:
    """A message's header block and its body."""
    blank = _BLANK_LINE.search(data, 0, MAX_HEAD_BYTES)
    if blank is None:
        return data[:MAX_HEAD_BYTES], b""
    return data[: blank.start() + 1], data[blank.end() :]


def read_headers(head: bytes) -> Headers:
    if not head.isascii():
        # Raw 8-bit headers state no charset; the body's code page is the best clue.
        charset = _CHARSET.search(head)
        head = decode(head, charset[1].decode().lower() if charset else "").encode(errors="replace")
    root = parse_email_tree(head, mode="metadata")
    if root.encoded_size or root.children:
        # The parser took a stray line, such as a badly folded subject, for the start of the body.
        root = parse_email_tree(_NOT_A_HEADER.sub(b"", head), mode="metadata")
    headers = {name.lower(): values[0] for name, values in reversed(root.headers.items())}
    if (b"=?" in head or b"\x1b" in head) and _needs_decoding_again(headers, head):
        for name, value in reversed(_SHOWN_HEADER.findall(head)):
            headers[name.decode().lower()] = decode_words(" ".join(decode(value).split()))
    return headers


def _needs_decoding_again(headers: Headers, head: bytes) -> bool:
    """The fast parser decodes each word alone, and so breaks a character that spans two."""
    shown = "".join([headers.get(name, "") for name in _SHOWN_NAMES])
    return is_garbled(shown) or bool(_ISO_2022.search(head))


def decode_words(text: str) -> str:
    """Decodes RFC 2047's encoded words, joining neighbours first."""
    return _ENCODED_WORDS.sub(_decode_run, text)


def _decode_run(run: re.Match[str]) -> str:
    with suppress(HeaderParseError, UnicodeError):
        pieces = decode_header(_LANGUAGE.sub(r"\1", run[0]))
        return "".join(
            decode(piece, charset or "") if isinstance(piece, bytes) else piece
            for piece, charset in pieces
        )
    return run[0]


def parse(headers: Headers, body: bytes) -> MimePart:
    body = _bounded(body)
    entity = _as_entity(headers, body)
    # The fast parser drops 8-bit bytes from quoted-printable, and a multipart's unbounded text.
    if not body.isascii() and _QUOTED_PRINTABLE.search(entity):
        return parse_leniently(headers, body)
    root = parse_email_tree(entity, mode="lazy")
    if not root.children and root.content_type.startswith("multipart/"):
        return parse_leniently(headers, body)
    return root


def parse_strictly(headers: Headers, body: bytes) -> MimePart:
    """For the large files that `parse_leniently` leaves out. Its text may lack letters."""
    return parse_email_tree(_as_entity(headers, _bounded(body)), mode="lazy")


def _bounded(body: bytes) -> bytes:
    """Cuts off a large body with too many parts or attached messages, which all cost memory."""
    if len(body) > _SMALL_BODY:
        for pattern, most in _MOST_IN_LARGE_BODY:
            if excess := next(islice(pattern.finditer(body), most, None), None):
                body = body[: excess.start()]
    return body


def _as_entity(headers: Headers, body: bytes) -> bytes:
    """The body under only the headers that describe it, so that the rest are not parsed twice."""
    lines = [f"{name}: {headers[name]}\n" for name in _CONTENT_HEADERS if name in headers]
    return f"MIME-Version: 1.0\n{''.join(lines)}\n".encode() + body


def signed_content(part: MimePart) -> MimePart | None:
    """What an opaque S/MIME signature wraps. None if the part is encrypted or damaged."""
    from asn1crypto.cms import ContentInfo  # type: ignore[import-untyped]

    try:
        signed = ContentInfo.load(part.content or b"")["content"]
        entity = signed["encap_content_info"]["content"].native
    except (ValueError, TypeError, KeyError):
        return None
    if not isinstance(entity, bytes):
        return None
    head, body = split(b"MIME-Version: 1.0\n" + entity)
    return parse(read_headers(head), body)


def text_parameters(part: MimePart) -> dict[str, str]:
    """The charset and format that a part's Content-Type gives."""
    for name, values in part.headers.items():
        if name.lower() == "content-type":
            return _parameters(values[0])
    return {}


@lru_cache(maxsize=256)
def _parameters(content_type: str) -> dict[str, str]:
    return dict(_PARAMETER.findall(content_type.lower()))


class _SalvagedPart(NamedTuple):
    content_type: str
    headers: dict[str, list[str]]
    filename: str
    content_id: str | None
    disposition: str | None
    content: bytes | None
    children: Sequence[MimePart]


def parse_leniently(headers: Headers, body: bytes) -> MimePart:
    """The tree of a damaged message, from the standard library's slow but forgiving parser."""
    if len(body) > _MAX_SALVAGE_BYTES:
        body = EMBEDDED_PICTURE.sub(b"", without_attachments(b"\n" + body)[1:])
    entity = _as_entity(headers, body[:_MAX_SALVAGE_BYTES])
    return _salvage_part(email.message_from_bytes(entity))


def _salvage_part(message: Message) -> MimePart:
    content = message.get_payload(decode=True)
    children = message.get_payload() if message.is_multipart() else []
    lost_its_boundary = message.get_content_maintype() == "multipart" and not children
    return _SalvagedPart(
        "text/plain" if lost_its_boundary else message.get_content_type(),
        {name: [decode_words(str(message.get(name, "")))] for name in _SALVAGED_HEADERS},
        decode_words(message.get_filename("")),
        message.get("content-id"),
        message.get_content_disposition(),
        content if isinstance(content, bytes) else None,
        [_salvage_part(child) for child in children if isinstance(child, Message)],
    )
