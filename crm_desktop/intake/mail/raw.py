"""A message as it lies in a file, before anything in it is understood."""

from typing import NamedTuple

# Attachments do not count, since a large message's are emptied as it is read.
MAX_MESSAGE_BYTES = 48 << 20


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
