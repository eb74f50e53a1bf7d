"""Replaces the whole CRM with a backup, in one transaction."""

import shutil
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, delete, func, update

from crm_desktop import CrmError
from crm_desktop.db.dump import last_change
from crm_desktop.db.dump_catalogue import take_everything
from crm_desktop.db.dump_file import Reader, reading_dump
from crm_desktop.db.dump_loading import check_version, load
from crm_desktop.db.tables import agent_tasks, imports
from crm_desktop.db.tables.accounts import account_states
from crm_desktop.domain.ids import new_id
from crm_desktop.services.arrivals import catch_up_alone
from crm_desktop.services.backups.keeping import keeping_this_device, keeping_what_happened
from crm_desktop.services.backups.linked import SyncRole, keep_role
from crm_desktop.services.backups.rotation import Occasion
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.placement import AGENTS_RUN_ON
from crm_desktop.services.preferences import preference, set_preference
from crm_desktop.services.store import ConnectionLost, Store, announce
from crm_desktop.services.upgrades import finish_upgrade
from crm_desktop.system.progress import Report, share, silent

# The old rows stay until the commit, beside the new ones and their indexes.
_ROOM_PER_BYTE = 2
_SPARE_BYTES = 32 << 20


def date_of_backup(path: Path) -> datetime:
    """Refuses at once most of what `restore` would."""
    with reading_dump(path) as backup:
        check_version(backup)
        return backup.manifest.made_at


def restore(store: Store, report: Report = silent, *, path: Path) -> str:
    """Returns what to tell the founder."""
    with reading_dump(path) as backup:
        backup.check_seal(share(report, 0, 0.05))
        check_version(backup)
        _check_room(store, backup)
        saved, old_id = None, store.device_id
        try:
            with store.transaction() as connection:
                take_everything(connection, share(report, 0.05, 0.05))
                if last_change(connection):
                    saving = share(report, 0.05, 0.3)
                    saved = store.shelf.take_precaution(
                        Occasion.RESTORE, connection, old_id, saving
                    )
                joined = store.within(connection)
                of_syncing = _replace(joined, connection, backup, share(report, 0.3, 1))
        except ConnectionLost:  # It may have been committed, and then needs its new id.
            raise
        except BaseException:
            store.device_id = old_id
            raise
    store.shelf.rotate()
    said = f"Restored the backup of {backup.manifest.made_at.astimezone():%Y-%m-%d %H:%M}."
    said = f"{said} {of_syncing}".rstrip()
    return f"{said} What it replaced is in {saved}" if saved else said


def _replace(store: Store, connection: Connection, backup: Reader, report: Report) -> str:
    role = SyncRole.read(connection)
    with keeping_what_happened(store, connection, connection), keeping_this_device(connection):
        load(connection, backup, report)
        _end_work_in_flight(connection)
        finish_upgrade(store)
        catch_up_alone(store)  # A hub may not have linked the mail that was pushed to it.
    of_syncing = keep_role(store, connection, role)
    report("Finishing…", 1)
    _become_a_new_device(store, connection, backup.manifest.device_id)
    announce(connection)
    return of_syncing


def _end_work_in_flight(connection: Connection) -> None:
    """Whoever is at work finds their lease, import or turn gone, and so writes nothing more."""
    tasks = agent_tasks.c
    unspent = func.greatest(tasks.attempts - 1, 0)
    leased = update(agent_tasks).where(tasks.lease.is_not(None))
    connection.execute(leased.values(lease=None, lease_until=None, attempts=unspent))
    connection.execute(delete(imports))
    connection.execute(update(account_states).values(turn=None))


def _become_a_new_device(store: Store, connection: Connection, backed_up_on: str) -> None:
    """Other devices have seen changes under the old id that this copy no longer has.

    It comes before the commit: old data under a new id is harmless, and the reverse is not.
    """
    ran_here = preference(connection, AGENTS_RUN_ON) in (str(store.device_id), backed_up_on)
    device_id = new_id()
    if ran_here:
        with writing(store, "Run the agents on the restored copy", step=None) as change:
            set_preference(change, AGENTS_RUN_ON, str(device_id))
    store.device_id = device_id


def _check_room(store: Store, backup: Reader) -> None:
    if store.location.database_url:
        return
    needed = _ROOM_PER_BYTE * backup.unpacked_bytes + _SPARE_BYTES
    if (free := shutil.disk_usage(store.location.data_dir).free) < needed:
        raise CrmError(
            f"The disk is too full to restore {backup.name}: it takes about {needed >> 20:,} MB, "
            f"and {free >> 20:,} MB are free. Nothing was changed."
        )
