"""Parser for the `NAME;PARAMETER=x:value` lines and components of vCard and iCalendar."""

import re
from binascii import a2b_base64, a2b_qp
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from io import TextIOWrapper
from typing import IO, NamedTuple

from crm_desktop.domain.text import storable
from crm_desktop.domain.values import BadValue
from crm_desktop.importers.decoding import decode, decode_with_code_page

_SPECIAL = re.compile(r"\r\n|[\\,;\x00-\x08\n-\x1f]")
_ESCAPES = {"\\": r"\\", ",": r"\,", ";": r"\;", "\n": r"\n", "\r": r"\n", "\r\n": r"\n"}

Parameters = Mapping[str, tuple[str, ...]]

_HEAD = re.compile(rb'(?:[^":]++|"[^"]*+")*+(?=:)')
_PARAMETER = re.compile(
    r';([A-Za-z0-9_-]+)(?:(=)((?:"[^"]*"|[^";:,]*)(?:,(?:"[^"]*"|[^";:,]*))*))?'
)
_PARAMETER_VALUE = re.compile(r'"([^"]*)"|([^";:,]+)')
_ESCAPE = re.compile(r'\\([nN\\,;:"])')
_OLD_ESCAPE = re.compile(r"\\([,;])")
_CARET = re.compile(r"\^[n'^]")
_CARETS = {"^n": "\n", "^'": '"', "^^": "^"}
_PIECE = {mark: re.compile(rf"{mark}((?:[^\\{mark}]++|\\.?)*+)", re.S) for mark in ",;"}

LARGEST_COMPONENT = 1 << 20  # of the properties that are read, so a photo does not count
HEAD_SIZE = 4096

_MOST_UNREAD = 10_000
_SAMPLE_SIZE = 1 << 20
_NAME = re.compile(rb"(?:[\w-]{1,80}\.)?([\w-]{1,80}) ?[;:]")
_QUOTED_PRINTABLE = re.compile(rb"[^:]*QUOTED-PRINTABLE", re.IGNORECASE)


def escaped(text: str) -> str:
    return _SPECIAL.sub(_escape, text)


def _escape(special: re.Match[str]) -> str:
    return _ESCAPES.get(special[0], "")


class ContentProperty(NamedTuple):
    group: str
    parameters: Parameters
    value: str  # still escaped
    is_old: bool = False  # of vCard 2.1, where "C:\new" holds no line break

    @property
    def text(self) -> str:
        return self._unescaped(self.value)

    def pieces(self, mark: str) -> list[str]:
        return [self._unescaped(piece) for piece in _PIECE[mark].findall(mark + self.value)]

    def parameter(self, name: str) -> str:
        return ",".join(self.parameters.get(name, ()))

    def _unescaped(self, text: str) -> str:
        escape = _OLD_ESCAPE if self.is_old else _ESCAPE
        return escape.sub(lambda found: "\n" if found[1] in "nN" else found[1], text).strip()


def parse_property(line: bytes, is_old: bool = False, code_page: str = "") -> ContentProperty:
    """`code_page` is for a value that is not UTF-8 and names no charset."""
    if not (found := _HEAD.match(line)):  # a quote was left open, or closed after the value
        line = line.replace(b'"', b"")
    head = found[0] if found else line.partition(b":")[0]
    group, parameters, encoding, charset = _parse_head(head, code_page)
    value = line[len(head) + 1 :]
    if encoding == "QUOTED-PRINTABLE":
        value = a2b_qp(value)
    elif encoding in ("B", "BASE64"):
        with suppress(ValueError):
            value = a2b_base64(value)
    return ContentProperty(group, parameters, _text(value, charset or code_page), is_old)


def _text(data: bytes, charset: str) -> str:
    return storable(decode(data, charset))


@lru_cache(maxsize=2048)
def _parse_head(head: bytes, code_page: str) -> tuple[str, Parameters, str, str]:
    name, _, rest = _text(head, code_page).partition(";")
    stated: dict[str, list[str]] = {}
    for key, equals, listed in _PARAMETER.findall(f";{rest}"):
        values = [quoted or bare for quoted, bare in _PARAMETER_VALUE.findall(listed)] or [""]
        if not equals:  # vCard 2.1 leaves the parameter's name out
            is_encoding = key.upper() in ("QUOTED-PRINTABLE", "BASE64")
            key, values = "ENCODING" if is_encoding else "TYPE", [key]
        stated.setdefault(key.upper(), []).extend(
            _CARET.sub(lambda caret: _CARETS[caret[0]], value) for value in values
        )
    return (
        name.rpartition(".")[0].lower(),
        {key: tuple(values) for key, values in stated.items()},
        stated.get("ENCODING", [""])[0].upper(),
        stated.get("CHARSET", [""])[0].lower(),
    )


