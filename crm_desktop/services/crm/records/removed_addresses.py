"""Addresses that were never a contact's, as a person said. No import puts them back."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.behaviour import row_id
from crm_desktop.db.tables.people import removed_addresses
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.services.core.journal.change import Change


def removal_id(contact_id: UUID, address: str) -> UUID:
    return row_id(removed_addresses, {"contact_id": contact_id, "value": address})


def note_removed_addresses(change: Change) -> None:
    if removed := change.deleted(contact_emails):
        remaining = {row["id"] for row in change.rows(contacts, (r["contact_id"] for r in removed))}
        rows = [
            {"id": removal_id(contact_id, address), "contact_id": contact_id, "value": address}
            for contact_id, address in ((row["contact_id"], row["value"]) for row in removed)
            if contact_id in remaining
        ]
        change.put(removed_addresses, rows)
    typed = change.rows(contact_emails, change.created(contact_emails))
    change.delete(removed_addresses, [removal_id(row["contact_id"], row["value"]) for row in typed])


def former_owners(connection: Connection, addresses: Collection[str]) -> dict[str, dict[UUID, str]]:
    """For each address, the contacts that it was taken off, with their names."""
    query = (
        select(removed_addresses.c.value, *contacts.c["id", "name"])
        .join_from(removed_addresses, contacts)
        .where(among(removed_addresses.c.value, addresses))
    )
    owners: dict[str, dict[UUID, str]] = {}
    for address, contact_id, name in connection.execute(query):
        owners.setdefault(address, {})[contact_id] = name
    return owners
