"""A restore changes the data, and never turns a laptop into a hub or a hub into a laptop."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, text

from crm_desktop.services.device import device_setting, set_device_setting
from crm_desktop.services.hub_link import (
    HUB_ID,
    HubLink,
    State,
    is_hub,
    note_restore,
    note_state,
    read_link,
    save_link,
)
from crm_desktop.services.placement import LEFT_HUB
from crm_desktop.services.store import Store

_WILL_ASK = "If the hub has later changes, syncing stops and asks which side is to stand."
_LAPTOPS_ASK = "Each linked computer that has later changes will ask which side is to stand."
# Past every number that this database has given out, so no device's cursor fits by chance.
_RENUMBER = text("""
    WITH counter AS (SELECT pg_get_serial_sequence('change_sets', 'seq') AS name),
    renumbered AS (
        UPDATE change_sets SET seq = seq + (SELECT nextval(name) FROM counter) RETURNING seq
    )
    SELECT setval((SELECT name FROM counter), max(seq)) FROM renumbered
""")


@dataclass(frozen=True)
class SyncRole:
    """Whether a database is a hub, is linked to one, or has left one."""

    hub_id: str | None
    link: HubLink | None
    has_left: bool

    @classmethod
    def read(cls, connection: Connection) -> "SyncRole":
        has_left = bool(device_setting(connection, LEFT_HUB))
        return cls(device_setting(connection, HUB_ID), read_link(connection), has_left)


def keep_role(store: Store, connection: Connection, before: SyncRole) -> str:
    """After the loading. Returns what the founder must know about syncing, if anything."""
    restored = SyncRole.read(connection)
    if before.hub_id:
        _stay_a_hub(connection, before.hub_id, restored)
        return _LAPTOPS_ASK
    if before.link or before.has_left or not store.location.database_url:
        set_device_setting(connection, HUB_ID, None)
    link = _surviving_link(before, restored)
    save_link(connection, link and replace(link, seq=0, set_id=None, had_records=False))
    note_restore(connection, is_open=bool(link or is_hub(connection)))
    if link:
        set_device_setting(connection, LEFT_HUB, None)
        note_state(store, State.SYNCING)
        return _WILL_ASK
    is_embedded = not store.location.database_url
    if before.link or before.has_left or restored.link or (restored.hub_id and is_embedded):
        set_device_setting(connection, LEFT_HUB, True)
    if said := _link_is_gone(before.link) if before.link else "":
        note_state(store, State.UNLINKED, said)
    return said


def _surviving_link(before: SyncRole, restored: SyncRole) -> HubLink | None:
    """A hub that was left stays left, although the keyring still has its password."""
    if not (link := before.link):
        return None if before.has_left else restored.link
    is_same_hub = restored.link.name == link.name if restored.link else False
    return link if is_same_hub or restored.hub_id == link.hub_id else None


def _stay_a_hub(connection: Connection, hub_id: str, restored: SyncRole) -> None:
    set_device_setting(connection, HUB_ID, hub_id)
    set_device_setting(connection, LEFT_HUB, None)
    save_link(connection, None)
    note_restore(connection, is_open=False)
    if restored.hub_id != hub_id:
        connection.execute(_RENUMBER)


def _link_is_gone(link: HubLink) -> str:
    return (
        f"The link to {link.name} is gone, since the restored backup was made without it. "
        "This CRM no longer syncs. Linking again merges it with what the hub has."
    )
