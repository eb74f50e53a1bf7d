"""Finds the one record that a person means by an address, a domain, a name or an id."""

from collections.abc import Collection, Iterator
from uuid import UUID

from sqlalchemy import Connection, func, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import among
from crm_desktop.domain.addresses import normalise_domain
from crm_desktop.domain.ids import ids_in
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.values import parse_address
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS
from crm_desktop.services.crm.records.redirects import resolve

_MOST_LISTED = 10


def find_record(store: Store, text: str, kinds: Collection[RecordKind] = tuple(RecordKind)) -> Ref:
    """Refuses if several fit, and lists their ids to choose from."""
    text = text.strip()
    with store.transaction() as connection:
        found = [
            Ref(kind, record_id) for kind in kinds for record_id in _matches(connection, kind, text)
        ]
        if len(found) > 1:
            listed = "".join(f"\n  {line}" for line in _described(connection, found[:_MOST_LISTED]))
            raise CrmError(f"{len(found):,} records have “{text}”. Give the id of one:{listed}")
    if found:
        return found[0]
    if "@" in text and RecordKind.CONTACT in kinds:
        raise CrmError(f"No contact has the address {parse_address(text)}.")
    noun = next(iter(kinds)).noun if len(kinds) == 1 else "record"
    raise CrmError(f"No {noun} goes by “{text}”.")


def _matches(connection: Connection, kind: RecordKind, text: str) -> Collection[UUID]:
    table = table_of(kind)
    records = select(table.c.id).order_by(table.c.id)
    if ids_in(text.lower()) and len(text) == len(str(UUID(int=0))):
        return connection.scalars(
            records.where(table.c.id == resolve(connection, UUID(text)))
        ).all()
    if kind is RecordKind.CONTACT and "@" in text:
        address = parse_address(text)
        current = EMAILS.holders(connection, [address], current_only=True)
        return current.get(address) or EMAILS.holder_ids(connection, [address])
    domain = normalise_domain(text) if kind is RecordKind.COMPANY and "@" not in text else None
    if domain and (holders := DOMAINS.holder_ids(connection, [domain])):
        return holders
    if "@" in text and " " not in text:  # which may be the name of a deal, but is not meant so
        return ()
    return connection.scalars(records.where(func.lower(table.c.name) == func.lower(text))).all()


def _described(connection: Connection, refs: list[Ref]) -> Iterator[str]:
    for kind in RecordKind:
        table = table_of(kind)
        query = select(table).where(among(table.c.id, [ref.id for ref in refs]))
        for row in connection.execute(query.order_by(table.c.name, table.c.id)):
            archived = ", archived" if row.archived_at else ""
            yield f"{row.id}  {row.name} ({kind.noun} added {row.created_at:%Y-%m-%d}{archived})"
