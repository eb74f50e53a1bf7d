"""Reading a file in the child. It asks for the bytes in pieces, so they are never put on disk."""

from pydantic import Field

from crm_desktop.protocol.base import ProtocolModel

NEXT_PIECE = "next_piece"  # answered with base64, and with "" at the end


class FileRequest(ProtocolModel):
    format: str  # a `FileFormat`
    page: int = 0  # to draw


class FileTextReply(ProtocolModel):
    text: str = ""
    problem: str | None = None  # a `FileProblem`


class FilePicture(ProtocolModel):
    jpeg: str  # base64
    pages: int = Field(default=1, ge=1)
