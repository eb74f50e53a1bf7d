"""Derives what follows from rows stored in bulk: mail links, derived columns, search, research.

Sync and the import of an exact copy only note what they touched, in `arrivals`. A laptop catches up
in the same transaction. The hub is caught up by whoever works on it directly, so that a push takes
few round trips.
"""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import ARRAY, Table, Uuid, delete, exists, func, literal, select

from crm_desktop.db.bulk import among, batches, copy_rows, patch_rows
from crm_desktop.db.locks import MAIL_AND_WRITE
from crm_desktop.db.tables.activities import activities, activity_guests
from crm_desktop.db.tables.mail import message_parties, messages, own_addresses
from crm_desktop.db.tables.people import tombstones
from crm_desktop.db.tables.records import contact_emails, contacts, custom_fields
from crm_desktop.db.tables.sync import arrivals
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import RECORD_TABLES, Change, references_from
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.queue import queue_new_addresses, queue_new_mail
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.derived_columns import people_of, rederive
from crm_desktop.services.crm.mail.attachments import list_attachments
from crm_desktop.services.crm.mail.contacts_from_mail import recount_correspondents
from crm_desktop.services.crm.mail.readings import read_concurrent_mail_again
from crm_desktop.services.crm.mail.relink import relink_addresses
from crm_desktop.services.crm.mail.rows import MessageRow, PartyRow, envelope_of, parties_of
from crm_desktop.services.crm.mail.screening import SENDING_ROLES
from crm_desktop.services.crm.mail.threads import join_threads
from crm_desktop.services.crm.purge.find_targets import find_purge_targets
from crm_desktop.services.crm.purge.purge import purge_targets
from crm_desktop.services.crm.records.elements import EMAILS
from crm_desktop.services.crm.records.schema import CustomValueStorage

_NOTED_BY_ID = (*RECORD_TABLES, activities, messages, contact_emails, custom_fields, tombstones)
_PARTIES, _GUESTS = message_parties.name, activity_guests.name
_ADDRESSES = {
    messages: [
        (_PARTIES, "sender"),
        (_PARTIES, "jsonb_path_query(recipients, 'strict $[*][*][0]') #>> '{}'"),
    ],
    activity_guests: [(_GUESTS, "address")],
    own_addresses: [(own_addresses.name, "value")],
}
_WITHOUT_TEXT = select(
    *(
        literal("").label(n) if n in ("body", "words") else messages.c[n]
        for n in MessageRow._fields
    ),
    messages.c.created_at,
)


def note_arrivals_sql(table: Table, ids: str) -> str:
    """SQL that notes these rows in `arrivals`. Run it before and after they change."""
    picks = [f"SELECT '{topic}', CAST({key} AS text) FROM rows" for topic, key in _topics(table)]
    if not picks:
        return ""
    return f"""
        WITH rows AS (SELECT * FROM {table.name} WHERE id = ANY({ids}))
        INSERT INTO arrivals
        SELECT DISTINCT * FROM ({" UNION ALL ".join(picks)}) AS found (topic, key)
        WHERE key IS NOT NULL ON CONFLICT DO NOTHING;
    """


def _topics(table: Table) -> Iterator[tuple[str, str]]:
    if table in _NOTED_BY_ID:
        yield table.name, "id"
    for column, target, _ in references_from(table):
        if target in (*RECORD_TABLES, activities):
            yield target.name, column.name
    yield from _ADDRESSES.get(table, ())


def catch_up_if_needed(store: Store) -> None:
    with store.transaction() as connection:
        if not connection.scalar(select(exists().select_from(arrivals))):
            return
    with writing(store, "Catch up", Actor.AGENT, step=None, locks=MAIL_AND_WRITE) as change:
        was_purged = change.connection.scalar(
            select(exists().where(arrivals.c.topic == tombstones.name))
        )
        catch_up(change)
        if was_purged:  # The rows are gone, and this takes their words out of the search index.
            purge_targets(change, find_purge_targets(change.connection, {}))


def catch_up(change: Change) -> None:
    connection = change.connection
    noted: defaultdict[str, list[str]] = defaultdict(list)
    for topic, key in connection.execute(delete(arrivals).returning(arrivals)):
        noted[topic].append(key)
    ids = {table: list(map(UUID, noted[table.name])) for table in _NOTED_BY_ID}
    change.tables.update(table.name for table in _NOTED_BY_ID if ids[table])
    for table in RECORD_TABLES:
        change.touched[table].update(ids[table])
    _link_mail(change, ids[messages], set(noted[_PARTIES]))
    list_attachments(change, ids[messages])
    read_concurrent_mail_again(change, ids[messages], noted[_PARTIES])
    relink_addresses(change, noted[own_addresses.name])
    for some in batches(ids[activities]):
        rederive(change, some)
        change.touched[contacts] |= people_of(connection, some)
    change.touched[contacts].update(EMAILS.holder_ids(connection, noted[_GUESTS]))
    queue_new_addresses(connection, ids[contact_emails])
    for storage in map(CustomValueStorage, RecordKind) if ids[custom_fields] else ():
        storage.touch_holders(change, ids[custom_fields])


def _link_mail(change: Change, message_ids: list[UUID], addresses: set[str]) -> None:
    """Links messages to addresses. The device that fetched them has made the contacts."""
    if not message_ids:
        return
    connection, links = change.connection, message_parties.c
    arrived = select(func.unnest(literal(message_ids, ARRAY(Uuid))))
    connection.execute(
        delete(message_parties).where(
            among(links.address, addresses), links.message_id.in_(arrived)
        )
    )
    for ids in batches(message_ids):
        _link_some(change, ids)
    recount_correspondents(connection, addresses)
    change.touched[contacts].update(EMAILS.holder_ids(connection, addresses))


def _link_some(change: Change, ids: list[UUID]) -> None:
    connection, own = change.connection, own_addresses_in(change.connection)
    rows = connection.execute(_WITHOUT_TEXT.where(among(messages.c.id, ids))).all()
    if not rows:
        return
    parties = [party for row in rows for party in parties_of(row.id.hex, envelope_of(row), own)]
    copy_rows(connection, message_parties, PartyRow._fields, parties)
    sent = [MessageRow._make(v.hex if isinstance(v, UUID) else v for v in row[:-1]) for row in rows]
    joined = zip(sent, join_threads(connection, sent), strict=True)
    moved = {UUID(new.id): {"thread_id": new.thread_id} for old, new in joined if new != old}
    patch_rows(connection, messages, moved)
    senders = EMAILS.holder_ids(connection, {p.address for p in parties if p.role in SENDING_ROLES})
    queue_new_mail(connection, senders, since=min(row.created_at for row in rows))
