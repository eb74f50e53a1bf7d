"""Opens a file or a folder as one stream of messages that can be resumed."""

import base64
import codecs
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from crm_desktop import CrmError
from crm_desktop.domain.text import storable
from crm_desktop.importers.mail.mbox import (
    WINDOW,
    LineFinder,
    MboxPosition,
    line_end,
    separator_length,
    split_mbox,
)
from crm_desktop.importers.mail.raw import MAX_MESSAGE_BYTES, MessageBuffer, RawMessage
from crm_desktop.services.features.importing.files import ZipMember, unpacking

_MAIL_SUFFIXES = (".eml", ".emlx", ".mbox")
# Indexes and settings that mail programs keep beside the mail.
_NOT_MAIL = re.compile(
    r"\._.*|\.DS_Store|__MACOSX|\.git|\.notmuch|table_of_contents|dovecot[-.].*"
    r"|.*\.(?:msf|plist|emlxpart|mozmsgs)",
    re.DOTALL,
)
_FOLDER_SUFFIX = re.compile(r"(?:\.partial)?\.(?:mbox|mbx|sbd|imapmbox)$", re.IGNORECASE)
_ONLY_STRUCTURE = re.compile(r"cur|new|mbox|Data|Messages|\d|[0-9A-F-]{36}|")
_IMAP_UTF7 = re.compile(r"&([A-Za-z0-9+,]*)-")

_EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_EMLX_LABELS = {1 << 1: "Trash", 1 << 6: "Drafts", 1 << 24: "Spam"}
_MAILDIR_FLAGS = re.compile(r"[:;!_\uf022]2,([A-Za-z]*)$")  # Windows forbids the colon
_MAILDIR_LABELS = {"T": "Trash", "D": "Drafts"}
_MAILDIR_TIME = re.compile(r"/(\d{9,10})\.[^/]*$")
_HEADER_BLOCK = re.compile(rb"(?:[!-9;-~]+[ \t]*:.*\n(?:[ \t].*\n)*)+")
_MAIL_HEADER = re.compile(
    rb"^(from|to|subject|date|received|message-id|return-path|delivered-to|mime-version)[ \t]*:",
    re.IGNORECASE | re.MULTILINE,
)

_SNIFF_BYTES = 1 << 15


class MailFile(NamedTuple):
    """A file that may hold mail."""

    path: str
    name: str  # as the founder would look for it
    size: int
    labels: tuple[str, ...] = ()
    in_maildir: bool = False
    fault: str = ""
    packed_at: int | None = None  # its index, if it is in a zip

    @property
    def should_be_mail(self) -> bool:
        return self.in_maildir or self.path.lower().endswith(_MAIL_SUFFIXES)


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
        return walk(self.path)

    @contextmanager
    def _opener(self) -> Iterator[Opener]:
        yield lambda file: open(file.path, "rb", buffering=0)  # noqa: PTH123, SIM115 - once per message


class ZippedMailbox(Mailbox):
    """The mail in a zip, which is never unpacked to disk."""

    def __init__(self, members: Sequence[ZipMember]) -> None:
        super().__init__(members[0].archive)
        self._members = members

    def _files(self) -> Iterator[MailFile]:
        for member in self._members:
            labels = tuple(chain(*map(labels_from_name, member.name.split("/")[1:-1])))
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


def walk(root: Path) -> Iterator[MailFile]:
    name = storable(root.name)
    if not root.is_dir():
        return iter([MailFile(str(root), name, root.stat().st_size)])
    return _walk_folder(root, name, labels_from_name(name))


def is_maildir(folder: Path) -> bool:
    return (folder / "cur").is_dir() or ((folder / "new").is_dir() and (folder / "tmp").is_dir())


def labels_from_name(name: str) -> tuple[str, ...]:
    """The labels that a folder or mbox file gives its mail. Maildir++ nests with dots."""
    name = _FOLDER_SUFFIX.sub("", name)
    parts = name.split(".") if name.startswith((".", "INBOX.")) else [name]
    return tuple(
        _IMAP_UTF7.sub(_decode_imap_run, part)
        for part in parts
        if not _ONLY_STRUCTURE.fullmatch(part)
    )


def cannot_read(error: OSError) -> str:
    return f"it cannot be read ({error.strerror or 'input/output error'})"


