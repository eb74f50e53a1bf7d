from argparse import Namespace

from crm_desktop import CrmError
from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.fields import Field
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold, words
from crm_desktop.services.core.journal.outcome import with_outcome
from crm_desktop.services.crm.records.edits import contact_at, set_field, taken_by
from crm_desktop.services.crm.records.schema import list_fields

_ALIASES = {"emails": "email", "phones": "phone", "job title": "title"}
_TAKEN_OVER = (
    "Nothing changed: that was already so. It now counts as typed, so no import alters it."
)


def run(arguments: Namespace) -> None:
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
