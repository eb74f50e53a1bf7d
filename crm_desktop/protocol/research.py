"""The tools with which research writes (claims, briefs, rechecks), and its assignment."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, StringConstraints

from crm_desktop.protocol.fields import NO_NUL, Line, ProtocolModel
from crm_desktop.protocol.reading import History


class Citation(ProtocolModel):
    observation: UUID
    quote: str = Field(min_length=1, max_length=1000, description="Copied verbatim.")


Citations = Annotated[list[Citation], Field(min_length=1, max_length=10)]


class RecordFact(ProtocolModel):
    """Claims a value for a field of the record, or of its company. Every quote must hold the value.

    For a custom field it may instead be a judgement, citing what it rests on; that only suggests.
    """

    record: UUID
    field: Line = Field(
        description="Of a contact: title, employer, phone, linkedin_url or links. Of a company: "
        "description, industry, location or links. Or the key of a custom field that has a brief."
    )
    value: str = Field(min_length=1, max_length=1000, pattern=NO_NUL)
    citations: Citations


class IdentifyContact(ProtocolModel):
    """Claims the contact's name, from their signature or their From line."""

    record: UUID
    name: Line
    citations: Citations


class Accepted(ProtocolModel):
    """The kinds of evidence that the host found in the citations."""

    kinds: list[str]


class ScheduleRecheck(ProtocolModel):
    """Asks to look at the record again later. The founder reads the reason."""

    record: UUID
    days: int = Field(ge=1, le=730)
    reason: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=10, max_length=300, pattern=NO_NUL),
    ]


class Scheduled(ProtocolModel):
    days: int


class RecordJobChange(ProtocolModel):
    """Claims that the contact has a new employer. Every quote must hold its name. If it is proved
    and newer than the old one, the founder is told, and decides whether to move them."""

    record: UUID
    employer: Line
    citations: Citations


class Point(Citation):
    text: Line = Field(description="One sentence that the quote bears out, mostly in its words.")


class WriteBrief(ProtocolModel):
    """Writes what the founder should know before meeting this contact or company, in place of the
    last brief. Each point quotes a whole sentence about this record, from a message, note, meeting
    or page that you were given."""

    record: UUID
    points: list[Point] = Field(min_length=1, max_length=8)


class WriteWorkspaceProfile(ProtocolModel):
    """Drafts what the founder sells, and to whom. They accept or discard it on the Agent page."""

    text: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=20, max_length=2000, pattern=NO_NUL),
    ]


class Written(ProtocolModel):
    """It is saved when the run ends well."""

    saved: bool = True


class Assignment(ProtocolModel):
    """What the host asks of the built-in researcher: read this contact's mail."""

    record: UUID
    name: str
    addresses: list[str]
    reason: str
    unread: History


class Call(ProtocolModel):
    tool: str
    arguments: dict[str, Any]


class Report(ProtocolModel):
    """The researcher's answer: the calls whose results it need not wait for."""

    calls: list[Call] = Field(default=[], max_length=100)
