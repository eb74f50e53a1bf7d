"""Shortcuts for tests of syncing."""

from uuid import UUID

from sqlalchemy import select, text

from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.compaction import IS_ROUTINE
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.crm.privacy.conditions import contact_is_private
from crm_desktop.services.crm.records.edits import contact_at, create_record
from crm_desktop.sync.linking import link, sync_now
from crm_desktop.sync.staging import SHARED

CONTACT = RecordKind.CONTACT
PUSH_COMMIT = b"; COMMIT"
# Each database works these out for itself, and they must come out the same.
_DERIVED = (
    "SELECT id, email, phone, last_contact_at FROM contacts",
    "SELECT id, strength, usual_gap, first_contact_at, next_contact_at FROM contacts",
    "TABLE direct_mail",
    "SELECT id, domain, people FROM companies",
    "SELECT id, thread_id FROM messages",
    "SELECT id, place FROM activity_links",
    "TABLE message_parties",
    "SELECT address, received, sent FROM correspondents",
    "SELECT record_id, name, archived FROM search_entries",
    # Each sheds the routine in its own time.
    f"SELECT id, label, reverted FROM change_sets WHERE NOT {IS_ROUTINE}",
)


def add_contact(store, name, address, **fields):
    entries = {
        built_in(CONTACT, key): value for key, value in (fields | {"email": address}).items()
    }
    return create_record(store, CONTACT, name, entries)


def make_private(store, address, *, private=True):
    ref = contact_at(store, address)
    with writing(store, "Make private") as change:
        change.update(contacts, {ref.id: {"private": private}})


def count(store, rows):
    with store.transaction() as connection:
        return connection.scalar(text(f"SELECT count(*) FROM {rows}"))


def names(store, condition=None):
    query = select(contacts.c.name).order_by(contacts.c.name)
    with store.transaction() as connection:
        return connection.scalars(query if condition is None else query.where(condition)).all()


def private_names(store):
    return names(store, contact_is_private(contacts.c.id))


def join(store, url):
    link(store, url)
    return sync_now(store)


def settle_down(*stores):
    """Syncs until no one has anything to say."""
    for _ in range(6):
        moved = [sync_now(store, agreeing=True) for store in stores]
        if not any(each.sent or each.received for each in moved):
            return
    raise AssertionError("the devices keep answering each other")


def contents(store):
    queries = {table.name: _shared_columns(table) for table in SHARED} | {q: q for q in _DERIVED}
    parts = (f"SELECT $${name}$$, CAST(q AS text) FROM ({q}) AS q" for name, q in queries.items())
    with store.transaction() as connection:
        return set(map(tuple, connection.execute(text(" UNION ALL ".join(parts)))))


def _shared_columns(table):
    """The pipelines that every CRM starts with were made when its own tables were."""
    names = [f"t.{c.name}" for c in table.c if c.comment != "derived" and c.name != "created_at"]
    made = f"CASE WHEN created_in <> '{UUID(int=0)}' THEN created_at END"
    return f"SELECT {', '.join(names)}, {made} FROM {table.name} AS t"


def assert_alike(first, *others):
    expected = contents(first)
    for other in others:
        found = contents(other)
        assert found == expected, (sorted(expected - found)[:4], sorted(found - expected)[:4])
