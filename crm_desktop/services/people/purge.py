"""Erases records for good: their mail, their history, and any way back."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, delete, exists, func, select, text, tuple_, update

from crm_desktop import CrmError
from crm_desktop.db.bulk import among, batches, existing, patch_rows
from crm_desktop.db.locks import MAIL_AND_WRITE
from crm_desktop.db.tables import (
    change_sets,
    contact_emails,
    correspondents,
    evidence,
    facts,
    message_parties,
    messages,
)
from crm_desktop.db.tables.activities import activities, activity_guests
from crm_desktop.db.tables.people import address_rules, redirects, removed_addresses
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.agent.dossiers import drop_dossiers_of_purged
from crm_desktop.services.conversations.mentions import forget_mentions
from crm_desktop.services.journal.blanking import blank_journal
from crm_desktop.services.journal.change import Change
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.mail.correspondents import recount
from crm_desktop.services.mail.relink import remove_messages
from crm_desktop.services.people import tombstones
from crm_desktop.services.people.hearsay import forget_hearsay, forget_labels, telltales_of
from crm_desktop.services.people.rows_to_fix import saved_tables, signs_of, strike_rows
from crm_desktop.services.people.screening import without_recipients
from crm_desktop.services.people.traces import Traces, find_traces, parts_of
from crm_desktop.services.records.elements import DOMAINS, EMAILS
from crm_desktop.services.records.kinds import table_of
from crm_desktop.services.search.index import reindex
from crm_desktop.services.store import Store
from crm_desktop.services.team_agents.ledger import forget_actions

_NAMED = 3
_ADDRESSES = contact_emails.c.value, removed_addresses.c.value, activity_guests.c.address
_FORGET_WORDS = text("""
    DELETE FROM search_words WHERE word IN (
        SELECT word FROM search_words
        EXCEPT SELECT string_to_table(name || terms, ' ') FROM search_entries
    )
""")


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
        traces = find_traces(change.connection, {kind: ids})
        marks = tombstones.marks_of(change.connection, kind, ids)
        marks.update(map(tombstones.mark, traces.addresses))
        marks.update(tombstones.party_mark(*party) for party in traces.parties)
        tombstones.bury(change, marks)
        erased += erase(change, traces)
    said = f"Purged {kind.counted(len(ids))}."
    if shared := ", ".join(sorted(traces.shared_addresses)[:_NAMED]):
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
    records = {kind: list(_marked(connection, kind, marks)) for kind in RecordKind}
    tombstones.bury(change, marks)
    everyone = connection.scalars(select(message_parties.c.address).distinct())
    return erase(
        change, find_traces(connection, records, tombstones.purged_addresses(connection, everyone))
    )


@contextmanager
def erasing(store: Store) -> Iterator[tuple[Change, list[UUID]]]:
    """A change set outside the undo history. The listed records lose the agent's notes after it."""
    erased: list[UUID] = []
    with writing(store, "Purge", step=None, locks=MAIL_AND_WRITE) as change:
        yield change, erased
        if not erased:
            return
        with store.transaction() as earlier:  # which sees them until the purge is committed
            telltales = telltales_of(earlier, erased)
            if tables := saved_tables(store.location.data_dir):
                signs = signs_of(earlier, erased)
        for table in tables:
            strike_rows(table, signs)
    drop_dossiers_of_purged(store, telltales.are_in if telltales else None)


def erase(change: Change, traces: Traces, *, keep_rules: bool = False) -> list[UUID]:
    """Returns the erased records, whose ids it leaves tombstones for."""
    connection = change.connection
    firms = traces.records.get(RecordKind.COMPANY, ())
    domains = {row["value"] for row in DOMAINS.rows_of(connection, firms)}
    domains -= DOMAINS.held_by_others(connection, domains, firms)
    forget_labels(change, traces.records, traces.addresses)
    handles = {*traces.addresses, *domains}
    gone = forget_hearsay(change, traces.record_ids, traces.addresses, domains)
    doomed = [(table_of(kind), ids) for kind, ids in traces.records.items()]
    doomed += [(activities, traces.activities), (redirects, traces.merged)]
    for column in (*_ADDRESSES, *([] if keep_rules else [address_rules.c.value])):
        holding = select(column.table.c.id).where(among(column, traces.addresses))
        doomed.append((column.table, connection.scalars(holding).all()))
    for table, ids in doomed:
        gone |= {*ids, *parts_of(connection, table, ids)}
        change.delete(table, ids, restorable=False)
    remove_messages(change, traces.their_messages)
    gone |= _forget_unproven_facts(change, traces.shared_addresses)
    forget_mentions(connection, [*traces.record_ids, *traces.their_messages])
    forget_actions(change, [*traces.record_ids, *traces.their_messages])
    _strike(change, traces)
    values = [*handles, *map(str, traces.their_messages)]
    blank_journal(change, traces.record_ids, gone, values)
    tombstones.bury(change, map(tombstones.mark, traces.record_ids))
    reindex(change)
    connection.execute(_FORGET_WORDS)
    change.tables.add(change_sets.name)
    return traces.record_ids


def loss_of(connection: Connection, traces: Traces) -> Loss:
    names: list[str] = []
    for kind, ids in traces.records.items():
        table = table_of(kind)
        named = select(table.c.name).where(among(table.c.id, ids)).order_by(table.c.name)
        names += connection.scalars(named.limit(_NAMED))
    people = traces.records.get(RecordKind.CONTACT, ())
    return Loss(
        {kind: len(ids) for kind, ids in traces.records.items() if ids},
        tuple(names[:_NAMED]),
        len(traces.their_messages),
        len(traces.shared_messages),
        len(traces.activities),
        connection.scalar(select(func.count()).where(among(facts.c.contact_id, people))) or 0,
        tuple(sorted(traces.shared_addresses)),
    )


def _strike(change: Change, traces: Traces) -> None:
    """Written past the journal, which would otherwise keep the old recipients."""
    connection = change.connection
    for ids in batches(traces.shared_messages):
        query = select(*messages.c["id", "recipients"]).where(among(messages.c.id, ids))
        patches = {
            message_id: {
                "recipients": without_recipients(recipients, traces.addresses, traces.parties)
            }
            for message_id, recipients in connection.execute(query)
        }
        patch_rows(connection, messages, patches)
        change.mention(messages, ids)
        change.tables.add(messages.name)
    connection.execute(
        delete(message_parties).where(among(message_parties.c.address, traces.addresses))
    )
    gone = among(correspondents.c.address, traces.addresses)
    connection.execute(delete(correspondents).where(gone))
    if traces.parties:
        is_them = tuple_(*message_parties.c["address", "name"]).in_(traces.parties)
        connection.execute(update(message_parties).where(is_them).values(name=""))
        recount(connection, {address for address, _ in traces.parties})


def _forget_unproven_facts(change: Change, shared_addresses: Collection[str]) -> set[UUID]:
    """The others at a shared address hold, unseen, what the erased mail said of its sender."""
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
