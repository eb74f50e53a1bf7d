"""The fields that claims can be about, and the custom ones that the agent was given."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Text, cast, func, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.facts import field_briefs
from crm_desktop.db.tables.records import custom_fields
from crm_desktop.domain.claims import CUSTOM_PREFIX
from crm_desktop.domain.fields import BUILT_IN, Field
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.records.schema import custom_field

ARCHIVED_KEYS = select(
    func.concat(CUSTOM_PREFIX, func.replace(cast(custom_fields.c.id, Text), "-", ""))
).where(custom_fields.c.archived_at.is_not(None))

_BUILT_IN = {(kind, field.key): field for kind, fields in BUILT_IN.items() for field in fields}


class Briefed(NamedTuple):
    kind: RecordKind
    field: Field
    brief: str  # blank unless the agent has the field


def claimed_fields(
    connection: Connection, keys: Collection[str]
) -> dict[tuple[RecordKind, str], Field]:
    """Every built-in field, and the custom ones among these keys."""
    ids = {UUID(key.removeprefix(CUSTOM_PREFIX)) for key in keys if key.startswith(CUSTOM_PREFIX)}
    if not ids:
        return _BUILT_IN
    rows = connection.execute(select(custom_fields).where(among(custom_fields.c.id, ids)))
    found = ((RecordKind(row.kind), custom_field(row)) for row in rows)
    return _BUILT_IN | {(kind, field.key): field for kind, field in found}


def briefed_fields(connection: Connection) -> list[Briefed]:
    """The live custom fields of contacts and companies."""
    query = (
        select(custom_fields, field_briefs.c.brief)
        .outerjoin_from(custom_fields, field_briefs)
        .where(custom_fields.c.archived_at.is_(None), custom_fields.c.kind != RecordKind.DEAL)
        .order_by(custom_fields.c.kind.desc(), custom_fields.c.position)
    )
    rows = connection.execute(query)
    return [Briefed(RecordKind(row.kind), custom_field(row), row.brief or "") for row in rows]
