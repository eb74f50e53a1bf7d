"""Purges records: deletes them for good, with their mail and history, and leaves tombstones."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, Table, delete, exists, func, or_, select, text, tuple_, update

from crm_desktop import CrmError
from crm_desktop.db.bulk import among, batches, existing, patch_rows
from crm_desktop.db.locks import MAIL_AND_WRITE
from crm_desktop.db.tables.activities import activities, activity_guests, activity_links
from crm_desktop.db.tables.base import behaviours
from crm_desktop.db.tables.facts import evidence, facts
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.db.tables.mail import correspondents, message_parties, messages
from crm_desktop.db.tables.people import address_rules, redirects
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.domain.addresses import is_among
from crm_desktop.domain.duplicates.name_matching import is_named_alone
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.redaction import blank_journal
from crm_desktop.services.core.journal.relations import references_to
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.correspondents import recount
from crm_desktop.services.crm.mail.relink import remove_messages
from crm_desktop.services.crm.mail.screening import without_recipients
from crm_desktop.services.crm.privacy import tombstones
from crm_desktop.services.crm.privacy.purged_names import (
    name_part_marks,
    other_people,
    purged_by_name,
)
from crm_desktop.services.crm.purge.agent_notes import (
    erase_rows,
    forget_actions,
    forget_hearsay,
    forget_labels,
    forget_mentions,
    telltales_of,
)
from crm_desktop.services.crm.purge.bad_row_files import saved_tables, signs_of, strike_rows
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS
from crm_desktop.services.crm.records.redirects import merged_into
from crm_desktop.services.crm.search.index import reindex

Records = Mapping[RecordKind, Collection[UUID]]
Party = tuple[str, str]  # an address, and the name beside it

# "," follows "+", so this is a range of the index.
_TAGGED = text("""
    SELECT DISTINCT address FROM unnest(CAST(:names AS text[])) AS wanted (name)
    JOIN message_parties ON address >= wanted.name || '+' AND address < wanted.name || ','
""")

_NAMED = 3
_ADDRESSES = [table.c[name] for table, its in behaviours() for name in its.address_columns]
_FORGET_WORDS = text("""
    DELETE FROM search_words WHERE word IN (
        SELECT word FROM search_words
        EXCEPT SELECT string_to_table(name || terms, ' ') FROM search_entries
    )
""")


@dataclass(frozen=True)
class Traces:
    """Everything that a purge will delete or edit."""

    records: Records
    merged: list[UUID]  # records that were merged into them
    addresses: set[str]
    shared_addresses: set[str]  # which stay, since another contact has them too
    parties: set[Party]  # who they are at those
    their_messages: list[UUID]  # sent by them, or with no one else
    shared_messages: list[UUID]
    activities: list[UUID]  # about no other record

    @property
    def record_ids(self) -> list[UUID]:
        return [*(i for ids in self.records.values() for i in ids), *self.merged]


def find_traces(
    connection: Connection,
    records: Records,
    addresses: Iterable[str] = (),
    named: Iterable[Party] = (),
) -> Traces:
    """The targets for some records, and for further addresses and names that are only in mail."""
    people = records.get(RecordKind.CONTACT, ())
    own = own_addresses_in(connection)
    given, held = set(addresses), {row["value"] for row in EMAILS.rows_of(connection, people)}
    shared = EMAILS.held_by_others(connection, held - given, people)
    parties = _parties_at(connection, shared - own, people).union(named)
    theirs = given | (held - shared)
    theirs |= _tagged(connection, theirs)
    theirs = {address for address in theirs if not is_among(address, own)}
    return Traces(
        records,
        merged_into(connection, [i for ids in records.values() for i in ids]),
        theirs,
        shared,
        parties,
        *_mail_of(connection, theirs, parties, own),
        _only_about(connection, records, theirs, own),
    )


def parts_of(connection: Connection, table: Table, ids: Collection[UUID]) -> set[UUID]:
    """The rows, of any table, that go when these do."""
    found: set[UUID] = set()
    for column, _, is_part in references_to(table) if ids else ():
        if is_part:
            parts = connection.scalars(select(column.table.c.id).where(among(column, ids))).all()
            found |= {*parts, *parts_of(connection, column.table, parts)}
    return found


def _tagged(connection: Connection, addresses: set[str]) -> set[str]:
    """ann+news@ goes with ann@, unless it is another contact's."""
    names = list({address.rpartition("@")[0] for address in addresses})
    found = {a for a in connection.scalars(_TAGGED, {"names": names}) if is_among(a, addresses)}
    return found - EMAILS.holders(connection, found).keys()


