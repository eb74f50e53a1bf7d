"""The read scope: which records, mail and activities a run may read, as SQL conditions."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, and_, exists, false, or_, select, true

from crm_desktop.db.bulk import AnySelect, among
from crm_desktop.db.tables.activities import activities, activity_guests, activity_links
from crm_desktop.db.tables.records import contact_emails
from crm_desktop.domain.activities import ActivityKind
from crm_desktop.domain.gate import Refusal
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.privacy import conditions as privacy
from crm_desktop.services.crm.privacy.conditions import Condition, Expression
from crm_desktop.services.crm.privacy.tombstones import purged_records


@dataclass(frozen=True)
class ReadScope:
    withholds_private: bool = False  # for hosted models, the web, MCP and Slack
    mail: bool = True
    calendar: bool = True
    records: frozenset[Ref] | None = None  # exactly these; None for every record

    def record(self, kind: RecordKind, record_id: Expression) -> Condition:
        conditions = []
        if self.records is not None:
            conditions.append(among(record_id, (r.id for r in self.records if r.kind is kind)))
        if self.withholds_private:
            conditions.append(~privacy.IS_PRIVATE[kind](record_id))
        return and_(true(), *conditions)

    def link(self) -> Condition:
        """For a row of `activity_links`."""
        ends = ((kind, activity_links.c[kind.id_column]) for kind in RecordKind)
        return or_(*(end.is_not(None) & self.record(kind, end) for kind, end in ends))

    def activity(self) -> Condition:
        """For a row of `activities`. It is private if any of its records or guests is."""
        key, guest, email = activities.c.id, activity_guests.c, contact_emails.c
        conditions = []
        if not self.calendar:
            conditions.append(activities.c.kind != ActivityKind.MEETING.value)
        if self.records is not None:
            person = self.record(RecordKind.CONTACT, email.contact_id)
            invited = select(guest.activity_id).where(guest.address == email.value, person)
            linked = select(activity_links.c.activity_id).where(self.link())
            conditions.append(key.in_(invited.union_all(linked)))
        if self.withholds_private:
            private = privacy.address_is_private(guest.address)
            conditions.append(~exists().where(guest.activity_id == key, private))
            conditions.append(~privacy.activity_is_private(key))
        return and_(true(), *conditions)

    def message(self, message_id: Expression) -> Condition:
        """For a message of a record that is in scope."""
        if not self.mail:
            return false()
        return ~privacy.message_is_private(message_id) if self.withholds_private else true()

    def among(self, connection: Connection, refs: Collection[Ref]) -> set[Ref]:
        """Those that are in scope."""
        found: set[Ref] = set()
        for kind in {ref.kind for ref in refs}:
            key = table_of(kind).c.id
            query = select(key).where(among(key, (ref.id for ref in refs)), self.record(kind, key))
            found.update(Ref(kind, each) for each in connection.scalars(query))
        return found

    def first(self, kind: RecordKind, in_order: AnySelect, limit: int) -> AnySelect:
        key = table_of(kind).c.id
        return _first_passing(in_order, key, self.record(kind, key), limit)

    def first_activities(self, in_order: AnySelect, limit: int) -> AnySelect:
        return _first_passing(in_order, activities.c.id, self.activity(), limit)

    def find(self, connection: Connection, record_id: UUID) -> Ref:
        """A record that is out of scope is refused like one that does not exist."""
        for kind in RecordKind:
            key = table_of(kind).c.id
            if connection.scalar(select(key).where(key == record_id, self.record(kind, key))):
                return Ref(kind, record_id)
        raise Refusal("There is no such record, or this run may not read it.")


def private_among(connection: Connection, ids: Collection[UUID]) -> set[UUID]:
    """The private records, messages and activities among ids of any kind."""
    if not ids:
        return set()
    key, is_shared = activities.c.id, ReadScope(withholds_private=True).activity()
    return privacy.private_messages(connection, ids).union(
        connection.scalars(select(key).where(among(key, ids), ~is_shared)),
        *(privacy.private_records(connection, kind, ids) for kind in RecordKind),
    )


def _first_passing(in_order: AnySelect, key: Expression, test: Condition, limit: int) -> AnySelect:
    """The first rows that pass `test`. They are tested in order, and none past the limit."""
    rows = in_order.offset(0).subquery()
    passes = select(key).where(key == rows.c.id, test).offset(0).exists()
    return select(rows).where(passes).limit(limit)


def any_withheld(store: Store, ids: Collection[UUID], *, is_local: bool) -> bool:
    """Whether any is purged or, for a model that is not local, private."""
    with store.transaction() as connection:
        is_private = not is_local and private_among(connection, ids)
        return bool(is_private or purged_records(connection, ids))


def find_record(store: Store, read_scope: ReadScope, record_id: UUID) -> Ref:
    with store.probing() as connection:
        return read_scope.find(connection, record_id)


def readable_among(store: Store, read_scope: ReadScope, refs: Collection[Ref]) -> set[Ref]:
    with store.transaction() as connection:
        return read_scope.among(connection, refs)


def is_private_record(store: Store, ref: Ref) -> bool:
    with store.transaction() as connection:
        return bool(privacy.private_records(connection, ref.kind, [ref.id]))


def private_ids(store: Store, ids: Collection[UUID]) -> set[UUID]:
    with store.transaction() as connection:
        return private_among(connection, ids)
