"""The user's edits to records. Start with `set_field`."""

from collections.abc import Collection, Mapping
from uuid import UUID

from crm_desktop import CrmError
from crm_desktop.domain.fields import Field, FieldInput
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.text import in_sentence
from crm_desktop.domain.values import require_readable
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.elements import EMAILS, LISTS, KeyInUse
from crm_desktop.services.crm.records.employers import link_by_address
from crm_desktop.services.crm.records.field_storage import parse_list
from crm_desktop.services.crm.records.lookup import find_record
from crm_desktop.services.crm.records.schema import storage_for


def contact_at(store: Store, address: str) -> Ref:
    """Finds a contact by address, or by id or name where several share an address."""
    return find_record(store, address, [RecordKind.CONTACT])


def taken_by(
    store: Store, kind: RecordKind, field: Field, text: str, besides: UUID | None = None
) -> KeyInUse | None:
    """The first of these addresses, or domains, that another record has and this one has not."""
    elements = LISTS[kind, field.key]
    with store.transaction() as connection:
        holders = elements.holders(connection, parse_list(field, text))
        taken = ((value, ids[0]) for value, ids in holders.items() if besides not in ids)
        return next((elements.taken(connection, *each) for each in taken), None)


def create_record(
    store: Store, kind: RecordKind, name: str, entries: Mapping[Field, FieldInput]
) -> Ref:
    name = Field("name", "Name", required=True).parse(name)
    with writing(store, f"Add {name}") as change:
        ref = Ref(kind, new_id())
        change.create(table_of(kind), [{"id": ref.id, "name": name}])
        # Links go first, so that an address does not guess a company where one is named.
        for field in sorted(entries, key=lambda field: field.links_to is None):
            if entries[field] not in ("", None):
                write_field(change, kind, [ref.id], field, entries[field])
    return ref


def set_field(
    store: Store, kind: RecordKind, ids: Collection[UUID], field: Field, entry: FieldInput
) -> str:
    """Sets one field on some records, and returns the label to undo it by."""
    with writing(store, "") as change:
        change.label = f"{editing(field, entry)} {describe(change, kind, ids)}"
        write_field(change, kind, ids, field, entry)
    return change.label


def edit_element(store: Store, ref: Ref, field: Field, old: str | None, text: str) -> str:
    """Puts the elements of the text, if any, where the old one was, or else at the end."""
    elements, new = LISTS[ref.kind, field.key], parse_list(field, text)
    with writing(store, "") as change:
        verb = "Edit" if old and new else "Add" if new else "Remove"
        what = in_sentence(field.label).removesuffix("s")
        change.label = f"{verb} {what} of {describe(change, ref.kind, [ref.id])}"
        rows = elements.rows_of(change.connection, [ref.id])
        if old and not elements.is_among(old, new):
            elements.remove(change, [row for row in rows if row["value"] == old])
        elements.add(change, [(ref.id, value) for value in new])
        order = [each for row in rows for each in (new if row["value"] == old else [row["value"]])]
        elements.put_in_order(change, ref.id, order)
        if elements is EMAILS:
            link_by_address(change, ref.id, new)
    return change.label


def make_primary(store: Store, ref: Ref, field: Field, value: str) -> str:
    with writing(store, f"Put {value} first") as change:
        LISTS[ref.kind, field.key].put_in_order(change, ref.id, [value])
    return change.label


def set_archived(store: Store, kind: RecordKind, ids: Collection[UUID], *, archived: bool) -> str:
    with writing(store, "") as change:
        change.label = f"{'Archive' if archived else 'Restore'} {describe(change, kind, ids)}"
        patch = {"archived_at": change.at if archived else None}
        change.update(table_of(kind), dict.fromkeys(ids, patch))
    return change.label


def editing(field: Field, entry: FieldInput) -> str:
    """How the label of such an edit begins."""
    return f"{'Clear' if entry in ('', None) else 'Edit'} {in_sentence(field.label)} of"


def describe(change: Change, kind: RecordKind, ids: Collection[UUID]) -> str:
    if len(ids) != 1:
        return kind.counted(len(ids))
    (record_id,) = ids
    return str(change.row(table_of(kind), record_id, f"That {kind.noun} no longer exists.")["name"])


def write_field(
    change: Change, kind: RecordKind, ids: Collection[UUID], field: Field, entry: FieldInput
) -> None:
    if not field.editable:
        raise CrmError(f"{field.label} is worked out by the app, and cannot be edited.")
    require_readable(entry)
    storage_for(kind, field).write(change, ids, field, entry)
