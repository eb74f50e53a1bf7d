"""This copy's link to a sync hub, its sync status, and the user's answers to sync's questions."""

from dataclasses import asdict, dataclass
from enum import StrEnum, auto

from sqlalchemy import Connection, func, select

from crm_desktop import CrmError
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.text import counted
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.store import Store

HUB_ID = "hub_id"  # a setting of the hub itself
_LINK, _STATE, _ANSWERS, _RESTORED = "hub_link", "sync_state", "sync_answers", "restored"


@dataclass(frozen=True)
class HubLink:
    conninfo: str  # never with a password
    name: str
    hub_id: str
    device_id: str
    home: int
    # The hub's newest change set when it was last pulled, and whether it held records then.
    seq: int = 0
    set_id: str | None = None
    had_records: bool = False


class SyncState(StrEnum):
    UNLINKED = auto()
    SYNCED = auto()
    SYNCING = auto()
    OFFLINE = auto()
    FAILED = auto()
    # Syncing has stopped until a person agrees.
    DELETION = auto()
    REPLACED = auto()
    RESTORED = auto()


class SyncAnswer(StrEnum):
    GO_ON = auto()
    # The side whose data is kept.
    HERE = auto()
    HUB = auto()


@dataclass(frozen=True)
class SyncStatus:
    state: SyncState
    hub: str = ""
    waiting: int = 0
    detail: str = ""  # the cause and its remedy

    @property
    def asks(self) -> bool:
        return self.state in (SyncState.DELETION, SyncState.REPLACED, SyncState.RESTORED)

    @property
    def summary(self) -> str:
        waiting = f", {counted(self.waiting, 'change')} waiting" if self.waiting else ""
        return {
            SyncState.UNLINKED: "Not linked",
            SyncState.SYNCED: "Syncing…" if self.waiting else "Synced",
            SyncState.SYNCING: "Syncing…",
            SyncState.OFFLINE: f"Offline{waiting}",
            SyncState.FAILED: f"Sync failed{waiting}",
        }.get(self.state, "Sync needs your answer")


def read_link(connection: Connection) -> HubLink | None:
    stored = device_setting(connection, _LINK)
    return HubLink(**stored) if stored else None


def save_link(connection: Connection, link: HubLink | None) -> None:
    set_device_setting(connection, _LINK, link and asdict(link))
    if link is None:
        set_device_setting(connection, _ANSWERS, None)


def note_restore(connection: Connection, *, is_open: bool = True) -> None:
    """Flags a restore, which is open until this copy is reconciled with a hub or becomes one."""
    set_device_setting(connection, _RESTORED, is_open or None)
    set_device_setting(connection, _ANSWERS, None)


def has_open_restore(connection: Connection) -> bool:
    return bool(device_setting(connection, _RESTORED))


def is_hub(connection: Connection) -> bool:
    return device_setting(connection, HUB_ID) is not None


def data_folder_identity(store: Store) -> int:
    """The data folder's inode, which survives a move and differs in a copy."""
    return store.location.data_dir.stat().st_ino


def save_sync_state(store: Store, state: SyncState, detail: str = "") -> None:
    with store.transaction() as connection:
        if device_setting(connection, _STATE) != [state, detail]:
            set_device_setting(connection, _STATE, [state, detail])
            if state is SyncState.SYNCED:
                set_device_setting(connection, _ANSWERS, None)


def resume_sync(store: Store, *, agreeing: bool = False, keep: SyncAnswer | None = None) -> None:
    """Starts the next round at once; with an answer, past the question that stopped the last."""
    status = sync_status(store)
    with store.transaction() as connection:
        answers = answers_given(connection)
        if keep is SyncAnswer.HUB and status.state is SyncState.REPLACED:
            answers[SyncState.REPLACED] = keep
        elif keep and has_open_restore(connection):
            answers[SyncState.RESTORED] = keep
        elif keep:
            raise CrmError("No restore is waiting for that answer.")
        elif agreeing and status.asks:
            answers[status.state] = (
                SyncAnswer.HERE if status.state is SyncState.RESTORED else SyncAnswer.GO_ON
            )
        set_device_setting(connection, _ANSWERS, answers or None)
    save_sync_state(store, SyncState.SYNCING)


def answers_given(connection: Connection) -> dict[SyncState, SyncAnswer]:
    given = device_setting(connection, _ANSWERS, {})
    return {SyncState(question): SyncAnswer(answer) for question, answer in given.items()}


def sync_status(store: Store) -> SyncStatus:
    sets = change_sets.c
    waiting = select(func.count(sets.group_id.distinct())).where(
        ~sets.synced, sets.actor != Actor.AGENT
    )
    with store.transaction() as connection:
        state, detail = device_setting(connection, _STATE, [SyncState.SYNCING, ""])
        if not (link := read_link(connection)):
            return SyncStatus(
                SyncState.UNLINKED, detail=detail if state == SyncState.UNLINKED else ""
            )
        return SyncStatus(SyncState(state), link.name, connection.scalar(waiting) or 0, detail)


def current_link(store: Store) -> HubLink | None:
    with store.transaction() as connection:
        return read_link(connection)


def serves_as_hub(store: Store) -> bool:
    with store.transaction() as connection:
        return is_hub(connection)
