"""One round with the hub: check that it is the same hub, pull, merge, push."""

import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

import psycopg
from psycopg import sql
from sqlalchemy import delete, exists, func, insert, select, text, update

from crm_desktop import CrmError
from crm_desktop.db.locks import AdvisoryLock
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.db.tables.sync import sightings
from crm_desktop.domain.ids import new_id
from crm_desktop.services.core.agent_control import offer_to_run_agents
from crm_desktop.services.core.database_health import is_empty
from crm_desktop.services.core.hub_link import (
    HubLink,
    SyncAnswer,
    SyncState,
    answers_given,
    data_folder_identity,
    has_open_restore,
    note_restore,
    read_link,
    save_link,
    save_sync_state,
)
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store, announce
from crm_desktop.services.features.catch_up import catch_up_if_needed
from crm_desktop.sync import first_copy, restores
from crm_desktop.sync.definitions import merge_copied_definitions
from crm_desktop.sync.hub import (
    BEGIN,
    LOCK,
    Hub,
    HubSnapshot,
    SyncHalted,
    as_halt,
    hub_snapshot_sql,
    prepare_hub,
    require_known,
)
from crm_desktop.sync.transfer import pull, push

# Ages rather than times, so that no two clocks are compared.
_EXCHANGE = sql.SQL("""
    INSERT INTO sightings VALUES ({}, {}, now())
    ON CONFLICT (device_id) DO UPDATE SET name = excluded.name, seen_at = now();
    SELECT device_id, name, now() - seen_at FROM sightings
""")

_ROWS_NAMED = """
    SELECT coalesce(sum(cardinality(row_ids)), 0) FROM changes
    WHERE change_set_id = ANY(ARRAY(SELECT id FROM change_sets WHERE {}))
"""
_TO_MERGE = (
    "Nothing here has changed. Merge this CRM into it, take the hub's in its place, or unlink."
)
_WHICH_SIDE = (
    "You restored a backup, and the hub has changes that it lacks. Keep the restore, and every "
    "linked computer goes back to it; what the hub holds is backed up first. Or take the hub's "
    "changes, and they return here."
)
_RESTORED = "restored to an earlier state"


def exchange_sightings(store: Store, hub: Hub) -> None:
    here = socket.gethostname().removesuffix(".local")
    seen = hub.read(_EXCHANGE.format(store.device_id, here).as_string())
    rows = [{"device_id": i, "name": name, "seen_at": func.now() - age} for i, name, age in seen]
    with store.transaction() as connection:
        connection.execute(delete(sightings))
        connection.execute(insert(sightings).values(rows))
        announce(connection, sightings.name)


class SyncTooLarge(Exception):
    """The round would move more than `most_rows`, so it belongs in a worker process."""


@dataclass
class SyncResult:
    received: int = 0
    sent: int = 0
    note: str = ""  # where the side that gave way to a restore is kept


def sync_once(
    store: Store, hub: Hub, *, most_rows: int | None = None, greet: bool = True
) -> SyncResult:
    """Runs one round, and saves its status. `greet` also updates this device's last-seen time."""
    with store.transaction() as connection:
        answers = answers_given(connection)
    if most_rows is not None and {SyncAnswer.HERE, SyncAnswer.HUB} & set(answers.values()):
        raise SyncTooLarge
    moved = SyncResult()
    if answers.get(SyncState.REPLACED) is SyncAnswer.HUB:
        with _saving_errors(store, hub):  # A restore waits for any round, so it cannot be in one.
            moved.note = restores.take_hubs_copy(store, hub)
    with sync_lock(store), _saving_errors(store, hub):
        _Round(store, hub, most_rows, moved).run()
        if greet:
            exchange_sightings(store, hub)
        save_sync_state(store, SyncState.SYNCED)
    return moved


def has_waiting(store: Store) -> bool:
    with store.transaction() as connection:
        return bool(connection.scalar(select(exists().where(~change_sets.c.synced))))


def is_hub_unchanged(hub: Hub, link: HubLink) -> bool:
    """Whether the hub is unchanged, by one query. False on any error, for a round to report."""
    try:
        survey = hub.survey(link.seq)
    except (psycopg.Error, SyncHalted):
        hub.close()
        return False
    return survey.is_up_to_date and survey.seq == link.seq and not _hub_mismatch(link, survey)


def sync_lock(store: Store) -> AbstractContextManager[object]:
    return store.transaction(AdvisoryLock.SYNC)


def reset_cursor(store: Store, link: HubLink) -> HubLink:
    """Resets the cursor and marks everything unsynced. The next pull finds what the hub has."""
    link = replace(link, seq=0, set_id=None, had_records=False)
    with store.transaction(AdvisoryLock.WRITE) as connection:
        connection.execute(update(change_sets).where(change_sets.c.synced).values(synced=False))
        save_link(connection, link)
    return link


@contextmanager
def _saving_errors(store: Store, hub: Hub) -> Iterator[None]:
    try:
        yield
    except SyncTooLarge:
        raise
    except Exception as error:
        hub.close()
        halt = as_halt(error)
        save_sync_state(store, halt.state, str(halt))
        raise halt from error


