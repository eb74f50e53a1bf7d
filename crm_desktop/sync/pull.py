"""Brings in what the hub has gained since the cursor."""

from dataclasses import replace
from typing import IO
from uuid import UUID

from sqlalchemy import Connection, func, select, text, update

from crm_desktop.db.bulk import among, driver, existing
from crm_desktop.db.tables import change_sets, metadata
from crm_desktop.services.health import CONTENT_TABLES
from crm_desktop.services.hub_link import HubLink, State, save_link
from crm_desktop.services.journal.change import Change
from crm_desktop.services.people.purge import erasing
from crm_desktop.services.store import Store
from crm_desktop.sync import parcel
from crm_desktop.sync.halts import Halt
from crm_desktop.sync.hub import Hub
from crm_desktop.sync.merge import Merge
from crm_desktop.sync.sides import Ids, Side, deleted_by, read_side
from crm_desktop.sync.tables import SHARED

MASS_DELETION = 50  # or more, if that is also most of their kind

_WAITING = ~change_sets.c.synced


class _Overtaken(Exception):
    """Something was deleted here during the download, and the hub's rows may need it."""


def pull(store: Store, hub: Hub, link: HubLink, *, agreed: bool) -> tuple[HubLink, int]:
    """Returns the link with its new cursor, and the number of change sets that came."""
    listed = hub.read(f"SELECT id, seq FROM change_sets WHERE seq > {link.seq} ORDER BY seq")
    with store.transaction() as connection:
        # They may be this device's own, if the answer to its last push was lost.
        known = existing(connection, change_sets, {set_id for set_id, _ in listed})
        mark_synced(connection, known)
        if listed and len(known) == len(listed):
            link = replace(link, set_id=str(listed[-1][0]), seq=listed[-1][1])
            save_link(connection, link)
            return link, 0
    while True:
        try:
            return _fetch_and_merge(store, hub, link, known, agreed=agreed)
        except _Overtaken:
            continue


def mark_synced(connection: Connection, ids: set[UUID]) -> int:
    waiting = update(change_sets).where(among(change_sets.c.id, ids), _WAITING)
    return connection.execute(waiting.values(synced=True)).rowcount


def stage(connection: Connection, file: IO[bytes]) -> None:
    raw = driver(connection)
    raw.execute(parcel.STAGE)
    parcel.copy_in(raw, "staged", file)
    raw.execute(parcel.INDEX_STAGE)


def store_journal(connection: Connection, device_id: UUID) -> Side:
    """Returns what the staged change sets did, of those that are new here."""
    newest = connection.scalar(select(func.coalesce(func.max(change_sets.c.seq), 0)))
    # Only the device that began a step says whether it was undone.
    is_own = f"""NOT EXISTS (
        SELECT FROM change_sets WHERE group_id = held.group_id AND device_id <> '{device_id}'
    ) OR held.device_id = '{device_id}' AND held.step IS NOT NULL"""
    driver(connection).execute(parcel.storing_journal(is_own))
    return read_side(connection, change_sets.c.seq > newest)


def head_of(connection: Connection, link: HubLink) -> HubLink:
    """With its cursor at the moment when the staged parcel was read."""
    head = text("SELECT id, content FROM staged WHERE table_name = 'head'")
    set_id, seq = connection.execute(head).one()
    return replace(link, seq=int(seq), set_id=str(set_id), had_records=False)


def _fetch_and_merge(
    store: Store, hub: Hub, link: HubLink, known: set[UUID], *, agreed: bool
) -> tuple[HubLink, int]:
    with store.transaction() as connection:
        asked = deleted_by(connection, read_side(connection, _WAITING))
    news = f"seq > {link.seq} AND id <> ALL({parcel.ids_literal(known)})"
    query = parcel.packing(news, parcel.naming({t.name: ids for t, ids in asked.items() if ids}))
    with parcel.spool(store.location.data_dir) as file:
        with hub.transaction():
            parcel.copy_out(hub.open(), query, file)
        with erasing(store) as (change, erased):
            change.label = "Merge with changes from another computer"
            count = _merge(change, file, asked, erased, agreed=agreed)
            link = head_of(change.connection, link)
            save_link(change.connection, link)
    return link, count


def _merge(change: Change, file: IO[bytes], asked: Ids, erased: list[UUID], *, agreed: bool) -> int:
    connection = change.connection
    stage(connection, file)
    if not agreed:
        _stop_at_mass_deletion(connection)
    theirs = store_journal(connection, change.device_id)
    ours = read_side(connection, _WAITING)
    deleted = deleted_by(connection, ours)
    if any(ids - asked[table] for table, ids in deleted.items()):
        raise _Overtaken
    names = connection.scalar(text(parcel.STAGED_TABLES))
    erased += Merge(change, ours, theirs).run([t for t in SHARED if t.name in names], deleted)
    change.tables.add(change_sets.name)
    return len(theirs.sets)


def _stop_at_mass_deletion(connection: Connection) -> None:
    for name in CONTENT_TABLES:
        can_archive = "archived_at" in metadata.tables[name].c
        live = "held.archived_at IS NULL" if can_archive else "true"
        archived = f"(CAST(content AS {name})).archived_at IS NOT NULL" if can_archive else "false"
        going = connection.scalar(
            text(f"""
                SELECT count(*) FROM staged JOIN {name} AS held USING (id)
                WHERE table_name = '{name}' AND {live} AND (content IS NULL OR {archived})
                  AND id NOT IN (SELECT id FROM staged WHERE table_name = 'redirects')
            """)
        )
        if going >= MASS_DELETION:
            held = connection.scalar(text(f"SELECT count(*) FROM {name} AS held WHERE {live}"))
            if 2 * going > held:
                raise Halt(
                    State.DELETION,
                    f"Another computer deleted or archived {going:,} of your {held:,} {name}. "
                    "Go on to do the same here, or unlink to keep them.",
                )