def _parties_at(connection: Connection, shared: set[str], people: Collection[UUID]) -> set[Party]:
    """The names in mail at these addresses that are surely theirs, and no other holder's."""
    holders = select(contact_emails.c.value, contacts.c.name, among(contacts.c.id, people))
    holders = holders.join_from(contact_emails, contacts)
    names: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)
    for address, name, goes in connection.execute(
        holders.where(among(contact_emails.c.value, shared))
    ):
        names[address, goes].append(name)
    seen = select(*message_parties.c["address", "name"]).distinct()
    return {
        (address, name)
        for address, name in connection.execute(
            seen.where(among(message_parties.c.address, shared))
        )
        if is_named_alone(name, names[address, True], names[address, False])
    }


def _mail_of(
    connection: Connection, addresses: set[str], parties: set[Party], own: frozenset[str]
) -> tuple[list[UUID], list[UUID]]:
    reached = addresses | {address for address, _ in parties}
    linked = select(message_parties.c.message_id).where(among(message_parties.c.address, reached))
    theirs: list[UUID] = []
    shared: list[UUID] = []
    for ids in batches(connection.scalars(linked.distinct()).all()):
        query = select(*messages.c["id", "sender", "sender_name", "recipients"])
        for row in connection.execute(query.where(among(messages.c.id, ids))):
            sender = row.sender, row.sender_name
            everyone = {
                sender,
                *((party[0], party[1]) for group in row.recipients for party in group),
            }
            if them := {each for each in everyone if each[0] in addresses or each in parties}:
                alone = all(is_among(address, own) for address, _ in everyone - them)
                (theirs if alone or sender in them else shared).append(row.id)
    return theirs, shared


def _only_about(
    connection: Connection, records: Records, addresses: set[str], own: frozenset[str]
) -> list[UUID]:
    links, guests = activity_links.c, activity_guests.c
    to_them = or_(*(among(links[kind.id_column], records.get(kind, ())) for kind in RecordKind))
    with_them = among(guests.address, addresses)
    theirs = {
        *connection.scalars(select(links.activity_id).where(to_them)),
        *connection.scalars(select(guests.activity_id).where(with_them)),
    }
    linked_on = select(links.activity_id).where(
        among(links.activity_id, theirs), to_them.is_not(True)
    )
    with_others = select(guests.activity_id).where(
        among(guests.activity_id, theirs), ~with_them, ~among(guests.address, own)
    )
    return list(theirs.difference(connection.scalars(linked_on.union(with_others))))


@dataclass(frozen=True)
class Loss:
    """What a purge would erase."""

    records: dict[RecordKind, int]
    names: tuple[str, ...]  # the first few
    messages: int
    shared_messages: int  # these stay, without them among the recipients
    activities: int
    facts: int
    shared_addresses: tuple[str, ...] = ()  # these stay, with the mail that is not in their name

    def __bool__(self) -> bool:
        return bool(self.records or self.messages or self.shared_messages)


def preview_purge(store: Store, kind: RecordKind, ids: Collection[UUID]) -> Loss:
    with store.transaction() as connection:
        return loss_of(connection, find_traces(connection, {kind: _present(connection, kind, ids)}))


