"""Notes, calls, meetings and tasks."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from enum import StrEnum, auto
from typing import NamedTuple
from uuid import UUID

from crm_desktop.domain.ids import new_id
from crm_desktop.domain.text import excerpt, search_words
from crm_desktop.domain.values import BadValue, parse_line, parse_long_text

# An open task is ahead of every date.
_STILL_OPEN = datetime(9999, 1, 1, tzinfo=UTC)
_LONGEST_WORD = 64
_MARKS = str.maketrans("", "", "#*`>")


class ActivityKind(StrEnum):
    NOTE = auto()
    TASK = auto()
    CALL = auto()
    MEETING = auto()


class GuestAnswer(StrEnum):
    UNANSWERED = auto()
    ACCEPTED = auto()
    TENTATIVE = auto()
    DECLINED = auto()

    @classmethod
    def read(cls, text: str) -> "GuestAnswer":
        return cls(text) if text in tuple(cls) else cls.UNANSWERED


class Guest(NamedTuple):
    address: str  # normalised
    name: str = ""
    answer: GuestAnswer = GuestAnswer.UNANSWERED
    is_organiser: bool = False


@dataclass(frozen=True)
class Activity:
    """A draft or a stored value. An importer gives its own `id` and `at`."""

    kind: ActivityKind
    subject: str = ""
    body: str = ""  # Markdown
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    ends_at: datetime | None = None
    # Days are in no zone: `at` is midnight UTC of the first, and `ends_at` follows the last.
    all_day: bool = False
    location: str | None = None
    cancelled: bool = False
    due_on: date | None = None
    remind_at: datetime | None = None
    done_at: datetime | None = None
    guests: tuple[Guest, ...] = ()
    id: UUID = field(default_factory=new_id)

    @property
    def title(self) -> str:
        opening = self.body.lstrip().partition("\n")[0].translate(_MARKS)
        return self.subject or excerpt(opening, length=60) or self.kind.capitalize()

    @property
    def day(self) -> date:
        return self.at.astimezone(UTC if self.all_day else None).date()

    @property
    def is_open_task(self) -> bool:
        return self.kind is ActivityKind.TASK and self.done_at is None

    @property
    def place(self) -> datetime:
        """Where it sits on a timeline."""
        return _STILL_OPEN if self.is_open_task else self.done_at or self.at

    @property
    def words(self) -> str:
        found = search_words(f"{self.subject}\n{self.location or ''}\n{self.body}")
        return " ".join(word for word in found if len(word) <= _LONGEST_WORD)

    def checked(self) -> "Activity":
        """Validates and tidies what a person typed. Raises `BadValue`."""
        subject, body = parse_line(self.subject), parse_long_text(self.body)
        if not subject and self.kind in (ActivityKind.TASK, ActivityKind.MEETING):
            raise BadValue(f"Give the {self.kind} a title.")
        if not subject and not body and self.kind is ActivityKind.NOTE:
            raise BadValue("The note is empty.")
        if self.ends_at and self.ends_at < self.at:
            raise BadValue(f"The {self.kind} cannot end before it starts.")
        location = parse_line(self.location or "") or None
        return replace(self, subject=subject, body=body, location=location)


def start_of_all_day(day: date) -> datetime:
    return datetime(day.year, day.month, day.day, tzinfo=UTC)
