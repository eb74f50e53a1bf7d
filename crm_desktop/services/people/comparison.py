"""Two records side by side, with what a merge would keep of each field."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, RowMapping, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import among
from crm_desktop.db.tables import facts
from crm_desktop.domain.claims import Status
from crm_desktop.domain.employers import is_same_employer
from crm_desktop.domain.fields import Field
from crm_desktop.domain.ownership import Actor, stamp_of
from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.deals.merging import COLUMN_GROUPS, other_deal_wins
from crm_desktop.services.people.merging import is_pickable, read_pair
from crm_desktop.services.people.moving import is_blank, prevails
from crm_desktop.services.records.homes.columns import Held
from crm_desktop.services.records.homes.custom import CustomValues, value_column
from crm_desktop.services.records.schema import fields_of, read_values
from crm_desktop.services.store import Store


@dataclass(frozen=True)
class Line:
    field: Field
    values: tuple[tuple[Any, ...], tuple[Any, ...]]
    winner: int | None  # where the two disagree, the side that stands unless the founder picks


@dataclass(frozen=True)
class Comparison:
    records: tuple[Link, Link]  # the one that is kept comes first
    lines: tuple[Line, ...]


def compare(store: Store, kind: RecordKind, keep_id: UUID, other_id: UUID) -> Comparison | None:
    """None once they are one record, or one of them is gone."""
    with store.transaction() as connection:
        try:
            rows = read_pair(connection, kind, keep_id, other_id)
        except CrmError:
            return None
        fields = fields_of(connection, kind)
        held = read_values(connection, kind, fields, rows)
        lines = []
        for field in fields:
            ours, theirs = (
                tuple(v for v in held.get((row["id"], field.key), ()) if not is_blank(v))
                for row in rows
            )
            differs = is_pickable(field) and ours and theirs and ours != theirs
            winner = int(_other_wins(connection, kind, field, *rows)) if differs else None
            is_echo = _follows_title(field, rows) or (not differs and _repeats_company(field, held))
            if (ours or theirs) and not is_echo:
                lines.append(Line(field, (ours, theirs), winner))
    kept, other = (Link(Ref(kind, row["id"]), row["name"]) for row in rows)
    return Comparison((kept, other), tuple(lines))


def _follows_title(field: Field, rows: Iterable[RowMapping]) -> bool:
    return field.key == "seniority" and not any(stamp_of(r, field.key).by_person for r in rows)


def _repeats_company(field: Field, held: Held) -> bool:
    """Whether it is the employer, and each that is stated is that record's company."""
    return field.key == "employer" and all(
        any(is_same_employer(name, link.name) for link in held.get((record_id, "company_id"), ()))
        for (record_id, key), names in held.items()
        if key == field.key
        for name in filter(None, names)
    )


def _other_wins(
    connection: Connection, kind: RecordKind, field: Field, kept: RowMapping, other: RowMapping
) -> bool:
    ids = kept["id"], other["id"]
    if kind is RecordKind.DEAL and field.key in (*COLUMN_GROUPS, "close_reason"):
        key = "stage_id" if field.key == "close_reason" else field.key
        return other_deal_wins(connection, kept, other, key)
    if field.custom_id:
        home = CustomValues(kind)
        query = select(home.values).where(
            among(home.values.c[home.owner], ids), home.values.c.field_id == field.custom_id
        )
        rows = {row[home.owner]: row for row in connection.execute(query).mappings()}
        return prevails(rows[other["id"]], rows[kept["id"]], value_column(field))
    if {stamp_of(row, field.key).owner for row in (kept, other)} == {Actor.AGENT}:
        seen = _last_seen(connection, ids, field)
        if len(seen) == 2:  # the evidence is weighed again, and the newer stands
            return seen[other["id"]] > seen[kept["id"]]
    return prevails(other, kept, field.key)


def _last_seen(
    connection: Connection, ids: tuple[UUID, UUID], field: Field
) -> dict[UUID, datetime]:
    query = select(*facts.c["contact_id", "seen_at"]).where(
        among(facts.c.contact_id, ids),
        facts.c.field == field.key,
        facts.c.status == Status.APPLIED,
    )
    return {row.contact_id: row.seen_at for row in connection.execute(query)}
