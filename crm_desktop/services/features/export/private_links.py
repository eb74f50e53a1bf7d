"""Says which of the records that an item names are private, since an import may make them."""

from collections.abc import Iterator
from dataclasses import replace
from uuid import UUID

from sqlalchemy import Connection

from crm_desktop.db.bulk import batches
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.privacy.conditions import private_records
from crm_desktop.services.features.export.shape import BATCH, Column, Export, Item

PRIVATE_LINKS = Column("private_links", "Private links", is_list=True)


def with_private_links(connection: Connection, export: Export) -> Export:
    """Adds a column of the linked records that are private, since an import may create them."""
    columns = *export.columns, PRIVATE_LINKS
    return replace(export, columns=columns, items=_items(connection, export.items))


def _items(connection: Connection, items: Iterator[Item]) -> Iterator[Item]:
    for some in batches(items, BATCH):
        private: set[str] = set()
        for kind in RecordKind:
            if ids := {each for item in some for each in _linked(item, kind)}:
                private.update(map(str, private_records(connection, kind, list(map(UUID, ids)))))
        for item in some:
            linked = (
                (each for kind in RecordKind for each in _linked(item, kind)) if private else ()
            )
            item[PRIVATE_LINKS.key] = [each for each in linked if each in private]
            yield item


def _linked(item: Item, kind: RecordKind) -> list[str]:
    one = item.get(kind.id_column)
    return [one] if one else item.get(f"{kind.noun}_ids", [])
