"""Stores an address book's labels, such as "home", on a contact's addresses and phones."""

from collections.abc import Iterable

from crm_desktop.services.importing.entries import Entry
from crm_desktop.services.journal.change import Change
from crm_desktop.services.records.elements import EMAILS, PHONES


def put_labels(change: Change, items: Iterable[object]) -> None:
    """Once the records are stored."""
    entries = [each for each in items if isinstance(each, Entry) and each.id and each.record.labels]
    for elements in (EMAILS, PHONES):
        labels = {
            (entry.id, elements.key(value)): label
            for entry in entries
            for value in entry.values.get(elements.field, ())
            if (label := entry.record.labels.get(value))
        }
        if not labels:
            continue
        rows = elements.rows_of(change.connection, {i for i, _ in labels if i})
        stated = (
            (row, labels.get((row["contact_id"], elements.key(row["value"])))) for row in rows
        )
        patches = {row["id"]: {"label": new} for row, new in stated if new and new != row["label"]}
        change.update(elements.table, patches)
