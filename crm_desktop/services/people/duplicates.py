"""The review list of records that may be one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from uuid import UUID

from sqlalchemy import Connection, func, select, text

from crm_desktop.db.bulk import AnyRow, among, batches
from crm_desktop.db.tables import contacts, message_parties
from crm_desktop.db.tables.people import distinct_pairs
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.journal.change import Change
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.mail.rows import Role
from crm_desktop.services.people.likeness import LIKENESSES, Likeness
from crm_desktop.services.people.redirects import resolve_all
from crm_desktop.services.records.kinds import table_of
from crm_desktop.services.store import Store

# Of a larger group, the rest come up as these are merged.
_PAIRED_PER_GROUP = 6
_GROUPS_AT_ONCE = 500
_COLUMNS = (
    *("id", "name", "company_id", "email", "linkedin_url", "domain"),
    *("last_contact_at", "created_at", "amount", "currency", "close_date", "closed_at"),
)


@dataclass(frozen=True)
class Pair:
    keep: Link  # the one in touch more recently, else the older
    other: Link
    reason: str

    @property
    def ids(self) -> frozenset[UUID]:
        return frozenset((self.keep.ref.id, self.other.ref.id))


def find_duplicates(store: Store, limit: int) -> list[Pair]:
    """At most this many pairs of each kind of record, the surest first."""
    with store.transaction() as connection:
        settled = told_apart(connection)
        return [
            pair for kind in RecordKind for pair in islice(_pairs(connection, kind, settled), limit)
        ]


def tell_apart(store: Store, one_id: UUID, other_id: UUID) -> str:
    """The pair is not offered again."""
    with writing(store, "Mark as not duplicates") as change:
        note_apart(change, one_id, other_id)
    return change.label


def note_apart(change: Change, one_id: UUID, other_id: UUID) -> None:
    first, second = sorted((one_id, other_id))
    row = {"id": derived_id(first, second), "one_id": first, "other_id": second}
    change.put(distinct_pairs, [row])


def told_apart(connection: Connection) -> set[frozenset[UUID]]:
    """The verdict holds for whatever either record is merged into."""
    pairs = connection.execute(select(*distinct_pairs.c["one_id", "other_id"])).all()
    now = resolve_all(connection, {record_id for pair in pairs for record_id in pair})
    return {frozenset(now[record_id] for record_id in pair) for pair in pairs}


def _pairs(connection: Connection, kind: RecordKind, seen: set[frozenset[UUID]]) -> Iterator[Pair]:
    """Lazy, so that a full list spares the later queries."""
    for likeness in (each for each in LIKENESSES if each.kind is kind):
        for groups in batches(_groups(connection, likeness), _GROUPS_AT_ONCE):
            rows = _records(connection, kind, {i for group in groups for i in group})
            for one, other in (pair for group in groups for pair in combinations(group, 2)):
                ids = frozenset((one, other))
                if (
                    ids not in seen
                    and ids <= rows.keys()
                    and likeness.holds(rows[one], rows[other])
                ):
                    seen.add(ids)
                    yield _pair(likeness, rows[one], rows[other])


def _groups(connection: Connection, likeness: Likeness) -> Iterator[list[UUID]]:
    """Counting comes first, since it is far cheaper than collecting the ids of every key."""
    small = f"AND count(*) <= {likeness.largest_group}" if likeness.largest_group else ""
    query = text(f"""
        WITH keyed (id, key) AS MATERIALIZED ({likeness.keys})
        SELECT (array_agg(DISTINCT id))[1 : {_PAIRED_PER_GROUP}] FROM keyed
        WHERE key IN (SELECT key FROM keyed GROUP BY key HAVING count(*) > 1 {small})
        GROUP BY key ORDER BY key COLLATE "C"
    """)
    return (group for group in connection.scalars(query) if len(group) > 1)


def _records(connection: Connection, kind: RecordKind, ids: Collection[UUID]) -> dict[UUID, AnyRow]:
    table = table_of(kind)
    query = select(*(table.c[name] for name in _COLUMNS if name in table.c))
    if kind is RecordKind.CONTACT:
        party = message_parties.c
        theirs = party.address == contacts.c.email, party.role == Role.SENDER.value
        for name, edge in (("first_wrote", func.min), ("last_wrote", func.max)):
            query = query.add_columns(select(edge(party.sent_at)).where(*theirs).label(name))
    return {row.id: row for row in connection.execute(query.where(among(table.c.id, ids)))}


def _pair(likeness: Likeness, *rows: AnyRow) -> Pair:
    def rank(row: AnyRow) -> tuple[object, ...]:
        in_touch = getattr(row, "last_contact_at", None)  # Deals have none.
        return -(in_touch.timestamp() if in_touch else 0), row.created_at, row.id

    keep, other = (Link(Ref(likeness.kind, row.id), row.name) for row in sorted(rows, key=rank))
    return Pair(keep, other, likeness.reason)
