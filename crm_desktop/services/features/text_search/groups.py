"""The people or companies behind a search's hits."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from sqlalchemy import select, text

from crm_desktop.db.bulk import AnyRow, among, array_text
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.addresses import company_domain, is_among
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.search_query import SearchFilter, SearchOperator
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.text_search.results import MOST_COUNTED, TextSearch
from crm_desktop.services.features.text_search.sources import HitKind

_LINKED = text("""
    SELECT activity_id, email FROM activity_links JOIN contacts ON contacts.id = contact_id
    WHERE activity_id = ANY(CAST(:ids AS uuid[])) AND email IS NOT NULL
    UNION SELECT activity_id, address FROM activity_guests
    WHERE activity_id = ANY(CAST(:ids AS uuid[]))
""")
_OWNERS = text("""
    SELECT address, contact.id AS contact_id, contact.name, contact.email,
           company.id AS company_id, company.name AS company, company.domain
    FROM unnest(CAST(:addresses AS text[]), CAST(:domains AS text[])) AS party (address, domain)
    LEFT JOIN contact_emails AS email ON email.value = party.address
    LEFT JOIN contacts AS contact ON contact.id = email.contact_id
    LEFT JOIN company_domains AS host ON host.value = party.domain
    LEFT JOIN companies AS company ON company.id = coalesce(contact.company_id, host.company_id)
""")


@dataclass(frozen=True)
class HitGroup:
    name: str
    ref: Ref | None  # none for someone, or a domain, that has no record
    address: str  # or domain
    count: int
    last_at: datetime
    filter: SearchFilter


def group_hits(
    store: Store, typed: str, by: RecordKind, *, kinds: Collection[HitKind] = tuple(HitKind)
) -> list[HitGroup]:
    """In the order of their best hits. A hit is its sender's, or of those the founder wrote to."""
    with store.transaction() as connection:
        matches = TextSearch(connection, typed, kinds).matches(MOST_COUNTED)
        own, ids = own_addresses_in(connection), [match.id for match in matches]
        parties: dict[UUID, list[list[str]]] = {}
        for source in {match.source for match in matches}:
            if source.with_message is not None:
                rows = select(source.id, *messages.c["sender", "sender_name", "recipients"])
                rows = rows.select_from(source.with_message)
                rows = rows.where(among(source.id, ids), messages.c.id.is_not(None))
                for key, sender, name, (to, *_) in connection.execute(rows):
                    parties[key] = to if is_among(sender, own) else [[sender, name]]
        for key, address in connection.execute(_LINKED, {"ids": array_text(ids)}):
            parties.setdefault(key, []).append([address, ""])
        addresses = list({a for some in parties.values() for a, _ in some if not is_among(a, own)})
        domains = array_text(map(company_domain, addresses))
        found = connection.execute(
            _OWNERS, {"addresses": array_text(addresses), "domains": domains}
        )
        owners = {row.address: row for row in found}
    groups: dict[object, HitGroup] = {}
    for match in matches:
        known = ((owners[a], name) for a, name in parties.get(match.id, ()) if a in owners)
        make = _person if by is RecordKind.CONTACT else _company
        theirs = filter(None, (make(owner, name, match.at) for owner, name in known))
        for key, group in {group.ref or group.address: group for group in theirs}.items():
            if earlier := groups.get(key):
                latest = max(earlier.last_at, match.at)
                group = replace(earlier, count=earlier.count + 1, last_at=latest)
            groups[key] = group
    return list(groups.values())


def _person(owner: AnyRow, name: str, at: datetime) -> HitGroup | None:
    ref = Ref(RecordKind.CONTACT, owner.contact_id) if owner.contact_id else None
    address = owner.email or owner.address
    return HitGroup(
        owner.name or name or address,
        ref,
        address,
        1,
        at,
        SearchFilter(SearchOperator.WITH, address),
    )


def _company(owner: AnyRow, _: str, at: datetime) -> HitGroup | None:
    ref = Ref(RecordKind.COMPANY, owner.company_id) if owner.company_id else None
    domain = (owner.domain if ref else company_domain(owner.address)) or ""
    if not (name := owner.company or domain):
        return None
    return HitGroup(name, ref, domain, 1, at, SearchFilter(SearchOperator.COMPANY, domain or name))
