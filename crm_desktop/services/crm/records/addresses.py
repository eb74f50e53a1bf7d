"""A contact's addresses: current, former, or never theirs, which no import may put back."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Connection, RowMapping, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import among
from crm_desktop.db.tables.behaviour import row_id
from crm_desktop.db.tables.people import removed_addresses
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.values import parse_address
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.edits import describe
from crm_desktop.services.crm.records.elements import EMAILS


def add_address(store: Store, contact_id: UUID, address: str) -> str:
    """A former address becomes a current one again."""
    address = parse_address(address)
    with writing(store, "") as change:
        change.label = f"Add {address} to {_name(change, contact_id)}"
        EMAILS.add(change, [(contact_id, address)])
    return change.label


def retire_address(store: Store, contact_id: UUID, address: str) -> str:
    with writing(store, "") as change:
        row = _row(change, contact_id, address)
        change.label = f"Make {row['value']} a former address of {_name(change, contact_id)}"
        EMAILS.remove(change, [row])
    return change.label


def disown_address(store: Store, contact_id: UUID, address: str) -> str:
    """Its mail leaves the contact, and so does whatever the agent learnt from it."""
    with writing(store, "") as change:
        row = _row(change, contact_id, address)
        change.label = f"Take {row['value']} and its mail off {_name(change, contact_id)}"
        change.delete(contact_emails, [row["id"]])
    return change.label


def _name(change: Change, contact_id: UUID) -> str:
    return describe(change, RecordKind.CONTACT, [contact_id])


def _row(change: Change, contact_id: UUID, address: str) -> RowMapping:
    address = parse_address(address)
    for row in EMAILS.rows_of(change.connection, [contact_id]):
        if row["value"] == address:
            return row
    raise CrmError(f"{address} is not an address of {_name(change, contact_id)}.")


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
