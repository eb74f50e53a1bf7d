"""What mail means for the CRM's people: who becomes a contact, and who is to be researched."""

from collections.abc import Mapping
from typing import Any

from crm_desktop.db.tables import contact_emails, contacts
from crm_desktop.domain.addresses import is_no_reply
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.names import name_from_address
from crm_desktop.domain.ownership import guesses
from crm_desktop.services.agent.queue import queue_new_mail
from crm_desktop.services.journal.change import Change
from crm_desktop.services.mail.correspondents import Tallied, Tally
from crm_desktop.services.mail.namesakes import claim_addresses
from crm_desktop.services.people.tombstones import outside_purged_companies
from crm_desktop.services.records.elements import EMAILS
from crm_desktop.services.records.employers import companies_by_address
from crm_desktop.services.records.summaries import summarise_people


def meet(change: Change, news: Mapping[str, Tallied]) -> None:
    """Someone becomes a contact when the founder has written to them."""
    known = EMAILS.holders(change.connection, news)
    met = [item.tally for address, item in news.items() if item.written_to and address not in known]
    create_contacts(change, [tally for tally in met if not is_no_reply(tally.address)])
    for address, ids in known.items():
        item = news[address]
        if item.was_named != item.tally.name or item.was_written_to != (item.tally.sent > 0):
            change.touched[contacts].update(ids)
    summarise_people(change.connection, set().union(*known.values()))
    wrote = {i for address, ids in known.items() if news[address].wrote for i in ids}
    queue_new_mail(change.connection, wrote, since=change.at)
    change.tables.add(contacts.name)


def create_contacts(change: Change, tallies: list[Tally]) -> int:
    """Returns how many were made. Someone who was here without an address gains it instead."""
    names = {tally.address: tally.name or name_from_address(tally.address) for tally in tallies}
    addresses = outside_purged_companies(change.connection, list(names))
    owners = claim_addresses(change, {address: names[address] for address in addresses})
    employers = companies_by_address(change, [a for a in addresses if a not in owners])
    rows: dict[str, dict[str, Any]] = {
        address: {
            "id": new_id(),
            "name": name,
            "company_id": employers.get(address),
            "stamps": guesses("name", "company_id"),
        }
        for address, name in names.items()
        if address not in owners
    }
    owners |= {address: row["id"] for address, row in rows.items()}
    change.create(contacts, list(rows.values()))
    emails = [EMAILS.row(i, address) for address, i in owners.items()]
    change.create(contact_emails, EMAILS.with_free_ids(change.connection, emails))
    return len(rows)
