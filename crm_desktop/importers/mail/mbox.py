"""Cuts an mbox file into messages, in constant memory."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from crm_desktop.importers.mail.raw import MessageBuffer

WINDOW = 1 << 18
_LOOK_BEHIND = len(b"\n\r\n")
_LOOK_AHEAD = 1024  # more than a separator and the header name after it

_DATE = (
    rb"[A-Z][a-z]{2},? {1,2}(?:[A-Z][a-z]{2} {1,2}\d\d?|\d\d? [A-Z][a-z]{2} \d{4})"
    rb" {1,2}\d\d?:\d\d[-+:() \dA-Z]{0,40}"
)
_HEADER_NEXT = rb"(?=>?[A-Za-z][\w-]{0,76}:)"
_AFTER_BLANK_LINE = rb"(?:(?<=\n\nFrom )|(?<=\n\r\nFrom ))"
# Not every writer escapes "From " in a body, so a separator needs two of three signs: a blank
# line before it, a date in it, a header after it. Git dates each patch 17 September 2001.
_SEPARATOR = re.compile(
    rb"\nFrom (?!\w{40} Mon Sep 17 00:00:00 2001)(?:"
    rb"(?:[^\n]{0,256}? )??(%(date)s)\r?(?=\n%(header)s)"
    rb"|%(blank)s\S{1,256} {1,2}(%(date)s)\r?(?=\n)"
    rb"|%(blank)s(?:(?:-|MAILER-DAEMON|\S{1,128}@\S{1,128})(?: [^\n]{0,80})?)?\r?(?=\n%(header)s))"
    % {b"date": _DATE, b"header": _HEADER_NEXT, b"blank": _AFTER_BLANK_LINE}
)
_FIRST_SEPARATOR = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*From (?:[^\n]{0,256}?(%s)\r?\n|[^\n]{0,256}\n%s)" % (_DATE, _HEADER_NEXT)
)
_FIRST_LINE_ENDS_IN_CR = re.compile(rb"[^\r\n]*+\r++[^\n]")
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")


class MboxEntry(NamedTuple):
    start: int  # of its separator line
    end: int
    date: str
    data: bytes


class _Separator(NamedTuple):
    start: int
    end: int
    date: bytes


def line_end(head: bytes) -> bytes:
    """Classic Mac OS ended lines with a carriage return alone."""
    return b"\r" if _FIRST_LINE_ENDS_IN_CR.match(head) else b"\n"


def separator_length(head: bytes) -> int:
    """The length of the mbox separator that these bytes begin with, or 0."""
    match = _FIRST_SEPARATOR.match(head.replace(line_end(head), b"\n"))
    return match.end() if match else 0


def split_mbox(file: IO[bytes], start: int, size: int, limit: int) -> Iterator[MboxEntry]:
    """The messages that begin at or after `start`, each cut off at `limit` bytes.

    Past its first lines the file is read forwards only, so it may be a stream out of a zip.
    """
    file.seek(0)
    newline = line_end(head := file.read(_LOOK_AHEAD))
    first = _FIRST_SEPARATOR.match(head.replace(newline, b"\n"))
    current = _Separator(0, first.end(), first[1] or b"") if first and start == 0 else None
    buffer = MessageBuffer(limit)  # what earlier windows had of the current message
    start = max(start, first.end() if first else 0)
    for position, offset, window in _windows(file, start, size, newline):
        stop = min(position + WINDOW, size)
        for following in _separators(window, offset, position, stop):
            if current:
                rest = window[max(current.end, position) - offset : following.start - offset]
                yield _entry(current, following.start, buffer.take(rest))
            current = following
        if current:
            buffer.add(window[max(current.end, position) - offset : stop - offset])
    if current:
        yield _entry(current, size, buffer.take())


def _windows(
    file: IO[bytes], start: int, size: int, newline: bytes
) -> Iterator[tuple[int, int, bytes]]:
    """Each position, with the offset and the bytes of a window that overlaps its neighbours."""
    offset, window = file.seek(max(0, start - _LOOK_BEHIND)), b""
    for position in range(start, size, WINDOW):
        passed = max(0, position - _LOOK_BEHIND) - offset
        offset, window = offset + passed, window[passed:]
        window += file.read(WINDOW + _LOOK_AHEAD - len(window))
        yield position, offset, window if newline == b"\n" else window.replace(newline, b"\n")


def _separators(window: bytes, offset: int, start: int, stop: int) -> Iterator[_Separator]:
    for line in _SEPARATOR.finditer(window):
        if start <= (line_start := offset + line.start() + 1) < stop:
            yield _Separator(line_start, offset + line.end() + 1, line[1] or line[2] or b"")


def _entry(separator: _Separator, end: int, data: bytes) -> MboxEntry:
    return MboxEntry(separator.start, end, separator.date.decode(), _unescaped(data))


def _unescaped(data: bytes) -> bytes:
    """Undoes what the mbox added: a closing blank line, and ">" before "From "."""
    if data.endswith(b"\n\r\n"):
        data = data[:-2]
    elif data.endswith(b"\n\n"):
        data = data[:-1]
    return _ESCAPED_FROM.sub(rb"\n\1", data) if b">From " in data else data


class LineFinder:
    """Turns offsets into line numbers, going on from the last answer so as to read a file once."""

    def __init__(self, path: Path | None, name: str, newline: bytes) -> None:
        """With no path, as in a zip, a place is given in bytes."""
        self._path = path
        self._name = name
        self._newline = newline
        self._offset = 0
        self._line = 1

    def describe(self, offset: int) -> str:
        with suppress(OSError):
            if self._path:
                return f"{self._name}, line {self._line_at(self._path, offset)}"
        return f"{self._name}, byte {offset}"

    def _line_at(self, path: Path, offset: int) -> int:
        if offset < self._offset:
            self._offset, self._line = 0, 1
        with path.open("rb") as file:
            file.seek(self._offset)
            while chunk := file.read(min(WINDOW, offset - self._offset)):
                self._offset += len(chunk)
                self._line += chunk.count(self._newline)
        return self._line


class MboxPosition(NamedTuple):
    """Where a message starts. Counting lines is slow, so it is done only when this is shown."""

    finder: LineFinder
    offset: int

    def __str__(self) -> str:
        return self.finder.describe(self.offset)
