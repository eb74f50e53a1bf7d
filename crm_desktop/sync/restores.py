"""Sync after a restore here or on the hub: one side wins, and the other is backed up first."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

from sqlalchemy import Connection, text

from crm_desktop import CrmError
from crm_desktop.db.bulk import driver, existing
from crm_desktop.db.locks import MAIL_AND_WRITE
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.services.core.backup_folder import SUFFIX, BackupReason
from crm_desktop.services.core.hub_link import HubLink, note_restore, read_link, save_link
from crm_desktop.services.core.journal.compaction import IS_ROUTINE
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.backups.create import back_up
from crm_desktop.services.features.backups.preserve_on_restore import preserve_on_restore
from crm_desktop.services.features.backups.restore import restore
from crm_desktop.sync import staging
from crm_desktop.sync.hub import Hub, prepare_hub
from crm_desktop.sync.transfer import head_of, mark_synced, stage, store_journal
from crm_desktop.system.progress import ignore_progress

_HISTORY = f"SELECT id FROM change_sets WHERE NOT {IS_ROUTINE}"


def hub_has_more(store: Store, hub: Hub) -> bool:
    """Whether it has work that this copy lacks."""
    there = {set_id for (set_id,) in hub.read(_HISTORY)}
    with store.transaction() as connection:
        return existing(connection, change_sets, there) != there


def hub_has_lost_work(store: Store, hub: Hub) -> bool:
    """Whether it lacks work that it once had from, or gave to, this copy."""
    with store.transaction() as connection:
        synced = set(connection.scalars(text(f"{_HISTORY} AND synced")))
    return not synced <= {set_id for (set_id,) in hub.read("SELECT id FROM change_sets")}


def keep_this_copy(store: Store, hub: Hub, link: HubLink) -> tuple[HubLink, str]:
    """Takes the hub's later change sets without their rows, and names those rows in a new one.

    The next push then sends them as they are here, and other devices merge that like any change.
    Returns the link with its new cursor, and what to tell the founder.
    """
    with (
        hub.as_store(store) as remote,
        remote.snapshot() as there,
        staging.spool(store.location.data_dir) as file,
    ):
        saved = store.backup_folder.back_up_before(
            BackupReason.RESTORE, there, store.device_id, ignore_progress
        )
        known = _known_here(store, there)
        news = staging.select_changes_sql(f"id <> ALL({staging.ids_literal(known)})")
        staging.copy_out(driver(there), news, file)
        with store.transaction(*MAIL_AND_WRITE) as here:
            joined = store.within(here)
            mark_synced(here, known)
            with preserve_on_restore(joined, there, here):
                stage(here, file)
                taken_back = store_journal(here, store.device_id)
                with writing(joined, "Restore a backup", step=None) as change:
                    for table, ids in taken_back.named.items():
                        change.mention(table, ids)
            link = head_of(here, link)
            save_link(here, link)
            note_restore(here, is_open=False)
    store.backup_folder.rotate()
    return link, f"The restore stands. What the hub held is in {saved}"


def take_hubs_copy(store: Store, hub: Hub) -> str:
    """Restores a backup of the hub here. Returns what to tell the founder."""
    if not hub.survey().has_records:
        raise CrmError("The hub has no records to take. Go on to fill it from here, or unlink.")
    hub_id = prepare_hub(store, hub)
    with TemporaryDirectory(prefix=".hub-", dir=store.location.data_dir) as folder:
        with hub.as_store(store) as remote:
            back_up(remote, path=(path := Path(folder, f"hub{SUFFIX}")))
        with store.transaction() as connection:
            if link := read_link(connection):
                save_link(connection, replace(link, hub_id=hub_id))
        restore(store, path=path)
    with store.transaction() as connection:
        note_restore(connection, is_open=False)
    return "This CRM is now as the hub has it. What it held is among the automatic backups."


def _known_here(store: Store, there: Connection) -> set[UUID]:
    listed = there.scalars(text("SELECT id FROM change_sets")).all()
    with store.transaction() as connection:
        return existing(connection, change_sets, listed)
