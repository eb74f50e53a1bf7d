"""The web sources: exactly what each is sent, which are on, and their health on this device."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal
from urllib.parse import urlsplit

from sqlalchemy import Connection

from crm_desktop import CrmError
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import preference, set_preference
from crm_desktop.services.core.queue import TaskKind, wake_waiting
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.research.planning import restart_research
from crm_desktop.system.secrets import KeyringLocked, forget_secret, read_secret, store_secret

SWITCHES = "sources/on"


@dataclass(frozen=True)
class Source:
    key: str
    name: str
    gives: str
    sends: str
    secret: Literal["none", "optional", "required"] = "none"
    needs_address: bool = False
    price: Decimal = Decimal(0)  # US dollars a call, as reckoned against the budget

    @property
    def secret_name(self) -> str:
        return f"source-{self.key}"


SITE = Source(
    "site",
    "Company websites",
    "Description, industry, location, logo, social links and the team page.",
    "Asks a company's own domain for robots.txt and a few pages, and its logo's host for the "
    "logo. They see your IP address, and no names.",
)
GRAVATAR = Source(
    "gravatar",
    "Gravatar",
    "Photo, title, employer and links.",
    "Sends gravatar.com a SHA-256 hash of up to three of a contact's addresses, from which it "
    "can tell whom you know.",
    "optional",
)
GITHUB = Source(
    "github",
    "GitHub",
    "Account, photo, employer and links.",
    "Sends api.github.com up to three of a contact's addresses, their name, and the handles "
    "that it finds or that are on the record.",
    "optional",
)
PERPLEXITY = Source(
    "perplexity",
    "Perplexity search",
    "Pages that mention a person or a company, and LinkedIn addresses.",
    "Sends api.perplexity.ai a person's name and employer, or a company's name and domain.",
    "required",
    price=Decimal("0.005"),
)
SEARXNG = Source(
    "searxng",
    "SearXNG search",
    "The same from a server of your choice. If both are on, this one is used.",
    "Sends that server, and through it its search engines, a person's name and employer, or a "
    "company's name and domain.",
    needs_address=True,
)
CONTEXT = Source(
    "context",
    "Context.dev",
    "LinkedIn profiles, photos and work history.",
    "Sends api.context.dev a LinkedIn address, or else a person's name with their employer's "
    "name and domain. A photo is fetched from the host that it names.",
    "required",
    price=Decimal("0.03"),
)
RAPIDAPI = Source(
    "rapidapi",
    "LinkdAPI on RapidAPI",
    "The same from an unofficial service. If both are on, Context.dev is used.",
    "Sends rapidapi.com the handle in a LinkedIn address. A photo is fetched from the host that "
    "it names.",
    "required",
    price=Decimal("0.02"),
)

SOURCES = (SITE, GRAVATAR, GITHUB, PERPLEXITY, SEARXNG, CONTEXT, RAPIDAPI)


def sources_on(connection: Connection) -> list[Source]:
    switches = preference(connection, SWITCHES, {})
    return [source for source in SOURCES if switches.get(source.key)]


@dataclass(frozen=True)
class SourceHealth:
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
    health: SourceHealth | None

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
        has_key, health = True, SourceHealth(datetime.now(UTC), str(locked), needs_person=True)
    with store.transaction() as connection:
        address = preference(connection, f"sources/{source.key}/address", "")
        on = source in sources_on(connection)
        return SourceState(source, on, address, has_key, health or _health(connection, source))


def set_source_on(store: Store, source: Source, on: bool) -> None:
    """Outside the undo history, so that no Ctrl+Z ever turns a source back on."""
    with writing(store, f"Turn {source.name} {'on' if on else 'off'}", step=None) as change:
        set_preference(
            change, SWITCHES, preference(change.connection, SWITCHES, {}) | {source.key: on}
        )
        if on:
            restart_research(change, TaskKind.WEB)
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


def note_health(store: Store, source: Source, health: SourceHealth | None) -> None:
    stored = vars(health) | {"at": health.at.isoformat()} if health else None
    with store.transaction() as connection:
        set_device_setting(connection, f"sources/{source.key}", stored)
        if health is None:  # Its settings changed, which may be what tasks wait for.
            wake_waiting(connection)


def _health(connection: Connection, source: Source) -> SourceHealth | None:
    stored = device_setting(connection, f"sources/{source.key}")
    return SourceHealth(**stored | {"at": datetime.fromisoformat(stored["at"])}) if stored else None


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
