"""Makes one record of two contacts, companies or deals."""

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, RowMapping, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import among
from crm_desktop.db.tables import agent_tasks, contacts
from crm_desktop.domain.fields import Field, FieldType
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of
from crm_desktop.domain.records import Link, RecordKind
from crm_desktop.services.agent.queue import queue_new_mail
from crm_desktop.services.deals.merging import COLUMN_GROUPS, grouped_writes, join_stage_histories
from crm_desktop.services.facts.settle import settle
from crm_desktop.services.journal.change import Change
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.people.moving import Move, absorbed, own_columns
from crm_desktop.services.people.past_companies import add_past, forget_present_companies
from crm_desktop.services.people.privacy import private_records
from crm_desktop.services.people.private_marks import mark_private
from crm_desktop.services.people.redirects import redirect, resolve_all
from crm_desktop.services.records.homes.custom import CustomValues
from crm_desktop.services.records.kinds import table_of
from crm_desktop.services.records.schema import fields_of, read_values
from crm_desktop.services.store import Store

# For a field's key, the record whose value the founder chose.
Picks = Mapping[str, UUID]


def merge(
    store: Store,
    kind: RecordKind,
    keep_id: UUID,
    other_id: UUID,
    picks: Picks | None = None,
    shown: Picks | None = None,
) -> str:
    """Returns the label to undo it by. `shown` is what the founder saw chosen, and let stand."""
    with writing(store, "") as change:
        kept, other = read_pair(change.connection, kind, keep_id, other_id)
        gone = "a duplicate" if other["name"] == kept["name"] else other["name"]
        change.label = f"Merge {gone} into {kept['name']}"
        expected = _picked_values(change.connection, kind, [kept, other], shown or {})
        merge_records(change, kind, keep_id, other_id, picks)
        if expected and kind is not RecordKind.DEAL:  # Deals have no evidence.
            _enter(change, kind, kept["id"], _overturned(change, kind, kept["id"], expected))
    return change.label


def _overturned(
    change: Change, kind: RecordKind, record_id: UUID, expected: Mapping[Field, Any]
) -> dict[Field, Any]:
    """The values that would not stand once the evidence of both records is weighed together."""
    with change.connection.begin_nested() as rehearsal:
        settle(change.follow_up(Actor.AGENT, ""))
        rows = list(change.rows(table_of(kind), [record_id]))
        its_own = {field.key: record_id for field in expected}
        outcome = _picked_values(change.connection, kind, rows, its_own)
        rehearsal.rollback()
    return {field: value for field, value in expected.items() if outcome[field] != value}


def merge_records(
    change: Change, kind: RecordKind, keep_id: UUID, other_id: UUID, picks: Picks | None = None
) -> None:
    table = table_of(kind)
    kept, other = read_pair(change.connection, kind, keep_id, other_id)
    keep_id, other_id = kept["id"], other["id"]
    picked = _picked_values(change.connection, kind, [kept, other], picks or {})
    was_private = private_records(change.connection, kind, [keep_id, other_id])
    writes = list(_combined(kind, kept, other))
    if kind is RecordKind.DEAL:
        writes += grouped_writes(change.connection, kept, other, picks or {})
        picked = {field: value for field, value in picked.items() if field.key not in COLUMN_GROUPS}
    change.overwrite(table, writes)
    Move(change, table, other_id, keep_id).run()
    _enter(change, kind, keep_id, picked)
    if kind is RecordKind.CONTACT:
        _join_people(change, kept, other)
    elif kind is RecordKind.COMPANY:
        forget_present_companies(change, contacts.c.company_id == keep_id)
    else:
        join_stage_histories(change, keep_id)
    if was_private and not private_records(change.connection, kind, [keep_id]):
        mark_private(change, kind, [keep_id])  # The company or pipeline that made it so gave way.
    change.delete(table, [other_id])
    redirect(change, other_id, keep_id)
    change.touched[table].add(keep_id)


def read_pair(
    connection: Connection, kind: RecordKind, keep_id: UUID, other_id: UUID
) -> tuple[RowMapping, RowMapping]:
    """Follows redirects, and refuses what cannot be merged."""
    table, ids = table_of(kind), resolve_all(connection, [keep_id, other_id])
    if ids[keep_id] == ids[other_id]:
        raise CrmError(f"Those are the same {kind.noun} already.")
    query = select(table).where(among(table.c.id, ids.values()))
    rows = {row["id"]: row for row in connection.execute(query).mappings()}
    if len(rows) < 2:
        raise CrmError(f"That {kind.noun} no longer exists.")
    return rows[ids[keep_id]], rows[ids[other_id]]


def _combined(
    kind: RecordKind, kept: RowMapping, other: RowMapping
) -> Iterator[tuple[RowMapping, str, Any, Stamp]]:
    """The result is live if either was, and private if either was."""
    apart = {"archived_at"}.union(*COLUMN_GROUPS.values())
    names = [name for name in own_columns(table_of(kind)) if name not in apart]
    for write in absorbed(kept, other, names):
        if write[2] != kept["id"]:
            yield write
    if kept["archived_at"] and not other["archived_at"]:
        yield kept, "archived_at", None, stamp_of(other, "archived_at")


def _picked_values(
    connection: Connection, kind: RecordKind, rows: list[RowMapping], picks: Picks
) -> dict[Field, Any]:
    if not picks:
        return {}
    fields = [f for f in fields_of(connection, kind) if f.key in picks and is_pickable(f)]
    held = read_values(connection, kind, fields, rows)
    values = {f: next(iter(held.get((picks[f.key], f.key), [])), None) for f in fields}
    return {f: value.ref.id if isinstance(value, Link) else value for f, value in values.items()}


def is_pickable(field: Field) -> bool:
    """Lists are joined, and a tick on either record stays."""
    return field.editable and not field.is_list and field.type is not FieldType.CHECKBOX


def _enter(change: Change, kind: RecordKind, record_id: UUID, picked: Mapping[Field, Any]) -> None:
    """What the founder picked is theirs from now on, as if typed."""
    built_in = {field.key: value for field, value in picked.items() if not field.custom_id}
    change.update(table_of(kind), {record_id: built_in})
    CustomValues(kind).put(change, [(record_id, f, v) for f, v in picked.items() if f.custom_id])


def _join_people(change: Change, kept: RowMapping, other: RowMapping) -> None:
    """No one introduces themselves, and the company that gave way becomes a past one."""
    (merged,) = change.rows(contacts, [kept["id"]])
    if merged["introduced_by_id"] in (kept["id"], other["id"]):
        outsiders = {kept["introduced_by_id"], other["introduced_by_id"]} - {
            kept["id"],
            other["id"],
        }
        outsider = next(filter(None, outsiders), None)
        stamp = stamp_of(merged, "introduced_by_id")
        change.overwrite(contacts, [(merged, "introduced_by_id", outsider, stamp)])
    left = {kept["company_id"], other["company_id"]} - {merged["company_id"], None}
    add_past(change, [(kept["id"], company_id) for company_id in left])
    forget_present_companies(change, contacts.c.id == kept["id"])
    unread = select(agent_tasks.c.id).where(agent_tasks.c.contact_id == other["id"])
    if change.connection.scalar(unread.limit(1)):
        queue_new_mail(change.connection, [kept["id"]])
