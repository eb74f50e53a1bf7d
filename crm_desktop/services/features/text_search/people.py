"""Whom a typed name, address, domain or company stands for, whether or not they are contacts."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, and_, cast, or_, select
from sqlalchemy.dialects.postgresql import TSQUERY

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.mail import correspondents
from crm_desktop.db.tables.records import company_domains, contact_emails, contacts
from crm_desktop.db.tables.search import CORRESPONDENT_WORDS, search_entries
from crm_desktop.domain.addresses import normalise_address
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import without_variants, words
from crm_desktop.services.core.own_addresses import own_addresses_in

_entries, _tally, _emails = search_entries.c, correspondents.c, contact_emails.c


@dataclass(frozen=True)
class MatchedPeople:
    addresses: Collection[str] = ()
    contacts: Collection[UUID] = ()
    companies: Collection[UUID] = ()
    is_me: bool = False


def people_called(connection: Connection, typed: str) -> MatchedPeople:
    """An address also stands for its contact's others. A name may be in part, or unfinished."""
    own, address = own_addresses_in(connection), normalise_address(typed)
    if typed.lower() == "me" or address in own:
        return MatchedPeople(own, is_me=True)
    if address:
        owner = select(_emails.contact_id).where(_emails.value == address)
        return _with_contacts(connection, {address}, connection.scalars(owner).all())
    for is_whole in (True, False):  # "Ann" is not Anna, unless there is no Ann.
        others = select(_tally.address).where(correspondent_matches(typed, is_whole=is_whole))
        named = _records_named(connection, RecordKind.CONTACT, typed, is_whole=is_whole)
        if (addresses := set(connection.scalars(others))) or named:
            return _with_contacts(connection, addresses, named)
    return MatchedPeople()


def people_at(connection: Connection, typed: str) -> MatchedPeople:
    """Those who work at the companies of this name or domain, or write from its domains."""
    host = typed.lower().lstrip("@")
    by_domain = select(company_domains.c.company_id).where(company_domains.c.value == host)
    firms = (
        connection.scalars(by_domain).all()
        or _records_named(connection, RecordKind.COMPANY, typed, is_whole=True)
        or _records_named(connection, RecordKind.COMPANY, typed, is_whole=False)
    )
    theirs = select(company_domains.c.value).where(among(company_domains.c.company_id, firms))
    hosts = {host, *connection.scalars(theirs.limit(100))}
    writers = select(_tally.address).where(or_(*map(_writes_from, hosts)))
    staff = connection.scalars(select(contacts.c.id).where(among(contacts.c.company_id, firms)))
    people = _with_contacts(connection, set(connection.scalars(writers)), staff.all())
    return MatchedPeople(people.addresses, people.contacts, firms)


def known_names(connection: Connection, names: Collection[str]) -> set[str]:
    """Those of the folded names that a contact has, or a correspondent as full or first name."""
    if not names:
        return set()
    saved = select(_entries.name).where(
        among(_entries.name, names), _entries.kind == RecordKind.CONTACT.value
    )
    either = " | ".join(_all_of(name, is_whole=True) for name in names)
    known = set(connection.scalars(saved))
    for parts in map(words, connection.scalars(select(_tally.name).where(_has_words(either)))):
        known.update((" ".join(parts), *parts[:1]))
    return known & set(names)


def correspondent_matches(typed: str, *, is_whole: bool = False) -> ColumnElement[bool]:
    """For a row of `correspondents` whose name and address hold the words, or their starts."""
    return _has_words(_all_of(typed, is_whole=is_whole))


def _all_of(typed: str, *, is_whole: bool) -> str:
    ending = "" if is_whole else ":*"
    return " & ".join(f"'{word[:100]}'{ending}" for word in words(without_variants(typed)))


def _has_words(query: str) -> ColumnElement[bool]:
    return CORRESPONDENT_WORDS.bool_op("@@")(cast(query, TSQUERY))


def _writes_from(host: str) -> ColumnElement[bool]:
    """A host without a dot is a name, such as the "acme" of acme.example."""
    ends = (f"{mark}{host}" for mark in "@.")
    if "." in host:
        there = or_(*(_tally.address.endswith(end, autoescape=True) for end in ends))
    else:
        there = _tally.address.contains(f"@{host}.", autoescape=True)
    return correspondent_matches(host, is_whole=True) & there


def _records_named(
    connection: Connection, kind: RecordKind, typed: str, *, is_whole: bool
) -> list[UUID]:
    name, ending = " " + _entries.name + " ", " %" if is_whole else "%"
    # The terms have an index, and include the name.
    holds = (
        and_(_entries.terms.like(f"% {without_variants(word)}%"), name.like(f"% {word}{ending}"))
        for word in words(typed)
    )
    query = select(_entries.record_id).where(_entries.kind == kind.value, *holds)
    return list(connection.scalars(query))


def _with_contacts(
    connection: Connection, addresses: set[str], ids: Collection[UUID]
) -> MatchedPeople:
    theirs = connection.scalars(select(_emails.value).where(among(_emails.contact_id, ids)))
    return MatchedPeople(addresses.union(theirs), ids)