def purge(store: Store, kind: RecordKind, ids: Collection[UUID]) -> str:
    """Returns what to tell the founder. It cannot be undone."""
    with erasing(store) as (change, erased):
        ids = _present(change.connection, kind, ids)
        targets = find_traces(change.connection, {kind: ids})
        marks = tombstones.marks_of(change.connection, kind, ids)
        marks.update(map(tombstones.mark, targets.addresses))
        marks.update(tombstones.party_mark(*party) for party in targets.parties)
        marks |= name_part_marks(change.connection, ids)
        tombstones.bury(change, marks)
        erased += erase(change, targets)
    said = f"Purged {kind.counted(len(ids))}."
    if shared := ", ".join(sorted(targets.shared_addresses)[:_NAMED]):
        said += f" Another contact has {shared} too, so mail there that is not in their name stays."
    return said


def reapply(store: Store, marks: Collection[UUID]) -> None:
    """Purges whatever these tombstones stand for, as in a backup from before they were made."""
    if wanted := set(marks):
        with erasing(store) as (change, erased):
            erased += reapply_in(change, wanted)


def reapply_in(change: Change, marks: set[UUID]) -> list[UUID]:
    """Returns the erased records. The caller holds the mail lock."""
    connection = change.connection
    tombstones.bury(change, marks)
    records = {kind: list(_marked(connection, kind, marks)) for kind in RecordKind}
    suspects = [i for i in records[RecordKind.CONTACT] if tombstones.mark(i) not in marks]
    others = other_people(connection, suspects, marks)
    records[RecordKind.CONTACT] = [i for i in records[RecordKind.CONTACT] if i not in others]
    shared = {row["value"] for row in EMAILS.rows_of(connection, others)}
    seen = select(*message_parties.c["address", "name"]).distinct()
    parties = connection.execute(seen.where(among(message_parties.c.address, shared)))
    named = purged_by_name(connection, [(address, name) for address, name in parties])
    tombstones.bury(change, {tombstones.party_mark(*party) for party in named})
    everyone = connection.scalars(select(message_parties.c.address).distinct())
    addresses = tombstones.purged_addresses(connection, everyone)
    return erase(change, find_traces(connection, records, addresses, named))


@contextmanager
def erasing(store: Store) -> Iterator[tuple[Change, list[UUID]]]:
    """Opens a purge's change set. Records added to the list are then purged from files too."""
    erased: list[UUID] = []
    with writing(store, "Purge", step=None, locks=MAIL_AND_WRITE) as change:
        yield change, erased
        if not erased:
            return
        with store.transaction() as earlier:  # which sees them until the purge is committed
            phrases = telltales_of(earlier, erased)
            if tables := saved_tables(store.location.data_dir):
                identifiers = signs_of(earlier, erased)
        for table in tables:
            strike_rows(table, identifiers)
    for erase_files in store.hooks().after_purge:
        erase_files(store, phrases.are_in if phrases else None)


def erase(change: Change, targets: Traces, *, keep_rules: bool = False) -> list[UUID]:
    """Deletes the targets. Returns the ids of the purged records, which get tombstones."""
    connection = change.connection
    firms = targets.records.get(RecordKind.COMPANY, ())
    domains = {row["value"] for row in DOMAINS.rows_of(connection, firms)}
    domains -= DOMAINS.held_by_others(connection, domains, firms)
    forget_labels(change, targets.records, targets.addresses)
    handles = {*targets.addresses, *domains}
    gone = forget_hearsay(change, targets.record_ids, targets.addresses, domains)
    doomed = [(table_of(kind), ids) for kind, ids in targets.records.items()]
    doomed += [(activities, targets.activities), (redirects, targets.merged)]
    for column in (*_ADDRESSES, *([] if keep_rules else [address_rules.c.value])):
        holding = select(column.table.c.id).where(among(column, targets.addresses))
        doomed.append((column.table, connection.scalars(holding).all()))
    for table, ids in doomed:
        gone |= {*ids, *parts_of(connection, table, ids)}
        erase_rows(change, table, ids)
    gone |= erase_mail(change, targets)
    forget_mentions(connection, [*targets.record_ids, *targets.their_messages])
    forget_actions(change, [*targets.record_ids, *targets.their_messages])
    values = [*handles, *map(str, targets.their_messages)]
    blank_journal(change, targets.record_ids, gone, values)
    tombstones.bury(change, map(tombstones.mark, targets.record_ids))
    reindex(change)
    connection.execute(_FORGET_WORDS)
    change.tables.add(change_sets.name)
    return targets.record_ids


