"""What research may write beside facts."""

from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints

from crm_desktop.protocol.claims import Citation, Citations
from crm_desktop.protocol.terms import NO_NUL, Line, Message


class ScheduleRecheck(Message):
    """Asks to look at the record again later. The founder reads the reason."""

    record: UUID
    days: int = Field(ge=1, le=730)
    reason: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=10, max_length=300, pattern=NO_NUL),
    ]


class Scheduled(Message):
    days: int


class RecordJobChange(Message):
    """Claims that the contact has a new employer. Every quote must hold its name. If it is proved
    and newer than the old one, the founder is told, and decides whether to move them."""

    record: UUID
    employer: Line
    citations: Citations


class Point(Citation):
    text: Line = Field(description="One sentence that the quote bears out, mostly in its words.")


class WriteBrief(Message):
    """Writes what the founder should know before meeting this contact or company, in place of the
    last brief. Each point quotes a whole sentence about this record, from a message, note, meeting
    or page that you were given."""

    record: UUID
    points: list[Point] = Field(min_length=1, max_length=8)


class WriteWorkspaceProfile(Message):
    """Drafts what the founder sells, and to whom. They accept or discard it on the Agent page."""

    text: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=20, max_length=2000, pattern=NO_NUL),
    ]


class Written(Message):
    """It is saved when the run ends well."""

    saved: bool = True
