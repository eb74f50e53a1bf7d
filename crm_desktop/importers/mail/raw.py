"""Unparsed messages, and a buffer that drops large attachments to bound memory."""

import re
from typing import NamedTuple

# Attachments do not count, since a large message's are emptied as it is read.
MAX_MESSAGE_BYTES = 48 << 20

# What is gathered of one message before its attachments are emptied, and again after each time.
_WHOLE, _STEP = 36 << 20, 8 << 20  # The first holds the largest file that is kept, in base64.
_LARGE_PART = 4 << 20
_SMALL_PART = 1 << 16
OMITTED = "x-content-omitted"  # a header of each part that was emptied

# A boundary line, the part's headers, and a blank line.
_PART_HEAD = re.compile(
    rb"\n(--[^\r\n]{1,200})\r?\n((?:[!-9;-~]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+){1,50}+)\r?(?=\n)"
)
_IS_FILE = re.compile(
    rb"^content-(?:disposition:\s*+attachment"
    rb"|type:\s*+(?!text/(?:plain|html)|multipart/|application/(?:x-)?pkcs7-mime))",
    re.IGNORECASE | re.MULTILINE,
)


class RawMessage(NamedTuple):
    data: bytes
    place: object = ""  # its str() says where the message is, and may be slow to work out
    end: int = 0  # reading from this position resumes with the next message
    labels: tuple[str, ...] = ()  # from folder names and flags
    filed_at: str = ""  # the date that its mbox separator or Maildir file name gives
    fault: str = ""  # why its file could not be read

    @property
    def where(self) -> str:
        return str(self.place)


def without_attachments(data: bytes | bytearray, largest: int = _SMALL_PART) -> bytes:
    """Empties large attachments, but keeps their headers and names. The data may end mid-part."""
    kept, position = [], 0
    while part := _PART_HEAD.search(data, position):
        kept.append(data[position : part.end()])
        position = part.end()
        if _IS_FILE.search(part[2]):
            end = data.find(b"\n" + part[1], position)
            if end < 0:  # The last line may be the start of the boundary.
                end = data.rfind(b"\n", position)
            is_marked = part[2].startswith(OMITTED.encode())
            if is_marked or end - position > largest:
                if not is_marked:
                    head = len(kept[-1]) - (part.end() - part.start(2))
                    kept[-1] = kept[-1][:head] + f"{OMITTED}: yes\n".encode() + kept[-1][head:]
                kept.append(b"\n")
                position = end
    return b"".join([*kept, data[position:]])


class MessageBuffer:
    """Gathers a message piece by piece, and holds little more than `limit` bytes of it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._data = bytearray()
        self._due = _WHOLE

    @property
    def is_full(self) -> bool:
        return len(self._data) >= self._limit

    def add(self, piece: bytes) -> None:
        if self.is_full:
            return
        self._data += piece
        if len(self._data) > self._due:
            kept = without_attachments(self._data, _LARGE_PART)
            self._data = bytearray(
                without_attachments(kept) if len(kept) > _WHOLE - _STEP else kept
            )
            self._due = len(self._data) + _STEP

    def take(self, last_piece: bytes = b"") -> bytes:
        """Returns the message and empties the buffer."""
        data = b"".join((self._data, last_piece))[: self._limit]
        self._data.clear()
        self._due = _WHOLE
        return data
