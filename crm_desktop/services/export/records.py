"""Contacts, companies or deals, each kind in one query."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from uuid import UUID

from sqlalchemy import Connection, func, select

from crm_desktop.domain.fields import Field
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.spreadsheet import ARCHIVED_AT
from crm_desktop.domain.titles import job_function
from crm_desktop.services.export.private_links import with_private_links
from crm_desktop.services.export.record_query import RecordQuery
from crm_desktop.services.export.shape import Export, Item, stream
from crm_desktop.services.records.schema import fields_of

_function_of = lru_cache(maxsize=4096)(job_function)


def records(
    connection: Connection,
    kind: RecordKind,
    ids: Iterable[UUID] | None = None,
    keys: Sequence[str] = (),
    *,
    with_archived: bool = False,
    with_labels: bool = False,
) -> Export:
    """These records in this order, or all live ones. The fields with these keys, or all."""
    by_key = {field.key: field for field in fields_of(connection, kind)}
    fields = [by_key[key] for key in keys if key in by_key] or list(by_key.values())
    query = RecordQuery(kind, ids, with_archived)
    columns = query.add([*fields, ARCHIVED_AT] if with_archived else fields, with_details=not keys)
    if with_labels:
        query.add_labels()
    custom = [field for field in fields if field.custom_id]
    items = _with_blanks(stream(connection, query.rows), custom)
    export = Export(
        columns,
        _with_function(items) if kind is RecordKind.CONTACT and not keys else items,
        lambda: connection.scalar(select(func.count()).select_from(query.wanted.subquery())) or 0,
        tuple(CustomColumn(field.label, field.type, field.choices) for field in custom),
    )
    names_others = kind is not RecordKind.COMPANY and not keys
    return with_private_links(connection, export) if names_others else export


def _with_blanks(items: Iterator[Item], custom: Collection[Field]) -> Iterator[Item]:
    blanks = dict.fromkeys(field.label for field in custom)
    for item in items:
        item["custom"] = blanks | (item.get("custom") or {})
        yield item


def _with_function(contacts: Iterator[Item]) -> Iterator[Item]:
    for contact in contacts:
        contact["function"] = contact["title"] and _function_of(contact["title"])
        yield contact
