"""The lists of a record: its addresses, phones, domains, links, documents and tags."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, Table, select, true

from crm_desktop.db.bulk import among, existing
from crm_desktop.db.tables.deals import deal_documents
from crm_desktop.db.tables.facts import company_links, contact_links
from crm_desktop.db.tables.records import company_domains, contact_emails, contact_phones
from crm_desktop.domain.claims import LINKS, PHONE
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.phones import fuller_phone, phone_country, phone_key
from crm_desktop.domain.profile_links import link_key
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.domain.text import fold
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import table_of, tags_table
from crm_desktop.services.crm.records.dismissals import dismiss_values


class KeyInUse(NamedTuple):
    """An address or a domain that a record has already."""

    owner: Link
    reason: str


@dataclass(frozen=True)
class ElementList:
    kind: RecordKind
    field: str
    table: Table
    owner_column: str
    key: Callable[[str], str] = str  # what two spellings of one element share
    spelling: Callable[[str, str], str] = lambda _held, new: new  # unless a person types it
    qualifier: Callable[[str], str] = lambda _: ""  # parts two with one key, if both state it
    is_key: bool = False  # whether records are looked up by it, as by an address or a domain

    @property
    def keeps_former(self) -> bool:
        return "former" in self.table.c

    @property
    def is_current(self) -> ColumnElement[bool]:
        return ~self.table.c.former if self.keeps_former else true()

    def row(self, record_id: UUID, value: str, position: int = 0) -> dict[str, Any]:
        """A key that some record may hold already must go through `with_free_ids`."""
        scope = () if self.is_key else (record_id,)
        row_id = derived_id(*scope, self.table.name, self.key(value))
        return {"id": row_id, self.owner_column: record_id, "value": value, "position": position}

    def row_beside(
        self, others: Mapping[UUID, str], record_id: UUID, value: str, position: int = 0
    ) -> dict[str, Any]:
        """Its id is that of one of the others only if it is the same element."""
        row = self.row(record_id, value, position)
        while row["id"] in others and not self.is_same(others[row["id"]], value):
            row["id"] = derived_id(row["id"], self.qualifier(value))
        return row

    def with_free_ids(
        self, connection: Connection, rows: Sequence[dict[str, Any]]
    ) -> Sequence[dict[str, Any]]:
        """A key's first row has an id of the value alone, so that two devices arrive at one row.

        A further holder's has an id of the record too.
        """
        if not self.is_key:
            return rows
        used = existing(connection, self.table, [row["id"] for row in rows])
        for row in rows:
            if row["id"] in used:
                row["id"] = derived_id(row[self.owner_column], self.table.name, row["value"])
            used.add(row["id"])
        return rows

    def is_same(self, one: str, other: str) -> bool:
        is_alike = self.key(one) == self.key(other)
        return is_alike and len({self.qualifier(one), self.qualifier(other)} - {""}) < 2

    def is_among(self, value: str, others: Iterable[str]) -> bool:
        return any(self.is_same(value, other) for other in others)

    def rows_of(self, connection: Connection, record_ids: Collection[UUID]) -> Sequence[RowMapping]:
        """Former addresses included."""
        query = select(self.table).where(among(self.table.c[self.owner_column], record_ids))
        return (
            connection.execute(query.order_by(self.table.c.position, self.table.c.id))
            .mappings()
            .all()
        )

    def holders(
        self, connection: Connection, values: Collection[str], *, current_only: bool = False
    ) -> dict[str, list[UUID]]:
        """The records that have each value, or had it. Current holders first, then the oldest."""
        value, owner = self.table.c["value", self.owner_column]
        query = select(value, owner).where(among(value, values))
        if current_only:
            query = query.where(self.is_current)
        elif self.keeps_former:
            query = query.order_by(self.table.c.former)
        found: dict[str, list[UUID]] = {}
        for each, record_id in connection.execute(query.order_by(owner)):
            found.setdefault(each, []).append(record_id)
        return found

    def holder_ids(self, connection: Connection, values: Collection[str]) -> set[UUID]:
        return {i for ids in self.holders(connection, values).values() for i in ids}

    def held_by_others(
        self, connection: Connection, values: Collection[str], record_ids: Collection[UUID]
    ) -> set[str]:
        """The values that a record other than these has, or had."""
        ours = set(record_ids)
        return {
            v for v, ids in self.holders(connection, values).items() if not ours.issuperset(ids)
        }

    def taken(self, connection: Connection, value: str, owner_id: UUID) -> KeyInUse:
        records = table_of(self.kind)
        owner = connection.execute(select(records).where(records.c.id == owner_id)).one()
        who = "who" if self.kind is RecordKind.CONTACT else "which"
        archived = f", {who} is archived" if owner.archived_at else ""
        link = Link(Ref(self.kind, owner_id), owner.name)
        is_current = owner_id in self.holders(connection, [value], current_only=True).get(value, ())
        belongs = "belongs" if is_current else "used to belong"
        return KeyInUse(link, f"{value} {belongs} to {owner.name}{archived}.")

    def add(self, change: Change, additions: Sequence[tuple[UUID, str]]) -> None:
        """Appends each value to its record. One that is there already is taken over instead."""
        alike: defaultdict[tuple[UUID, str], dict[UUID, str]] = defaultdict(dict)
        last: dict[UUID, int] = {}
        for row in self.rows_of(change.connection, {record_id for record_id, _ in additions}):
            alike[row[self.owner_column], self.key(row["value"])][row["id"]] = row["value"]
            last[row[self.owner_column]] = row["position"]
        new: dict[tuple[UUID, UUID], dict[str, Any]] = {}
        taken_over: dict[UUID, dict[str, Any]] = {}
        for record_id, value in additions:
            held = alike[record_id, self.key(value)]
            same = next((key for key, each in held.items() if self.is_same(each, value)), None)
            if same is None:
                last[record_id] = last.get(record_id, -1) + 1
                row_made = self.row_beside(held, record_id, value, last[record_id])
                new[record_id, row_made["id"]], held[row_made["id"]] = row_made, value
            elif (record_id, same) not in new:
                is_typed = change.actor is Actor.HUMAN
                held[same] = value if is_typed else self.spelling(held[same], value)
                taken_over[same] = {"value": held[same]}
                if is_typed and self.keeps_former:
                    taken_over[same]["former"] = False
        change.update(self.table, taken_over)
        change.create(self.table, self.with_free_ids(change.connection, list(new.values())))

    def remove(self, change: Change, rows: Sequence[RowMapping]) -> None:
        """An address stays, as a former one."""
        if self.keeps_former:
            change.update(self.table, {row["id"]: {"former": True} for row in rows})
            return
        if self.field in (PHONE, LINKS):
            removed = [(row[self.owner_column], self.field, row["value"]) for row in rows]
            dismiss_values(change, removed, self.kind)
        change.delete(self.table, [row["id"] for row in rows])

    def put_in_order(self, change: Change, record_id: UUID, values: Sequence[str]) -> None:
        places = {self.key(value): place for place, value in enumerate(values)}
        rows, exact = self.rows_of(change.connection, [record_id]), list(values)

        def place(row: RowMapping) -> int:
            value = row["value"]
            return exact.index(value) if value in exact else places.get(self.key(value), len(exact))

        wanted = sorted(rows, key=place)
        if wanted != list(rows):
            change.update(
                self.table, {row["id"]: {"position": at} for at, row in enumerate(wanted)}
            )


EMAILS = ElementList(RecordKind.CONTACT, "email", contact_emails, "contact_id", is_key=True)
PHONES = ElementList(
    RecordKind.CONTACT, PHONE, contact_phones, "contact_id", phone_key, fuller_phone, phone_country
)
DOMAINS = ElementList(RecordKind.COMPANY, "domain", company_domains, "company_id", is_key=True)
KEYS = {each.kind: each for each in (EMAILS, DOMAINS)}
TAGS = {
    kind: ElementList(kind, "tags", tags_table(kind), kind.id_column, fold) for kind in RecordKind
}
DOCUMENTS = ElementList(RecordKind.DEAL, "documents", deal_documents, "deal_id")
_LINKS = (
    ElementList(RecordKind.CONTACT, LINKS, contact_links, "contact_id", link_key),
    ElementList(RecordKind.COMPANY, LINKS, company_links, "company_id", link_key),
)
LISTS = {
    (each.kind, each.field): each
    for each in (EMAILS, PHONES, DOMAINS, DOCUMENTS, *_LINKS, *TAGS.values())
}
