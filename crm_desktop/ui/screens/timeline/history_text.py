"""Field history in words."""

from typing import Any

from crm_desktop.domain.fields import Field, FieldType
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import excerpt, in_sentence
from crm_desktop.services.crm.timeline.entries import FieldEntry, FilledEntry
from crm_desktop.services.crm.timeline.field_history import ARCHIVED
from crm_desktop.ui.core.display import display

_WHO = {
    Actor.HUMAN: "You",
    Actor.IMPORT: "An import",
    Actor.MAIL: "Mail",
    Actor.AGENT: "The agent",
    Actor.TEAM_AGENT: "A team agent",
}


def who(actor: Actor) -> str:
    return _WHO[actor]


def change_in_words(entry: FieldEntry, kind: RecordKind) -> str:
    return f"{who(entry.actor)} {_deed(entry, kind)}"


def filling_in_words(entry: FilledEntry, kind: RecordKind) -> str:
    if entry.created:
        return f"{who(entry.actor)} added this {kind.noun}"
    *others, last = dict.fromkeys(in_sentence(each.field.label) for each in entry.filled)
    return f"{who(entry.actor)} filled in {', '.join(others)}{' and ' if others else ''}{last}"


def filled_values(entry: FilledEntry) -> str:
    return "\n".join(f"{each.field.label}: {_shown(each.field, each.new)}" for each in entry.filled)


def _deed(entry: FieldEntry, kind: RecordKind) -> str:
    field, what = entry.field, in_sentence(entry.field.label)
    old, new = (f"“{_shown(field, value)}”" for value in (entry.old, entry.new))
    if field == ARCHIVED:
        return f"{'archived' if entry.new else 'restored'} this {kind.noun}"
    if field.type is FieldType.CHECKBOX:
        return f"turned {what} {'on' if entry.new else 'off'}"
    if field.type is FieldType.STAGE:
        return f"moved it from {old} to {new}"
    if entry.new is None:
        return f"removed {old} from {what}" if field.is_list else f"removed {what} {old}"
    if entry.old is None:
        return f"added {new} to {what}" if field.is_list else f"set {what} to {new}"
    return f"changed {what} from {old} to {new}"


def _shown(field: Field, value: Any) -> str:
    return excerpt(display(field, value))
