"""Decodes bytes to text, with charset detection for those that are unlabelled or mislabelled."""

import re
from base64 import b64encode
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, lookup
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from chardetng_py import detect  # type: ignore[import-untyped]
from fast_mail_parser import parse_email

# Names that mail programs use, and Python does not know.
_ALIASES = {
    "iso-8859-8-i": "iso-8859-8",
    "x-sjis": "cp932",
    "windows-31j": "cp932",
    "windows-874": "cp874",
    "windows-949": "cp949",
    "x-windows-949": "cp949",
    "x-gbk": "gbk",
    "x-euc-jp": "euc_jp",
    "cp51932": "euc_jp",
    "cp50220": "iso2022_jp",
    "cp50221": "iso2022_jp",
    "iso-2022-jp-ms": "iso2022_jp",
    "x-x-big5": "big5",
    "unicode-1-1-utf-7": "utf-7",
}
# Programs label their text with the small standard and write its Windows superset.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "iso2022_jp": "iso2022_jp_ext",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
}
# Python's codecs lack some of Windows' characters, such as ① and ㈱, that browsers' have.
_WEB_LABELS = {
    "iso2022_jp_ext": b"iso-2022-jp",
    "euc_jp": b"euc-jp",
    "cp950": b"big5",
    "gb18030": b"gb18030",
}
_JAPANESE_ESCAPE = b"\x1b$B"
_ESCAPE_AFTER_ESCAPE = re.compile(rb"\x1b\([BJ](?=\x1b)")
_BYTE_ORDER_MARKS = {BOM_UTF8: "utf-8-sig", BOM_UTF16_LE: "utf-16", BOM_UTF16_BE: "utf-16"}
# Python has these as codecs, but they are no charsets; and "ASCII" is said of anything.
_NO_CHARSETS = {"ascii", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}
# The detector takes a second a megabyte, and only the words beyond ASCII tell it anything.
_NON_ASCII_WORD = re.compile(rb"[A-Za-z]{0,30}+[\x80-\xff][@-\xff]{0,100}")
_SAMPLED_WORDS = 2000


def decode(data: bytes, charset: str = "") -> str:
    return decode_with_code_page(data, charset)[0]


def decode_with_code_page(data: bytes, charset: str = "") -> tuple[str, str]:
    """The text and its code page: the stated one, or else the likely one. Unicode has none."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, "replace"), ""
    is_ascii = data.isascii()
    if is_ascii and b"\x1b" in data and _JAPANESE_ESCAPE in data:  # whatever its label says
        charset = charset if "2022" in charset else "iso-2022-jp"
    if not charset or not is_ascii:  # ISO-2022-JP is written in ASCII
        with suppress(UnicodeDecodeError):
            return data.decode(), ""
    code_page = codec_of(charset) or _likely_charset(data)
    text = data.decode(code_page, "replace")
    if code_page in _WEB_LABELS and "\ufffd" in text:
        text = min(text, _decode_as_browser(data, code_page), key=lambda each: each.count("\ufffd"))
    return text, code_page


def _decode_as_browser(data: bytes, code_page: str) -> str:
    """Decodes with Firefox's decoders, which the mail parser offers only for a message's text."""
    if code_page == "iso2022_jp_ext":  # Joined encoded words have these, and browsers refuse them.
        data = _ESCAPE_AFTER_ESCAPE.sub(b"", data)
    head = b"Content-Type: text/plain; charset=%s\nContent-Transfer-Encoding: base64\n\n"
    return parse_email(head % _WEB_LABELS[code_page] + b64encode(data)).text_plain[0]


def _likely_charset(data: bytes) -> str:
    """The guess of Firefox's detector, for text that is not Unicode."""
    sample = b"".join(
        word[0] + b" " for word in islice(_NON_ASCII_WORD.finditer(data), _SAMPLED_WORDS)
    )
    return codec_of(detect(sample)) or "cp1252"


@lru_cache(maxsize=256)
def codec_of(charset: str) -> str | None:
    with suppress(LookupError, ValueError):
        name = lookup(_ALIASES.get(charset.lower(), charset)).name
        name = _SUPERSETS.get(name, name)
        if name not in _NO_CHARSETS and b"text".decode(name, "replace"):
            return name
    return None