@dataclass(slots=True)
class ContentComponent:
    name: str
    line: int
    code_page: str = ""
    lines: dict[str, list[bytes]] = field(default_factory=dict)  # parsed only when asked for
    unread: list[str] = field(default_factory=list)  # the name of each other filled property
    children: list["ContentComponent"] = field(default_factory=list)
    size: int = 0
    is_closed: bool = False
    is_old: bool = False

    def all(self, name: str) -> list[ContentProperty]:
        lines = self.lines.get(name, ())
        return [parse_property(line, self.is_old, self.code_page) for line in lines]

    def first(self, name: str) -> ContentProperty | None:
        if name not in self.lines:
            return None
        return next((found for found in self.all(name) if found.value.strip()), None)

    def text(self, name: str) -> str:
        return found.text if (found := self.first(name)) else ""

    def add(self, name: str, line: bytes) -> None:
        self.size += len(line)
        if self.size <= LARGEST_COMPONENT:
            self.lines.setdefault(name, []).append(line)

    def require_whole(self) -> None:
        if self.size > LARGEST_COMPONENT:
            raise BadValue(f"It holds more than {LARGEST_COMPONENT >> 20} MB of text.")
        if not self.is_closed:
            raise BadValue(f"It is cut short: END:{self.name} is missing.")


def begins_with(head: bytes, name: str) -> bool:
    """Whether a line near the top opens this component, in UTF-8 or UTF-16."""
    plain = head[:HEAD_SIZE].replace(b"\0", b"").lstrip(BOM_UTF8 + BOM_UTF16_LE)
    opening = re.search(rb"(?:\A\s*|[\r\n])BEGIN: ?(\w+)", plain, re.IGNORECASE)
    if not opening or opening[1].upper() != name.encode():
        return False
    # Mail that carries a card or an invitation is mail.
    return not re.search(rb"(?im)^(?:from[ :]|content-type:)", plain[: opening.start()])


def components(
    stream: IO[bytes], names: Container[str], properties: Container[str]
) -> Iterator[ContentComponent]:
    """The named components as each ends, with only the named properties."""
    opened: list[ContentComponent] = []
    previous, code_page = "", _code_page(stream)
    for number, name, line in _unfolded(stream):
        if name in ("BEGIN", "END"):
            kind = line.partition(b":")[2].strip().upper().decode("latin-1")
            # vCard 2.1 nests an assistant's card after AGENT.
            is_nested = name == "BEGIN" and previous == "AGENT"
            if is_nested and opened:
                opened[-1].unread.append(previous)
            else:
                yield from _close(opened, kind, names, is_ended=name == "END")
            if name == "BEGIN" and len(opened) < 8:
                opened.append(ContentComponent(kind, number, code_page))
        elif opened and name in properties:
            opened[-1].add(name, line)
        elif (
            opened
            and line.partition(b":")[2].strip(b"; \t")
            and len(opened[-1].unread) < _MOST_UNREAD
        ):
            opened[-1].unread.append(name)
        previous = name if line.rstrip().endswith(b":") else ""
    yield from (component for component in reversed(opened) if component.name in names)


def _code_page(stream: IO[bytes]) -> str:
    """Detects the code page of the whole file, since one value is too short to tell it from."""
    sample = stream.read(_SAMPLE_SIZE)
    stream.seek(0)
    return decode_with_code_page(sample)[1]


def _close(
    opened: list[ContentComponent], kind: str, names: Container[str], *, is_ended: bool
) -> Iterator[ContentComponent]:
    """Ends the innermost component of a kind, and whatever was left open inside it."""
    while any(component.name == kind for component in opened):
        last = opened.pop()
        last.is_closed = is_ended and last.name == kind
        if last.name in names and all(outer.name != last.name for outer in opened):
            yield last
        elif opened and opened[-1].name == "VTIMEZONE":
            opened[-1].children.append(last)
        if last.name == kind:
            return


def _unfolded(stream: IO[bytes]) -> Iterator[tuple[int, str, bytes]]:
    """Each logical line, with its number and its property's name."""
    start, parts, size = 0, [b""], 0
    is_quoted_printable = False
    for number, line in enumerate(_physical_lines(stream), 1):
        is_soft_break = is_quoted_printable and parts[-1].rstrip().endswith(b"=")
        if is_soft_break and line.strip().upper() != b"END:VCARD":
            parts[-1] = parts[-1].rstrip()[:-1]
        elif line.startswith((b" ", b"\t")) and start:
            line = line[1:]
        elif line.strip():
            yield _logical(start, parts)
            start, parts, size = number, [], 0
            line = line.removeprefix(BOM_UTF8).lstrip()  # joined files have a mark each
            is_quoted_printable = bool(_QUOTED_PRINTABLE.match(line))
        if size <= LARGEST_COMPONENT:
            parts.append(line)
            size += len(line)
    yield _logical(start, parts)


def _logical(start: int, parts: list[bytes]) -> tuple[int, str, bytes]:
    line = b"".join(parts)
    name = _NAME.match(line)
    return start, name[1].decode().upper() if name else "", line


def _physical_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """The lines as bytes, because a fold can fall inside a character."""
    head = stream.read(HEAD_SIZE)
    stream.seek(0)
    is_wide = head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    source, target = ("utf-16", "utf-8") if is_wide else ("latin-1", "latin-1")
    with TextIOWrapper(stream, source, "replace", "\n" if b"\n" in head else "\r") as text:
        while line := text.readline(2 * LARGEST_COMPONENT):
            yield line.rstrip("\r\n").encode(target)
