"""A contact's addresses: current, former, or never theirs, which no import may put back."""

from uuid import UUID

from sqlalchemy import RowMapping

from crm_desktop import CrmError
from crm_desktop.db.tables.records import contact_emails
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
