"""Where each kind of record is stored."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Connection, Table, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables import metadata
from crm_desktop.domain.records import Link, RecordKind, Ref


def table_of(kind: RecordKind) -> Table:
    return metadata.tables[kind.value]


def values_table(kind: RecordKind) -> Table:
    """The values of its custom fields."""
    return metadata.tables[f"{kind.noun}_values"]


def tags_table(kind: RecordKind) -> Table:
    return metadata.tables[f"{kind.noun}_tags"]


def sources_table(kind: RecordKind) -> Table:
    """Its ids in the systems that it was imported from."""
    return metadata.tables[f"{kind.noun}_sources"]


def links_to(connection: Connection, ids: Collection[UUID]) -> dict[UUID, Link]:
    """For those of the ids that are records."""
    links: dict[UUID, Link] = {}
    for kind in RecordKind if ids else ():
        record = table_of(kind).c
        rows = connection.execute(select(record.id, record.name).where(among(record.id, ids)))
        links |= {key: Link(Ref(kind, key), name) for key, name in rows}
    return links