def loss_of(connection: Connection, targets: Traces) -> Loss:
    names: list[str] = []
    for kind, ids in targets.records.items():
        table = table_of(kind)
        named = select(table.c.name).where(among(table.c.id, ids)).order_by(table.c.name)
        names += connection.scalars(named.limit(_NAMED))
    people = targets.records.get(RecordKind.CONTACT, ())
    return Loss(
        {kind: len(ids) for kind, ids in targets.records.items() if ids},
        tuple(names[:_NAMED]),
        len(targets.their_messages),
        len(targets.shared_messages),
        len(targets.activities),
        connection.scalar(select(func.count()).where(among(facts.c.contact_id, people))) or 0,
        tuple(sorted(targets.shared_addresses)),
    )


def erase_mail(change: Change, targets: Traces) -> set[UUID]:
    """Deletes their messages and takes them off the rest. Returns the facts that went too."""
    remove_messages(change, targets.their_messages)
    gone = _delete_unproven_facts(change, targets.shared_addresses)
    _remove_from_recipients(change, targets)
    return gone


def _remove_from_recipients(change: Change, targets: Traces) -> None:
    """Takes them off shared messages. It bypasses the journal, which would keep the recipients."""
    connection = change.connection
    for ids in batches(targets.shared_messages):
        query = select(*messages.c["id", "recipients"]).where(among(messages.c.id, ids))
        patches = {
            message_id: {
                "recipients": without_recipients(recipients, targets.addresses, targets.parties)
            }
            for message_id, recipients in connection.execute(query)
        }
        patch_rows(connection, messages, patches)
        change.mention(messages, ids)
        change.tables.add(messages.name)
    connection.execute(
        delete(message_parties).where(among(message_parties.c.address, targets.addresses))
    )
    gone = among(correspondents.c.address, targets.addresses)
    connection.execute(delete(correspondents).where(gone))
    if targets.parties:
        is_them = tuple_(*message_parties.c["address", "name"]).in_(targets.parties)
        connection.execute(update(message_parties).where(is_them).values(name=""))
        recount(connection, {address for address, _ in targets.parties})


def _delete_unproven_facts(change: Change, shared_addresses: Collection[str]) -> set[UUID]:
    """Deletes the hidden facts that the purged mail left on others at a shared address."""
    query = select(facts.c.id).where(
        among(facts.c.contact_id, EMAILS.holder_ids(change.connection, shared_addresses)),
        ~facts.c.dismissed,
        ~exists().where(evidence.c.fact_id == facts.c.id),
    )
    ids = set(change.connection.scalars(query))
    change.delete(facts, ids, restorable=False)
    return ids


def _present(connection: Connection, kind: RecordKind, ids: Collection[UUID]) -> list[UUID]:
    if present := existing(connection, table_of(kind), ids):
        return list(present)
    raise CrmError(f"That {kind.noun} no longer exists.")


def _marked(connection: Connection, kind: RecordKind, marks: set[UUID]) -> Iterator[UUID]:
    """Not by name, which would take namesakes along, nor by an address that several share."""
    for ids in batches(connection.scalars(select(table_of(kind).c.id)).all()):
        found = tombstones.handle_marks(connection, kind, ids)
        for record_id in (i for i, its_marks in found.items() if its_marks & marks):
            if (
                tombstones.mark(record_id) in marks
                or tombstones.handle_marks(connection, kind, [record_id])[record_id] & marks
            ):
                yield record_id
