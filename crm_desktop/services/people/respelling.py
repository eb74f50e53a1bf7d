"""Gives stored international domains their one spelling, and joins the twins that two had made."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from uuid import UUID

from sqlalchemy import ColumnElement, RowMapping, Table, Text, cast, select

from crm_desktop.db.bulk import among, batches, patch_rows
from crm_desktop.db.engine import to_json
from crm_desktop.db.tables import evidence, messages, own_addresses
from crm_desktop.db.tables.activities import activity_guests
from crm_desktop.db.tables.people import address_rules, removed_addresses
from crm_desktop.domain.addresses import unicode_spelling
from crm_desktop.domain.identity import names_differ
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold
from crm_desktop.services.journal.change import Change
from crm_desktop.services.mail.matching import stored_rows
from crm_desktop.services.mail.relink import relink_addresses
from crm_desktop.services.mail.rows import MessageRow
from crm_desktop.services.mail.storing import rewrite_messages
from crm_desktop.services.people.duplicates import told_apart
from crm_desktop.services.people.merging import merge_records
from crm_desktop.services.records.elements import DOMAINS, EMAILS, ElementList
from crm_desktop.services.records.kinds import table_of

# The tables whose ids are derived from an address: its column, and the id for another spelling.
_KEYED: dict[Table, tuple[str, Callable[[RowMapping, str], UUID]]] = {
    own_addresses: ("value", lambda _, new: derived_id("own", new)),
    address_rules: ("value", lambda row, new: derived_id(address_rules.name, row["rule"], new)),
    removed_addresses: (
        "value",
        lambda row, new: derived_id(row["contact_id"], removed_addresses.name, new),
    ),
    activity_guests: ("address", lambda row, new: derived_id(row["activity_id"], new)),
}


def respell_domains(change: Change) -> None:
    for table, (column, id_for) in _KEYED.items():
        stale = _misspelt(change, table, column)
        rows = {
            id_for(row, new): {**row, "id": id_for(row, new), column: new} for row, new in stale
        }
        change.delete(table, [row["id"] for row, _ in stale], restorable=False)
        held = {row["id"] for row in change.rows(table, rows)}
        change.create(table, [row for row_id, row in rows.items() if row_id not in held])
    for column in ("source", "address"):
        stale = _misspelt(change, evidence, column)
        patch_rows(change.connection, evidence, {row["id"]: {column: new} for row, new in stale})
    _respell_mail(change)
    relink_addresses(change, [row["value"] for row in _created(change, own_addresses)])
    for elements in (DOMAINS, EMAILS):
        _respell_elements(change, elements)


def _created(change: Change, table: Table) -> Iterable[RowMapping]:
    return change.rows(table, change.created(table))


def _may_be_international(value: ColumnElement[str]) -> ColumnElement[bool]:
    return value.regexp_match(r"xn--|[^\x01-\x7f]")


def _misspelt(change: Change, table: Table, column: str) -> list[tuple[RowMapping, str]]:
    rows = change.connection.execute(select(table).where(_may_be_international(table.c[column])))
    spelt = ((row, unicode_spelling(row[column])) for row in rows.mappings())
    return [(row, new) for row, new in spelt if new != row[column]]


def _respell_mail(change: Change) -> None:
    everyone = messages.c.sender + '" ' + cast(messages.c.recipients, Text)
    query = select(messages.c.id).where(everyone.regexp_match(r'@[^"]*(xn--|[^\x01-\x7f])'))
    for ids in batches(change.connection.scalars(query).all()):
        before = {row.id: row for row in stored_rows(change.connection, ids)}
        if rows := [new for row in before.values() if (new := _respelt(row)) != row]:
            rewrite_messages(change, before, rows)


def _respelt(row: MessageRow) -> MessageRow:
    recipients = [
        [[unicode_spelling(address), name] for address, name in group]
        for group in json.loads(row.recipients)
    ]
    return row._replace(sender=unicode_spelling(row.sender), recipients=to_json(recipients))


def _respell_elements(change: Change, elements: ElementList) -> None:
    """Past the journal, since every device and the hub does the same."""
    connection, table, records = change.connection, elements.table, table_of(elements.kind)
    stale = _misspelt(change, table, "value")
    patch_rows(connection, table, {row["id"]: {"value": new} for row, new in stale})
    values = {new for _, new in stale}
    query = select(table).where(among(table.c.value, values)).order_by(table.c.position, table.c.id)
    holders: defaultdict[str, list[UUID]] = defaultdict(list)
    for row in connection.execute(query).mappings().all():
        if row[elements.owner_column] in holders[row["value"]]:
            change.delete(table, [row["id"]], restorable=False)
        else:
            holders[row["value"]].append(row[elements.owner_column])
        change.touched[records].add(row[elements.owner_column])
    for value, ids in holders.items():
        rows = sorted(change.rows(records, ids), key=lambda r: (r["origin"] == Actor.MAIL, r["id"]))
        if len(rows) == 2 and _are_twins(change, elements.kind, value, *rows):
            merge_records(change, elements.kind, rows[0]["id"], rows[1]["id"])


def _are_twins(
    change: Change, kind: RecordKind, value: str, one: RowMapping, other: RowMapping
) -> bool:
    if one["archived_at"] or other["archived_at"]:
        return False
    if frozenset((one["id"], other["id"])) in told_apart(change.connection):
        return False
    if kind is RecordKind.CONTACT:
        return not names_differ(one["name"], other["name"], value)
    return other["origin"] == Actor.MAIL or fold(one["name"]) == fold(other["name"])
