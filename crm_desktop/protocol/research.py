"""The tools with which research writes (claims, briefs, rechecks), and its assignment."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, StringConstraints

from crm_desktop.protocol.base import NO_NUL, ProtocolModel, ShortText
from crm_desktop.protocol.reading import RecordHistory


class Citation(ProtocolModel):
    observation: UUID
    quote: str = Field(min_length=1, max_length=1000, description="Copied verbatim.")


Citations = Annotated[list[Citation], Field(min_length=1, max_length=10)]


class RecordFact(ProtocolModel):
    """Claims a value for a field of the record, or of its company. Every quote must hold the value.

    For a custom field it may instead be a judgement, citing what it rests on; that only suggests.
    """

    record: UUID
    field: ShortText = Field(
        description="Of a contact: title, employer, phone, linkedin_url or links. Of a company: "
        "description, industry, location or links. Or the key of a custom field that has a brief."
    )
    value: str = Field(min_length=1, max_length=1000, pattern=NO_NUL)
    citations: Citations


class IdentifyContact(ProtocolModel):
    """Claims the contact's name, from their signature or their From line."""

    record: UUID
    name: ShortText
    citations: Citations


class ClaimAccepted(ProtocolModel):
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


class RecheckScheduled(ProtocolModel):
    days: int


class RecordJobChange(ProtocolModel):
    """Claims that the contact has a new employer. Every quote must hold its name. If it is proved
    and newer than the old one, the founder is told, and decides whether to move them."""

    record: UUID
    employer: ShortText
    citations: Citations


class Point(Citation):
    text: ShortText = Field(
        description="One sentence that the quote bears out, mostly in its words."
    )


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


class WriteAccepted(ProtocolModel):
    """It is saved when the run ends well."""

    saved: bool = True


class MailAssignment(ProtocolModel):
    """What the host asks of the built-in researcher: read this contact's mail."""

    record: UUID
    name: str
    addresses: list[str]
    reason: str
    unread: RecordHistory


class DeferredCall(ProtocolModel):
    tool: str
    arguments: dict[str, Any]


class DeferredCalls(ProtocolModel):
    """The researcher's answer: the calls whose results it need not wait for."""

    calls: list[DeferredCall] = Field(default=[], max_length=100)
