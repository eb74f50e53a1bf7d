"""Whoever is private before a restore is private after it, whichever record is theirs there."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, Table, Text, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY

from crm_desktop.db.bulk import among, existing
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.deals import deal_people
from crm_desktop.db.tables.mail import message_parties
from crm_desktop.db.tables.people import address_rules
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.privacy.conditions import (
    IS_PRIVATE,
    Rule,
    address_is_private,
    private_records,
)
from crm_desktop.services.crm.purge.address_rules import AddressRule
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS
from crm_desktop.services.crm.records.redirects import merged_into, resolve_all

_KEYS = {RecordKind.CONTACT: EMAILS, RecordKind.COMPANY: DOMAINS}
# A company's mark covers its deals and people, who then need none of their own.
_KINDS = RecordKind.COMPANY, RecordKind.DEAL, RecordKind.CONTACT


@dataclass(frozen=True)
class _Records:
    """Some records, by all that another state of the CRM could know them by."""

    kind: RecordKind
    ids: set[UUID]  # with those that were merged into them
    keys: set[str]  # addresses, former ones included, or domains

    @classmethod
    def read(cls, connection: Connection, kind: RecordKind, ids: set[UUID]) -> "_Records":
        rows = _KEYS[kind].rows_of(connection, ids) if kind in _KEYS else ()
        return cls(kind, {*ids, *merged_into(connection, ids)}, {row["value"] for row in rows})

    def find(self, connection: Connection, public: set[UUID]) -> set[UUID]:
        """Someone else who merely shares an address, and was `public`, is left out."""
        found = set(resolve_all(connection, self.ids).values())
        if self.keys:
            found |= _KEYS[self.kind].holder_ids(connection, self.keys) - public
        return existing(connection, table_of(self.kind), found)


def keep_private(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    flagged = {
        table: set(now.scalars(select(table.c.id).where(table.c.private)))
        for table in metadata.sorted_tables
        if "private" in table.c
    }
    strict = select(*address_rules.c["value", "rule"]).where(address_rules.c.rule != Rule.IGNORED)
    rules = {AddressRule(value, Rule(rule)) for value, rule in now.execute(strict)}
    if not rules and not any(flagged.values()):
        yield
        return
    marked, covered, public = {}, {}, set[UUID]()
    for kind in _KINDS:
        key = table_of(kind).c.id
        private = set(now.scalars(select(key).where(IS_PRIVATE[kind](key))))
        public |= set(now.scalars(select(key))) - private
        marked[kind] = _Records.read(now, kind, flagged[key.table])
        covered[kind] = _Records.read(now, kind, private)
    addresses = covered[RecordKind.CONTACT].keys | _addresses_on(now, covered[RecordKind.DEAL].ids)
    yield
    with writing(store, "Keep what is private", step=None) as change:
        _add_rules(change, rules)
        for kind in _KINDS:
            flagged[table_of(kind)] = marked[kind].find(restored, public)
        for table, ids in flagged.items():
            _mark(change, table, ids)
        _cover_absent_companies(change, marked[RecordKind.COMPANY].keys)
        for kind in _KINDS:
            ids = covered[kind].find(restored, public)
            _mark(change, table_of(kind), ids - private_records(restored, kind, ids))
        _cover_addresses(change, addresses, marked[RecordKind.CONTACT].keys)


def _addresses_on(connection: Connection, deal_ids: set[UUID]) -> set[str]:
    people = select(deal_people.c.contact_id).where(among(deal_people.c.deal_id, deal_ids))
    return {row["value"] for row in EMAILS.rows_of(connection, connection.scalars(people).all())}


def _mark(change: Change, table: Table, ids: set[UUID]) -> None:
    unmarked = [row["id"] for row in change.rows(table, ids) if not row["private"]]
    change.update(table, {each: {"private": True} for each in unmarked})


def _cover_absent_companies(change: Change, domains: set[str]) -> None:
    absent = domains - DOMAINS.holders(change.connection, domains).keys()
    _add_rules(change, {AddressRule(domain, Rule.PRIVATE) for domain in absent})


def _cover_addresses(change: Change, addresses: set[str], of_marked: set[str]) -> None:
    """The backup may have their mail and no record of theirs, and so may one restored later."""
    connection = change.connection
    listed = func.unnest(literal(list(addresses), ARRAY(Text))).table_valued("value")
    address = listed.render_derived("listed").c.value
    exposed = set(connection.scalars(select(address).where(~address_is_private(address))))
    party = message_parties.c.address
    with_mail = connection.scalars(select(party).where(among(party, exposed)).distinct())
    wanted = {*with_mail, *(exposed & of_marked)}
    _add_rules(change, {AddressRule(each, Rule.PRIVATE) for each in wanted})


def _add_rules(change: Change, rules: set[AddressRule]) -> None:
    held = existing(change.connection, address_rules, [each.id for each in rules])
    new = [each for each in rules if each.id not in held]
    change.create(address_rules, [{"id": r.id, "value": r.value, "rule": r.rule} for r in new])