def _walk_folder(folder: Path, name: str, labels: tuple[str, ...]) -> Iterator[MailFile]:
    try:
        children = _children(folder)
        in_maildir = folder.name in ("cur", "new") and is_maildir(folder.parent)
    except OSError as error:
        yield MailFile(str(folder), name, 0, fault=cannot_read(error))
        return
    prefix = f"{folder}{os.sep}"
    for child in children:
        path, child_name = prefix + child, f"{name}/{storable(child)}"
        try:
            status = os.stat(path)  # noqa: PTH116 - a Path costs more than the system call
        except OSError as error:
            yield MailFile(path, child_name, 0, fault=cannot_read(error))
            continue
        if stat.S_ISREG(status.st_mode):
            yield MailFile(path, child_name, status.st_size, labels, in_maildir)
        elif stat.S_ISDIR(status.st_mode) and not Path(path).is_symlink():
            yield from _walk_folder(
                Path(path), child_name, labels + labels_from_name(storable(child))
            )


def _children(folder: Path) -> list[str]:
    names = sorted(name for name in os.listdir(folder) if not _NOT_MAIL.fullmatch(name))  # noqa: PTH208
    # A Maildir's half-written deliveries, and the files that Apple Mail takes out of messages.
    for unwanted, beside in (("tmp", "cur"), ("tmp", "new"), ("Attachments", "Messages")):
        if unwanted in names and beside in names:
            names.remove(unwanted)
    return names


def _decode_imap_run(run: re.Match[str]) -> str:
    with suppress(ValueError):
        return base64.b64decode(f"{run[1]}==", altchars=b"+,").decode("utf-16-be") or "&"
    return run[0]


def looks_like_message(head: bytes) -> bool:
    """Whether a file opens with a block of headers, two of which belong to mail."""
    block = _HEADER_BLOCK.match(_unwrap(head)[0] + b"\n")
    names = {name.lower() for name in _MAIL_HEADER.findall(block[0])} if block else set()
    return len(names) >= 2 or b"received" in names or (b"from" in names and b"@" in head)


def single_message(file: MailFile, content: bytes, end: int) -> RawMessage:
    data, trailer = _unwrap(content)
    labels = file.labels
    if trailer and (emlx := _EMLX_FLAGS.search(trailer)):
        labels += tuple(label for bit, label in _EMLX_LABELS.items() if int(emlx[1]) & bit)
    if not file.in_maildir:
        return RawMessage(data, file.name, end, labels)
    if flags := _MAILDIR_FLAGS.search(file.name):
        labels += tuple(label for flag, label in _MAILDIR_LABELS.items() if flag in flags[1])
    delivered = _MAILDIR_TIME.search(file.name)
    return RawMessage(data, file.name, end, labels, delivered[1] if delivered else "")


def _unwrap(content: bytes) -> tuple[bytes, bytes]:
    """The message itself, and the property list that follows it in an .emlx file."""
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    content = content[separator_length(content) :].removeprefix(codecs.BOM_UTF8).lstrip()
    if length := _EMLX_LENGTH.match(content):
        end = length.end() + int(length[1])
        if end > len(content) and (plist := content.rfind(b"<?xml")) > 0:
            end = plist  # Its attachments were emptied.
        return content[length.end() : end], content[end:]
    return content, b""


def _folder_holds_mail(folder: Path) -> bool:
    if is_maildir(folder):
        return True
    for file in walk(folder):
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
    """The positions that a file takes up. An empty or unreadable one needs one, to be reported."""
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
            fault = cannot_read(error)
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
        content = head if file.size <= len(head) else _read_rest(stream, head, limit)
        yield single_message(file, content, base + _span(file))


def _read_rest(stream: IO[bytes], head: bytes, limit: int) -> bytes:
    buffer = MessageBuffer(limit)
    buffer.add(head)
    while not buffer.is_full and (piece := stream.read(WINDOW)):
        buffer.add(piece)
    return buffer.take()


def _read_mbox(
    stream: IO[bytes], file: MailFile, base: int, start: int, limit: int, newline: bytes
) -> Iterator[RawMessage]:
    labels = file.labels + labels_from_name(file.name.rpartition("/")[2])
    lines = LineFinder(Path(file.path) if file.packed_at is None else None, file.name, newline)
    for entry in split_mbox(stream, start, file.size, limit):
        yield RawMessage(
            entry.data, MboxPosition(lines, entry.start), base + entry.end, labels, entry.date
        )
