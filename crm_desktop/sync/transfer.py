"""Pulls the hub's changes since the cursor, and pushes this device's."""

from dataclasses import replace
from typing import IO
from uuid import UUID

from sqlalchemy import Connection, func, select, text, update

from crm_desktop.db.bulk import among, driver, existing
from crm_desktop.db.notifications import CHANNEL
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.services.core.database_health import CONTENT_TABLES
from crm_desktop.services.core.hub_link import HubLink, SyncState, save_link
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.purge.purge import purging
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS, PHONES
from crm_desktop.services.features.catch_up import note_arrivals_sql
from crm_desktop.sync import staging
from crm_desktop.sync.changes import Ids, SyncSide, deleted_by, read_side
from crm_desktop.sync.deletions import finish_undone_imports
from crm_desktop.sync.hub import LOCK, Hub, HubSnapshot, SyncHalted, hub_snapshot_sql
from crm_desktop.sync.merge import SyncMerge
from crm_desktop.sync.staging import SHARED

MASS_DELETION = 50  # or more, if that is also most of their kind

_UNSYNCED = ~change_sets.c.synced

# A record's row shows its first address, phone or domain, to whoever queries the hub.
_OWNERS = "".join(
    f""" UNION SELECT '{each.kind}', {each.owner_column} FROM {each.table.name}
    WHERE id = ANY(ARRAY(SELECT id FROM journalled WHERE table_name = '{each.table.name}'))"""
    for each in (EMAILS, PHONES, DOMAINS)
)
_SELECT_UNSYNCED = staging.select_changes_sql("NOT synced", _OWNERS)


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
    waiting = update(change_sets).where(among(change_sets.c.id, ids), _UNSYNCED)
    return connection.execute(waiting.values(synced=True)).rowcount


def stage(connection: Connection, file: IO[bytes]) -> None:
    raw = driver(connection)
    raw.execute(staging.STAGE)
    staging.copy_in(raw, "staged", file)
    raw.execute(staging.INDEX_STAGE)


def store_journal(connection: Connection, device_id: UUID) -> SyncSide:
    """Returns what the staged change sets did, of those that are new here."""
    newest = connection.scalar(select(func.coalesce(func.max(change_sets.c.seq), 0)))
    # Only the device that began a step says whether it was undone.
    is_own = f"""NOT EXISTS (
        SELECT FROM change_sets WHERE group_id = held.group_id AND device_id <> '{device_id}'
    ) OR held.device_id = '{device_id}' AND held.step IS NOT NULL"""
    driver(connection).execute(staging.store_journal_sql(is_own))
    return read_side(connection, change_sets.c.seq > newest)


def head_of(connection: Connection, link: HubLink) -> HubLink:
    """The link, with its cursor at the moment when the staged rows were read."""
    head = text("SELECT id, content FROM staged WHERE table_name = 'head'")
    set_id, seq = connection.execute(head).one()
    return replace(link, seq=int(seq), set_id=str(set_id), had_records=False)


def _fetch_and_merge(
    store: Store, hub: Hub, link: HubLink, known: set[UUID], *, agreed: bool
) -> tuple[HubLink, int]:
    with store.transaction() as connection:
        asked = deleted_by(connection, read_side(connection, _UNSYNCED))
    news = f"seq > {link.seq} AND id <> ALL({staging.ids_literal(known)})"
    query = staging.select_changes_sql(
        news, staging.extra_rows_sql({t.name: ids for t, ids in asked.items() if ids})
    )
    with staging.spool(store.location.data_dir) as file:
        with hub.transaction():
            staging.copy_out(hub.open(), query, file)
        with purging(store) as (change, erased):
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
    ours = read_side(connection, _UNSYNCED)
    deleted = deleted_by(connection, ours)
    if any(ids - asked[table] for table, ids in deleted.items()):
        raise _Overtaken
    names = connection.scalar(text(staging.STAGED_TABLES))
    erased += SyncMerge(change, ours, theirs).run([t for t in SHARED if t.name in names], deleted)
    finish_undone_imports(change, theirs)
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
                raise SyncHalted(
                    SyncState.DELETION,
                    f"Another computer deleted or archived {going:,} of your {held:,} {name}. "
                    "Go on to do the same here, or unlink to keep them.",
                )


def push(store: Store, hub: Hub, link: HubLink, begin: str) -> tuple[HubSnapshot, int] | None:
    """Returns the hub as it was left and how many change sets it took, or None if it had moved."""
    with staging.spool(store.location.data_dir) as file:
        with store.transaction() as connection:
            staging.copy_out(driver(connection), _SELECT_UNSYNCED, file)
        hub.ask(begin + staging.STAGE)
        staging.copy_in(hub.open(), "staged", file)
    # Locked only now, so that no one waits for the upload.
    ((*found, names, sets),) = hub.ask(f"""
        {staging.INDEX_STAGE} {LOCK}
        SELECT *, ({staging.STAGED_TABLES}), {staging.staged_ids(change_sets)}
        FROM ({hub_snapshot_sql(link.seq)}) AS survey
    """)
    before = HubSnapshot(*found)
    if not before.is_up_to_date or (before.hub_id, before.seq) != (link.hub_id, link.seq):
        hub.ask("ROLLBACK")
        return None
    after = HubSnapshot(*hub.ask(f"{_storing(names)} {hub_snapshot_sql(link.seq)}; COMMIT")[0])
    with store.transaction() as connection:
        count = mark_synced(connection, set(sets))
        set_id = str(after.set_id)
        save_link(
            connection, replace(link, seq=after.seq, set_id=set_id, had_records=after.has_records)
        )
    return after, count


def _storing(names: list[str]) -> str:
    tables = [table for table in SHARED if table.name in names]
    notes = "".join(note_arrivals_sql(table, staging.staged_ids(table)) for table in tables)
    removals = (
        f"DELETE FROM {t.name} WHERE id = ANY({staging.staged_ids(t, 'content IS NULL')});"
        for t in reversed(tables)
    )
    changed = " ".join(["arrivals", *(table.name for table in tables)])
    steps = notes, *map(staging.upsert_sql, tables), *removals, notes, staging.store_journal_sql()
    return f"{''.join(steps)} NOTIFY {CHANNEL}, '{changed}';"
