"""Sends what is waiting here, provided that the hub has not moved since it was pulled."""

from dataclasses import replace

from crm_desktop.db.bulk import driver
from crm_desktop.db.listening import CHANNEL
from crm_desktop.db.tables import change_sets
from crm_desktop.services.arrivals import noting
from crm_desktop.services.hub_link import HubLink, save_link
from crm_desktop.services.records.elements import DOMAINS, EMAILS, PHONES
from crm_desktop.services.store import Store
from crm_desktop.sync import parcel
from crm_desktop.sync.hub import LOCK, Hub, Survey, surveying
from crm_desktop.sync.pull import mark_synced
from crm_desktop.sync.tables import SHARED

# A record's row shows its first address, phone or domain, to whoever queries the hub.
_OWNERS = "".join(
    f""" UNION SELECT '{each.kind}', {each.owner_column} FROM {each.table.name}
    WHERE id = ANY(ARRAY(SELECT id FROM journalled WHERE table_name = '{each.table.name}'))"""
    for each in (EMAILS, PHONES, DOMAINS)
)
_WAITING = parcel.packing("NOT synced", _OWNERS)


def push(store: Store, hub: Hub, link: HubLink, begin: str) -> tuple[Survey, int] | None:
    """Returns the hub as it was left and how many change sets it took, or None if it had moved."""
    with parcel.spool(store.location.data_dir) as file:
        with store.transaction() as connection:
            parcel.copy_out(driver(connection), _WAITING, file)
        hub.ask(begin + parcel.STAGE)
        parcel.copy_in(hub.open(), "staged", file)
    # Locked only now, so that no one waits for the upload.
    ((*found, names, sets),) = hub.ask(f"""
        {parcel.INDEX_STAGE} {LOCK}
        SELECT *, ({parcel.STAGED_TABLES}), {parcel.staged_ids(change_sets)}
        FROM ({surveying(link.seq)}) AS survey
    """)
    before = Survey(*found)
    if not before.is_up_to_date or (before.hub_id, before.seq) != (link.hub_id, link.seq):
        hub.ask("ROLLBACK")
        return None
    after = Survey(*hub.ask(f"{_storing(names)} {surveying(link.seq)}; COMMIT")[0])
    with store.transaction() as connection:
        count = mark_synced(connection, set(sets))
        set_id = str(after.set_id)
        save_link(
            connection, replace(link, seq=after.seq, set_id=set_id, had_records=after.has_records)
        )
    return after, count


def _storing(names: list[str]) -> str:
    tables = [table for table in SHARED if table.name in names]
    notes = "".join(noting(table, parcel.staged_ids(table)) for table in tables)
    removals = (
        f"DELETE FROM {t.name} WHERE id = ANY({parcel.staged_ids(t, 'content IS NULL')});"
        for t in reversed(tables)
    )
    changed = " ".join(["arrivals", *(table.name for table in tables)])
    steps = notes, *map(parcel.storing, tables), *removals, notes, parcel.storing_journal()
    return f"{''.join(steps)} NOTIFY {CHANNEL}, '{changed}';"
