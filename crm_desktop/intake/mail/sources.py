"""Opens a file or a folder as one stream of messages that can be resumed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO

from crm_desktop import CrmError
from crm_desktop.intake.files import Member, unpacking
from crm_desktop.intake.mail import folders
from crm_desktop.intake.mail.folders import MailFile
from crm_desktop.intake.mail.mbox import (
    WINDOW,
    Line,
    LineFinder,
    line_end,
    separator_length,
    split_mbox,
)
from crm_desktop.intake.mail.oversize import MessageBuffer
from crm_desktop.intake.mail.raw import MAX_MESSAGE_BYTES, RawMessage
from crm_desktop.intake.mail.single import looks_like_message, single_message

_SNIFF_BYTES = 1 << 15

Opener = Callable[[MailFile], IO[bytes]]


class Mailbox:
    """All the mail under a path. Positions count through its files as if they were one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def size(self) -> int:
        return sum(map(_span, self._files()))

    def read(self, start: int = 0, *, limit: int = MAX_MESSAGE_BYTES) -> Iterator[RawMessage]:
        """The messages after position `start`, each cut off at `limit` bytes."""
        base = 0
        with self._opener() as opener:
            for file in self._files():
                if base + _span(file) > start:
                    yield from _read_file(opener, file, base, max(0, start - base), limit)
                base += _span(file)

    def _files(self) -> Iterator[MailFile]:
        return folders.walk(self.path)

    @contextmanager
    def _opener(self) -> Iterator[Opener]:
        yield lambda file: open(file.path, "rb", buffering=0)  # noqa: PTH123, SIM115 - once per message


class PackedMailbox(Mailbox):
    """The mail in a zip, which is never unpacked to disk."""

    def __init__(self, members: Sequence[Member]) -> None:
        super().__init__(members[0].archive)
        self._members = members

    def _files(self) -> Iterator[MailFile]:
        for member in self._members:
            labels = tuple(chain(*map(folders.labels_from_name, member.name.split("/")[1:-1])))
            yield MailFile(member.name, member.name, member.size, labels, packed_at=member.index)

    @contextmanager
    def _opener(self) -> Iterator[Opener]:
        with unpacking(self.path, self.path.name) as archive:
            entries = archive.infolist()
            yield lambda file: archive.open(entries[file.packed_at or 0])


def open_mailbox(path: Path) -> Mailbox | None:
    """The mail at this path, or None if it holds none. Content decides, not the name."""
    try:
        path = path.resolve()
        holds_mail = _folder_holds_mail(path) if path.is_dir() else file_holds_mail(path)
    except OSError as error:
        raise CrmError(f"Cannot read {path}: {error.strerror}.") from error
    return Mailbox(path) if holds_mail else None


def _folder_holds_mail(folder: Path) -> bool:
    if folders.is_maildir(folder):
        return True
    for file in folders.walk(folder):
        with suppress(OSError):
            if file_holds_mail(Path(file.path)):
                return True
    return False


def file_holds_mail(path: Path) -> bool:
    if path.exists() and not path.is_file():
        return False  # a pipe or device, which reading would use up
    with path.open("rb") as stream:
        head = stream.read(_SNIFF_BYTES)
    return _is_empty_mbox(str(path), head) or separator_length(head) > 0 or looks_like_message(head)


def _is_empty_mbox(path: str, head: bytes) -> bool:
    return path.lower().endswith("mbox") and not head.strip()


def _span(file: MailFile) -> int:
    """An empty or unreadable file is reported too, so it needs a position of its own."""
    return file.size or (0 if _is_empty_mbox(file.path, b"") and not file.fault else 1)


def _read_file(
    opener: Opener, file: MailFile, base: int, start: int, limit: int
) -> Iterator[RawMessage]:
    fault = file.fault
    if not fault:
        try:
            with opener(file) as stream:
                yield from _read_stream(stream, file, base, start, limit)
        except OSError as error:
            fault = folders.cannot_read(error)
    if fault:
        yield RawMessage(b"", file.name, base + _span(file), fault=fault)


def _read_stream(
    stream: IO[bytes], file: MailFile, base: int, start: int, limit: int
) -> Iterator[RawMessage]:
    head = stream.read(_SNIFF_BYTES)
    if separator_length(head) and not file.in_maildir and not file.path.lower().endswith(".eml"):
        yield from _read_mbox(stream, file, base, start, limit, line_end(head))
    elif _is_empty_mbox(file.path, head):
        return
    elif file.should_be_mail or looks_like_message(head):
        content = head if file.size <= len(head) else _read_on(stream, head, limit)
        yield single_message(file, content, base + _span(file))


def _read_on(stream: IO[bytes], head: bytes, limit: int) -> bytes:
    held = MessageBuffer(limit)
    held.add(head)
    while not held.is_full and (piece := stream.read(WINDOW)):
        held.add(piece)
    return held.take()


def _read_mbox(
    stream: IO[bytes], file: MailFile, base: int, start: int, limit: int, newline: bytes
) -> Iterator[RawMessage]:
    labels = file.labels + folders.labels_from_name(file.name.rpartition("/")[2])
    lines = LineFinder(Path(file.path) if file.packed_at is None else None, file.name, newline)
    for entry in split_mbox(stream, start, file.size, limit):
        yield RawMessage(entry.data, Line(lines, entry.start), base + entry.end, labels, entry.date)
