"""What can be picked for a field that is filtered by "any of"."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from sqlalchemy import func, select, union_all

from crm_desktop.domain.fields import Field, FieldType
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold
from crm_desktop.services.core.record_types import links_to
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.records.elements import TAGS
from crm_desktop.services.crm.search.records import search_records

Options = dict[str | UUID, str]  # each value with its name

_MOST_OFFERED = 200

_MOST = 2_000


def options_for(store: Store, kind: RecordKind, field: Field, text: str = "") -> Options:
    if field.links_to:
        hits = search_records(store, text=text, limit=20, kinds=(field.links_to,)) if text else []
        return {hit.ref.id: hit.name for hit in hits}
    fitting = [each for each in _all(store, kind, field).items() if fold(text) in fold(each[1])]
    return dict(fitting[:_MOST_OFFERED])


def names_of(store: Store, kind: RecordKind, field: Field, values: Collection[Any]) -> Options:
    known: Options = {}
    if field.links_to:
        with store.transaction() as connection:
            known = {key: link.name for key, link in links_to(connection, values).items()}
    elif field.type is FieldType.STAGE:
        known = _all(store, kind, field)
    return {v: v if isinstance(v, str) else known.get(v, "(removed)") for v in values}


def _all(store: Store, kind: RecordKind, field: Field) -> Options:
    if field.type is FieldType.STAGE:
        pipelines = list_pipelines(store)
        return {s.id: f"{s.name} · {p.name}" for p in pipelines for s in p.stages}
    if field.type is FieldType.TAG:
        tag = TAGS[kind].table.c.value
        with store.transaction() as connection:
            by_use = connection.scalars(
                select(tag).group_by(tag).order_by(func.count(), tag.desc())
            )
            commonest_spellings = {fold(each): each for each in by_use}
        return {each: each for _, each in sorted(commonest_spellings.items())}
    return {choice: choice for choice in field.choices}


def tags_in_use(store: Store) -> list[str]:
    """On any kind of record, the commonest first."""
    used = union_all(*(select(tags.table.c.value) for tags in TAGS.values())).subquery()
    query = select(used.c.value).group_by(used.c.value).order_by(func.count().desc(), used.c.value)
    with store.transaction() as connection:
        return list(connection.scalars(query.limit(_MOST)))
