"""Blocks the records of a file that the founder has purged or kept out."""

from collections.abc import Sequence
from functools import cache
from uuid import UUID

from crm_desktop.db.tables.records import companies
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.crm.mail.screening import KEPT_OUT, PURGED, barred_addresses, kept_out
from crm_desktop.services.crm.matching.entries import ImportEntry
from crm_desktop.services.crm.privacy.tombstones import (
    key_marks,
    mark,
    name_mark,
    party_mark,
    source_marks,
    with_tombstones,
)


def block_by_address(change: Change, people: Sequence[ImportEntry]) -> None:
    held = {entry: (*entry.addresses, *entry.values.get("former_emails", ())) for entry in people}
    addresses = {address for some in held.values() for address in some}
    if barred := barred_addresses(change.connection, addresses):
        for entry in people:
            entry.barred = next((barred[a] for a in held[entry] if a in barred), "")


def block_purged(change: Change, kind: RecordKind, unknown: Sequence[ImportEntry]) -> None:
    """Checks tombstones and kept-out domains, for entries that match no stored record."""

    @cache
    def company_names() -> dict[UUID | None, str]:
        ids = {entry.company_id for entry in unknown if entry.company_id}
        return {row["id"]: row["name"] for row in change.rows(companies, ids)}

    for entry in with_tombstones(change.connection, unknown, lambda e: _marks(e, company_names())):
        entry.barred = entry.barred or PURGED
    if kind is RecordKind.COMPANY:
        domains = kept_out(change.connection, (d for entry in unknown for d in entry.addresses))
        for entry in unknown:
            if not domains.isdisjoint(entry.addresses):
                entry.barred = KEPT_OUT


def _marks(entry: ImportEntry, company_names: dict[UUID | None, str]) -> list[UUID]:
    """The tombstone ids to look for. A bare name beside an unknown address is too weak for one."""
    kind, values = entry.record.kind, entry.values
    marks = [mark(handle) for handle in (entry.profile, entry.own_id) if handle]
    if kind is RecordKind.CONTACT:
        marks += source_marks(entry.record.source_id)
    for address in entry.addresses:
        marks += (*key_marks(address), party_mark(address, values.get("name", "")))
    linked = values["company_id"].name if "company_id" in values else None
    firms = {linked, values.get("employer"), company_names.get(entry.company_id)} - {None}
    if "name" in values and (firms or kind is not RecordKind.CONTACT or not entry.addresses):
        marks += [name_mark(kind, values["name"], firm) for firm in firms or [None]]
    return marks