class _Round:
    def __init__(self, store: Store, hub: Hub, most_rows: int | None, moved: SyncResult) -> None:
        self._store, self._hub, self._most_rows = store, hub, most_rows
        with store.transaction() as connection:
            self._answers = answers_given(connection)
            self._is_restored = has_open_restore(connection)
        self._moved = moved
        self._link = self._own_link()

    def run(self) -> None:
        survey = self._checked(self._hub.survey(self._link.seq))
        if self._is_restored:
            self._resolve_restore()
        self._refuse_if_large(survey)
        is_first = self._link.seq == 0
        was_copied = False
        if is_first:
            survey, was_copied = self._copy_if_empty(survey)
        self._pull(survey)
        if was_copied:
            with writing(self._store, "Join what both sides had", step=None) as change:
                merge_copied_definitions(change)
        if is_first:
            offer_to_run_agents(self._store)
        if has_waiting(self._store):
            survey = self._push()
        elif survey.seq == self._link.seq and survey.has_records != self._link.had_records:
            self._save(replace(self._link, had_records=survey.has_records))
        if survey.has_purge_to_finish:  # It cannot wait for a worker, since there may be none.
            with self._hub.as_store(self._store) as remote:
                catch_up_if_needed(remote)

    def _own_link(self) -> HubLink:
        """Loads the link. A copied folder gets a new device id, and a restored one a new cursor."""
        store = self._store
        with store.transaction() as connection:
            if not (link := read_link(connection)):
                raise CrmError("This CRM is not linked to a hub. Use “remote link URL”.")
            has_cursor = connection.scalar(select(exists().where(change_sets.c.id == link.set_id)))
        if link.home != data_folder_identity(store) and link.device_id == str(store.device_id):
            store.device_id = new_id()
        here = replace(link, home=data_folder_identity(store), device_id=str(store.device_id))
        return reset_cursor(store, here) if here != link or (link.seq and not has_cursor) else link

    def _checked(self, survey: HubSnapshot) -> HubSnapshot:
        require_known(survey.revision)
        if survey.revision and not survey.is_up_to_date:
            self._hub.as_store(self._store).close()
            survey = self._hub.survey(self._link.seq)
        if not (mismatch := _hub_mismatch(self._link, survey)):
            return survey
        is_harmless = mismatch == _RESTORED and not restores.hub_has_lost_work(
            self._store, self._hub
        )
        if not is_harmless and SyncState.REPLACED not in self._answers:
            raise SyncHalted(SyncState.REPLACED, f"The hub was {mismatch}. {_TO_MERGE}")
        hub_id = prepare_hub(self._store, self._hub)
        self._link = reset_cursor(self._store, replace(self._link, hub_id=hub_id))
        return self._hub.survey()

    def _resolve_restore(self) -> None:
        answer = self._answers.get(SyncState.RESTORED)
        if answer is not SyncAnswer.HUB and restores.hub_has_more(self._store, self._hub):
            if answer is None:
                raise SyncHalted(SyncState.RESTORED, _WHICH_SIDE)
            self._link, self._moved.note = restores.keep_this_copy(
                self._store, self._hub, self._link
            )
        with self._store.transaction() as connection:
            note_restore(connection, is_open=False)

    def _refuse_if_large(self, survey: HubSnapshot) -> None:
        if self._most_rows is None:
            return
        with self._store.transaction() as connection:
            rows = connection.scalar(text(_ROWS_NAMED.format("NOT synced")))
        if survey.seq > self._link.seq:
            rows += self._hub.read(_ROWS_NAMED.format(f"seq > {self._link.seq}"))[0][0]
        if rows > self._most_rows:
            raise SyncTooLarge

    def _copy_if_empty(self, survey: HubSnapshot) -> tuple[HubSnapshot, bool]:
        has_records, count = not is_empty(self._store), 0
        if has_records and not survey.has_records:
            count = first_copy.copy_to_hub(self._store, self._hub)
            self._moved.sent += count
        elif survey.has_records and not has_records:
            count = first_copy.copy_from_hub(self._store, self._hub)
            self._moved.received += count
            catch_up_if_needed(self._store)
        return self._hub.survey(), bool(count)

    def _pull(self, survey: HubSnapshot) -> None:
        if survey.seq > self._link.seq:
            agreed = SyncState.DELETION in self._answers
            self._link, count = pull(self._store, self._hub, self._link, agreed=agreed)
            self._moved.received += count

    def _push(self) -> HubSnapshot:
        pushed = push(self._store, self._hub, self._link, BEGIN)
        if pushed is None:  # Someone was quicker. This time they wait, so that no one starves.
            survey = HubSnapshot(*self._hub.ask(BEGIN + LOCK + hub_snapshot_sql(self._link.seq))[0])
            if survey.is_up_to_date and not _hub_mismatch(self._link, survey):
                self._pull(survey)
                pushed = push(self._store, self._hub, self._link, "")
        if pushed is None:
            raise SyncHalted(SyncState.OFFLINE, "The hub changed during the sync. Try again.")
        self._moved.sent += pushed[1]
        return pushed[0]

    def _save(self, link: HubLink) -> None:
        with self._store.transaction() as connection:
            save_link(connection, link)


def _hub_mismatch(link: HubLink, survey: HubSnapshot) -> str | None:
    """What happened to the hub, if it is not as this device left it."""
    lost_its_records = link.had_records and not survey.has_records and survey.seq <= link.seq
    if (survey.hub_id is None and not survey.has_records) or lost_its_records:
        return "emptied"
    if survey.hub_id != link.hub_id:
        return "replaced by another"
    if link.seq and str(survey.at_cursor) != link.set_id:
        return _RESTORED
    return None
