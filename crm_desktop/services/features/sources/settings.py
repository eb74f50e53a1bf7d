"""The web sources: exactly what each is sent, which are on, and their health on this device."""

from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlsplit

from sqlalchemy import Connection

from crm_desktop import CrmError
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import preference, set_preference
from crm_desktop.services.core.queue import TaskKind, wake_waiting
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.research.planning import look_afresh
from crm_desktop.services.features.sources.catalogue import SOURCES, Source
from crm_desktop.system.secrets import KeyringLocked, forget_secret, read_secret, store_secret

SWITCHES = "sources/on"


def sources_on(connection: Connection) -> list[Source]:
    switches = preference(connection, SWITCHES, {})
    return [source for source in SOURCES if switches.get(source.key)]


@dataclass(frozen=True)
class Health:
    """How the last call went."""

    at: datetime
    trouble: str = ""
    rest: float = 0  # seconds for which it is not to be called again
    needs_person: bool = False

    @property
    def rest_left(self) -> float:
        passed = (datetime.now(UTC) - self.at).total_seconds()
        return self.rest - passed if passed >= 0 else 0  # The clock may have been set back.


@dataclass(frozen=True)
class SourceState:
    source: Source
    on: bool
    address: str
    has_key: bool
    health: Health | None

    @property
    def missing(self) -> str:
        """What must be entered before it can be called."""
        if self.source.secret == "required" and not self.has_key:
            return "a key"
        return "an address" if self.source.needs_address and not self.address else ""


def source_states(store: Store) -> list[SourceState]:
    return [source_state(store, source) for source in SOURCES]


def source_state(store: Store, source: Source) -> SourceState:
    try:
        has_key, health = source.secret != "none" and bool(read_secret(source.secret_name)), None
    except KeyringLocked as locked:  # It may well have one, so its calls wait.
        has_key, health = True, Health(datetime.now(UTC), str(locked), needs_person=True)
    with store.transaction() as connection:
        address = preference(connection, f"sources/{source.key}/address", "")
        on = source in sources_on(connection)
        return SourceState(source, on, address, has_key, health or _health(connection, source))


def turn(store: Store, source: Source, on: bool) -> None:
    """Outside the undo history, so that no Ctrl+Z ever turns a source back on."""
    with writing(store, f"Turn {source.name} {'on' if on else 'off'}", step=None) as change:
        set_preference(
            change, SWITCHES, preference(change.connection, SWITCHES, {}) | {source.key: on}
        )
        if on:
            look_afresh(change, TaskKind.WEB)
    note_health(store, source, None)


def set_key(store: Store, source: Source, key: str) -> None:
    """A blank removes it."""
    if not (key := key.strip()):
        forget_secret(source.secret_name)
    elif key.isascii() and key.isprintable() and " " not in key:
        store_secret(source.secret_name, key)
    else:
        raise CrmError("That is not a key: it holds spaces or unusual characters.")
    note_health(store, source, None)


def set_address(store: Store, source: Source, address: str) -> None:
    address = address.strip().rstrip("/").removesuffix("/search")
    if address and not _is_plain_address(address):
        raise CrmError("Enter an address such as http://localhost:8888, with no password in it.")
    with writing(store, f"Set the address of {source.name}", step=None) as change:
        set_preference(change, f"sources/{source.key}/address", address)
    note_health(store, source, None)


def note_health(store: Store, source: Source, health: Health | None) -> None:
    stored = vars(health) | {"at": health.at.isoformat()} if health else None
    with store.transaction() as connection:
        set_device_setting(connection, f"sources/{source.key}", stored)
        if health is None:  # Its settings changed, which may be what tasks wait for.
            wake_waiting(connection)


def _health(connection: Connection, source: Source) -> Health | None:
    stored = device_setting(connection, f"sources/{source.key}")
    return Health(**stored | {"at": datetime.fromisoformat(stored["at"])}) if stored else None


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    is_bare = "@" not in parts.netloc and not parts.query and address.isprintable()
    return parts.scheme in ("http", "https") and bool(parts.hostname) and is_bare


def enabled_sources(store: Store) -> list[Source]:
    with store.transaction() as connection:
        return sources_on(connection)
