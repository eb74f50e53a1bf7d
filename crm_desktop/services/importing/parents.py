"""Links an activity to a record that a file names only by an id, which may be of any kind.

The activity, the record and the link may each come in a file of its own, in any order.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from uuid import UUID

from sqlalchemy import RowMapping, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.importing import awaited_links
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.incoming import IncomingActivity, IncomingLink, Mention
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.importing.ledger import Ledger
from crm_desktop.services.importing.links import End, Link, write_links
from crm_desktop.services.importing.logged import activity_id
from crm_desktop.services.importing.lookups import by_keys
from crm_desktop.services.journal.change import Change

# The target of such a link while it waits. Its role then holds the record's source id.
_ANY_KIND = "records"
_WAITING = select(awaited_links).where(awaited_links.c.target_table == _ANY_KIND)


def await_parents(change: Change, links: Iterable[IncomingLink]) -> None:
    notes = ((IncomingActivity("note", link.where, link.activity), link.parent) for link in links)
    _wait(change, [(activity_id(note), parent) for note, parent in notes])


def mention_parents(change: Change, items: Iterable[object], barred: Collection[UUID]) -> None:
    """Before activities are stored, so that one about someone purged stays out with them."""
    given = {activity_id(each): each for each in items if isinstance(each, IncomingActivity)}
    if not given:
        return
    query = _WAITING.where(among(awaited_links.c.owner_key, given))
    waiting = change.connection.execute(query).mappings().all()
    pairs = {(row["owner_key"], row["role"]) for row in waiting}
    pairs |= {(row_id, each.parent) for row_id, each in given.items() if each.parent}
    found = _records(change, {parent for _, parent in pairs})
    unknown = set()
    for row_id, parent in sorted(pairs):
        kinds = [k for k in RecordKind if k in found[parent] or derived_id(k, parent) in barred]
        given[row_id].about += tuple(Mention(kind, parent) for kind in kinds)
        if not kinds:
            unknown.add((row_id, parent))
    settled = [row["id"] for row in waiting if (row["owner_key"], row["role"]) not in unknown]
    change.delete(awaited_links, settled)
    _wait(change, unknown)


def link_parents(change: Change) -> None:
    """Makes the waiting links whose two ends are now here."""
    rows: Sequence[RowMapping] = change.connection.execute(_WAITING).mappings().all()
    if not rows:
        return
    here = {row["id"] for row in change.rows(activities, {row["owner_key"] for row in rows})}
    found = _records(change, {row["role"] for row in rows})
    ready = [row for row in rows if row["owner_key"] in here and found[row["role"]]]
    write_links(
        change,
        Ledger(),
        (
            Link(End(activities.name, row["owner_key"]), End(kind.value, record_id))
            for row in ready
            for kind, record_id in found[row["role"]].items()
        ),
    )
    change.delete(awaited_links, [row["id"] for row in ready])


def _wait(change: Change, pairs: Iterable[tuple[UUID, str]]) -> None:
    rows = [
        {
            "id": derived_id("awaited", row_id, parent),
            "owner_table": activities.name,
            "owner_key": row_id,
            "target_table": _ANY_KIND,
            "target_key": derived_id(parent),
            "role": parent,
        }
        for row_id, parent in set(pairs)
    ]
    if rows:
        change.put(awaited_links, rows)


def _records(change: Change, source_ids: Collection[str]) -> Mapping[str, dict[RecordKind, UUID]]:
    found: defaultdict[str, dict[RecordKind, UUID]] = defaultdict(dict)
    for kind in RecordKind:
        keys = {derived_id(kind, source_id): source_id for source_id in source_ids}
        for key, ids in by_keys(change.connection, kind, keys).items():
            found[keys[key]][kind] = ids[-1]
    return found
