"""What the rows of a table can be, and where a column can go."""

from dataclasses import dataclass
from enum import StrEnum, auto

from crm_desktop.domain.fields import BUILT_IN, Field, FieldType
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.spreadsheet import ARCHIVED_AT, FORMER_EMAILS


class RowKind(StrEnum):
    CONTACTS = auto()
    COMPANIES = auto()
    DEALS = auto()
    NOTES = auto()
    TASKS = auto()
    CALLS = auto()
    MEETINGS = auto()
    ACTIVITIES = auto()  # a column says which of them each row is
    ROLES = auto()  # who is on which deal

    @property
    def part(self) -> "Part":
        return Part(self.value) if self.value in tuple(Part) else Part.ACTIVITIES


class Part(StrEnum):
    """A row can speak of several things at once: a deal, its company and its contact."""

    CONTACTS = auto()
    COMPANIES = auto()
    DEALS = auto()
    ACTIVITIES = auto()
    ROLES = auto()

    @property
    def record_kind(self) -> RecordKind | None:
        return RecordKind(self.value) if self.value in tuple(RecordKind) else None


class Dropped(StrEnum):
    EMPTY = auto()
    BOOKKEEPING = auto()
    BY_FOUNDER = auto()


@dataclass(frozen=True)
class FieldTarget:
    """A built-in field. The name, id or address of another part than the row's own is a link."""

    part: Part
    key: str
    person: int = 1  # a row may hold several people

    @property
    def field(self) -> Field:
        return FIELDS[self.part][self.key]


@dataclass(frozen=True)
class CustomTarget:
    """An activity has no custom fields, so there the column is added to its text."""

    part: Part
    column: CustomColumn


Target = FieldTarget | CustomTarget | Dropped

_ID = Field("id", "ID in the other system")
_DELETED = Field("deleted", "Is deleted", FieldType.CHECKBOX)
_AS_OF = Field("as_of", "Last modified", FieldType.INSTANT)
_NOTE = Field("note", "Note", FieldType.LONG_TEXT)
_ONLY_IN_FILES = {
    Part.CONTACTS: (
        Field("first_name", "First name"),
        Field("middle_name", "Middle name"),
        Field("last_name", "Last name"),
        FORMER_EMAILS,
        Field("introducer", "Introduced by CRM ID"),
        Field("addressee", "Name with address, if there is no other"),
        _AS_OF,
        _NOTE,
    ),
    Part.COMPANIES: (_AS_OF, _NOTE),
    Part.DEALS: (
        Field("pipeline", "Pipeline"),
        Field("status", "Open, won or lost"),
        Field("is_won", "Is won", FieldType.CHECKBOX),
        Field("is_closed", "Is closed", FieldType.CHECKBOX),
        Field("probability", "Probability", FieldType.NUMBER),
        Field("currency", "Currency"),
        Field("roles", "Roles", is_list=True),
        _AS_OF,
        _NOTE,
    ),
    Part.ACTIVITIES: (
        Field("subject", "Subject"),
        Field("body", "Text", FieldType.LONG_TEXT),
        Field("type", "Type"),
        Field("at", "Date", FieldType.INSTANT),
        Field("ends_at", "Ends", FieldType.INSTANT),
        Field("at_time", "Time of day"),
        Field("ends_at_time", "Time of day that it ends"),
        Field("created_at", "Added", FieldType.INSTANT),
        Field("due_on", "Due", FieldType.DATE),
        Field("done", "Done", FieldType.CHECKBOX),
        Field("done_at", "Done on", FieldType.INSTANT),
        Field("all_day", "All day", FieldType.CHECKBOX),
        Field("location", "Location"),
        Field("cancelled", "Cancelled", FieldType.CHECKBOX),
        Field("parent", "ID of the record that it is about"),
        Field("guests", "Guests", is_list=True),
        Field("remind_at", "Reminder", FieldType.INSTANT),
    ),
    Part.ROLES: (Field("role", "Role"),),
}
# The first three are worked out here; the company is a part of the row in its own right.
_NOT_IMPORTED = {"last_contact_at", "they_wrote_last", "people", "company_id"}


def _fields(part: Part) -> dict[str, Field]:
    built_in = (*BUILT_IN[part.record_kind], ARCHIVED_AT) if part.record_kind else ()
    fields = (*built_in, *_ONLY_IN_FILES[part], _ID, _DELETED)
    return {field.key: field for field in fields if field.key not in _NOT_IMPORTED}


FIELDS = {part: _fields(part) for part in Part}
_LINKED = {
    Part.CONTACTS: (Part.COMPANIES,),
    Part.COMPANIES: (),
    Part.DEALS: (Part.COMPANIES, Part.CONTACTS),
    Part.ACTIVITIES: (Part.CONTACTS, Part.COMPANIES, Part.DEALS),
    Part.ROLES: (Part.CONTACTS, Part.DEALS),
}


def parts_of(kind: RowKind) -> tuple[Part, ...]:
    """The row's own part, then those that it can link to."""
    return (kind.part, *_LINKED[kind.part])


def target_named(name: str) -> FieldTarget:
    """From "contacts.email"."""
    part, _, key = name.partition(".")
    return FieldTarget(Part(part), key)


def type_of(target: Target) -> FieldType | None:
    if isinstance(target, Dropped):
        return None
    return target.field.type if isinstance(target, FieldTarget) else target.column.type


def describe(target: Target, kind: RowKind) -> str:
    """A target as a menu or a report names it."""
    if isinstance(target, Dropped):
        why = {Dropped.EMPTY: " (empty)", Dropped.BOOKKEEPING: " (bookkeeping)"}
        return f"Not imported{why.get(target, '')}"
    if isinstance(target, FieldTarget):
        label = target.field.label
    elif target.part.record_kind:
        label = f"{target.column.label} (custom, {target.column.type.replace('_', ' ')})"
    else:
        label = "Added to the text"
    if isinstance(target, FieldTarget) and target.person > 1:
        return f"Person {target.person}: {label}"
    owner = target.part.record_kind if target.part is not kind.part else None
    return f"{owner.noun.title()}: {label}" if owner else label
