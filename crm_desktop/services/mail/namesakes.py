"""Finds the contact without an address, as from LinkedIn, whom a new address belongs to."""

from collections import Counter
from collections.abc import Mapping
from uuid import UUID

from sqlalchemy import exists, select

from crm_desktop.db.tables import companies, contacts
from crm_desktop.domain.addresses import is_role_address
from crm_desktop.domain.employers import matches_domain
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.importing.entries import name_key
from crm_desktop.services.importing.lookups import MOST_NAMESAKES, Namesake, namesakes
from crm_desktop.services.journal.change import Change
from crm_desktop.services.people.removed_addresses import former_owners
from crm_desktop.services.records.elements import DOMAINS
from crm_desktop.services.records.employers import company_domains_of

_ANYONE_WAITS = select(
    exists().where(contacts.c.email.is_(None), contacts.c.company_id.is_not(None))
)


def claim_addresses(change: Change, names: Mapping[str, str]) -> dict[str, UUID]:
    """By address, the only bearer of its name at its company, which gains the domain."""
    connection = change.connection
    if not names or not connection.scalar(_ANYONE_WAITS):
        return {}
    left_out = {*former_owners(connection, names), *filter(is_role_address, names)}
    domains = company_domains_of(connection, (a for a in names if a not in left_out))
    owners = DOMAINS.holders(connection, set(domains.values()))
    keys = {address: name_key(RecordKind.CONTACT, names[address]) for address in domains}
    alike = namesakes(connection, RecordKind.CONTACT, {(key, None) for key in keys.values()})
    employers = {one.company_id for some in alike.values() for one in some if one.company_id}
    unplaced = {r["id"]: r["name"] for r in change.rows(companies, employers) if not r["domain"]}

    def works_at(one: Namesake, domain: str) -> bool:
        is_likely = one.company_id in unplaced and matches_domain(unplaced[one.company_id], domain)
        return is_likely or one.company_id in owners.get(domain, ())

    found = {}
    for address, domain in domains.items():
        bearers = alike[keys[address], None]
        there = [one for one in bearers if works_at(one, domain)]
        if len(there) == 1 and len(bearers) <= MOST_NAMESAKES and not there[0].addresses:
            found[address] = there[0]
    claims = Counter(one.id for one in found.values())
    found = {address: one for address, one in found.items() if claims[one.id] == 1}
    learnt = {domains[a]: one.company_id for a, one in found.items() if one.company_id}
    DOMAINS.add(change, [(i, domain) for domain, i in learnt.items() if domain not in owners])
    return {address: one.id for address, one in found.items()}
