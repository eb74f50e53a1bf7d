"""Commands that edit records, and undo and redo."""

from argparse import Namespace

from crm_desktop import CrmError
from crm_desktop.cli.commands import loading
from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.fields import Field
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold, words
from crm_desktop.services.core.journal.writing import with_outcome
from crm_desktop.services.crm.records.addresses import add_address, disown_address, retire_address
from crm_desktop.services.crm.records.edits import contact_at, set_field, taken_by
from crm_desktop.services.crm.records.lookup import find_record
from crm_desktop.services.crm.records.schema import list_fields

_ALIASES = {"emails": "email", "phones": "phone", "job title": "title"}
_TAKEN_OVER = (
    "Nothing changed: that was already so. It now counts as typed, so no import alters it."
)
_ACTIONS = {"add": add_address, "retire": retire_address, "disown": disown_address}


def run_set(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        field = _field_named(arguments.field, list_fields(store, RecordKind.CONTACT))
        contact = contact_at(store, arguments.email)
        if field.key == "email" and (
            taken := taken_by(store, contact.kind, field, arguments.value, contact.id)
        ):
            merge = f"crm-desktop merge {contact.id} {taken.owner.ref.id}"
            show(f"{taken.reason} Both will have it. If they are one person: {merge}")
        edit = contact.kind, [contact.id], field, arguments.value
        label, outcome = with_outcome(set_field, store, *edit)
    show(_TAKEN_OVER if outcome.step_id and not outcome.has_new_values else outcome.describe(label))


def _field_named(name: str, fields: tuple[Field, ...]) -> Field:
    editable = [field for field in fields if field.editable]
    wanted = words(_ALIASES.get(" ".join(words(name)), name))
    # A custom label may differ from another field's key or alias by punctuation alone.
    exact = (field for field in editable if fold(field.label) == fold(name))
    alike = (
        field for field in editable if wanted and wanted in map(words, (field.key, field.label))
    )
    if field := next(exact, None) or next(alike, None):
        return field
    known = ", ".join(field.label.lower() for field in editable)
    raise CrmError(f"A contact has no field “{name}” to set. It has: {known}.")


def run_address(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        contact = contact_at(store, arguments.contact)
        show(f"Done: {_ACTIONS[arguments.change](store, contact.id, arguments.address)}")


def run_merge(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.services.crm.duplicates.merge import merge

    kinds = [kind for kind in RecordKind if arguments.kind in (None, kind.noun)]
    with open_store(arguments) as store:
        keep = find_record(store, arguments.keep, kinds)
        other = find_record(store, arguments.other, [keep.kind])
        show(f"Done: {merge(store, keep.kind, keep.id, other.id)}")


def run_undo(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.services.features.undo import undo

    with open_store(arguments) as store:
        label, outcome = with_outcome(undo, store)
    show(outcome.describe_reversal("Undone", label))


def run_redo(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.services.features.undo import redo

    with open_store(arguments) as store:
        label, outcome = with_outcome(redo, store)
    show(outcome.describe_reversal("Redone", label))
