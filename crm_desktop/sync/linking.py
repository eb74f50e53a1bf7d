"""Linking to a hub, and leaving it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import select, text

from crm_desktop import CrmError
from crm_desktop.db.engine import connect, conninfo_from_url, is_local, libpq_url
from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.behaviour import Storage, storage_of
from crm_desktop.db.tables.records import company_domains, contact_emails
from crm_desktop.services.core.agent_control import LEFT_HUB
from crm_desktop.services.core.database_health import CONTENT_TABLES
from crm_desktop.services.core.device_settings import set_device_setting
from crm_desktop.services.core.hub_link import (
    HUB_ID,
    HubLink,
    SyncAnswer,
    SyncState,
    data_folder_identity,
    note_restore,
    read_link,
    resume_sync,
    save_link,
    save_sync_state,
)
from crm_desktop.services.core.store import Store
from crm_desktop.sync.hub import Hub, check_server, prepare_hub
from crm_desktop.sync.rounds import SyncResult, reset_cursor, sync_lock, sync_once
from crm_desktop.sync.staging import ids_literal
from crm_desktop.system.secrets import KeyringLocked, NoKeyring, read_secret, store_secret

PRIVACY = (
    "Whoever runs that server can read all of it, mail and private records included. "
    "Passwords, keys and this computer's settings stay here."
)

_NOUNS = "contact", "company", "deal", "message", "activity"
_COUNTS = f"SELECT {', '.join(f'(SELECT count(*) FROM {name})' for name in CONTENT_TABLES)}"
_SIZE = text("SELECT sum(pg_table_size(name)) FROM unnest(CAST(:names AS regclass[])) AS name")
_SECRETS = "password", "sslpassword"


@dataclass(frozen=True)
class LinkPreview:
    name: str
    here: tuple[int, ...]  # as in CONTENT_TABLES
    there: tuple[int, ...]
    same_people: int
    same_companies: int
    megabytes: float
    is_verified: bool

    @property
    def is_merge(self) -> bool:
        return any(self.here) and any(self.there)

    def lines(self) -> Iterator[str]:
        if any(self.here):
            yield f"This uploads {_listed(self.here)}: about {max(self.megabytes, 1):,.0f} MB."
        if any(self.there):
            yield f"This downloads {_listed(self.there)}."
        if self.is_merge:
            yield "The two CRMs become one, which cannot be undone."
            if same := _listed((self.same_people, self.same_companies, 0, 0, 0)):
                yield (
                    f"In both: {same}. Each becomes one record, unless the names differ. Where "
                    "you typed different values, you choose afterwards."
                )
        if not any(self.here + self.there):
            yield "Both are empty. Whatever you add will be uploaded."
        yield PRIVACY
        if not self.is_verified:
            yield "The URL's sslmode does not check who the server is; verify-full would."


def preview_link(store: Store, url: str) -> LinkPreview:
    """Checks the server, and changes nothing on either side."""
    conninfo = conninfo_from_url(url)
    with store.transaction() as connection:
        here = tuple(connection.execute(text(_COUNTS)).one())
        copied = [n for n, t in metadata.tables.items() if storage_of(t) is not Storage.LOCAL]
        size = connection.scalar(_SIZE, {"names": copied})
        handles = [
            connection.scalars(select(t.c.id)).all() for t in (contact_emails, company_domains)
        ]
    there, same = (0,) * len(CONTENT_TABLES), (0, 0)
    with _checked_hub(store, conninfo) as hub:
        if hub.survey().revision:
            (there,) = hub.read(_COUNTS)
            (same,) = hub.read(_in_both(*map(ids_literal, handles)))
    is_verified = is_local(conninfo) or conninfo_to_dict(conninfo).get("sslmode") == "verify-full"
    return LinkPreview(
        _name(conninfo), here, there, same[0], same[1], float(size) / 1e6, is_verified
    )


def link(store: Store, url: str) -> str | None:
    """Returns a warning if the password could not be kept. The next round does the copying."""
    conninfo = conninfo_from_url(url)
    given = conninfo_to_dict(libpq_url(url))
    public = make_conninfo("", **{k: v for k, v in given.items() if k not in _SECRETS})
    with sync_lock(store), _checked_hub(store, conninfo) as hub:
        hub_id = prepare_hub(store, hub)
        with store.transaction() as connection:
            set_device_setting(connection, LEFT_HUB, None)
            set_device_setting(connection, HUB_ID, None)  # as a hub's backup leaves behind
            if not read_link(connection):  # Else only the password is new, and sync has yet to ask.
                note_restore(connection, is_open=False)
        warning = _keep_secrets(_name(conninfo), given)
        save_sync_state(store, SyncState.SYNCING)
        device = str(store.device_id)
        reset_cursor(
            store, HubLink(public, _name(conninfo), hub_id, device, data_folder_identity(store))
        )
    return warning


def unlink(store: Store) -> None:
    """Both sides keep all that they have. So does the keyring, as a copy may share its entry."""
    with sync_lock(store), store.transaction() as connection:
        if not read_link(connection):
            raise CrmError("This CRM is not linked to a hub.")
        save_link(connection, None)
        set_device_setting(connection, LEFT_HUB, True)


def linked_conninfo(link: HubLink) -> str:
    """It may wait for the keyring."""
    try:
        kept = {key: it for key in _SECRETS if (it := read_secret(f"hub {key} {link.name}"))}
    except KeyringLocked as locked:
        kept = {}
        try:  # It may need no password, or have it in ~/.pgpass.
            connect(conninfo_from_url(link.conninfo)).close()
        except CrmError:
            raise locked from None
    return conninfo_from_url(make_conninfo(link.conninfo, **kept))


def sync_now(store: Store, *, agreeing: bool = False, keep: SyncAnswer | None = None) -> SyncResult:
    """With `agreeing`, the answer to the question that the status asks is yes."""
    with store.transaction() as connection:
        if not (found := read_link(connection)):
            raise CrmError("This CRM is not linked to a hub. Use “remote link URL”.")
    resume_sync(store, agreeing=agreeing, keep=keep)
    with closing(Hub(linked_conninfo(found))) as hub:
        return sync_once(store, hub)


@contextmanager
def _checked_hub(store: Store, conninfo: str) -> Iterator[Hub]:
    with closing(Hub(conninfo)) as hub:
        try:
            check_server(store, hub)
            yield hub
        except psycopg.Error as error:
            cause = error.diag.message_primary or "the connection was lost"
            raise CrmError(f"Cannot use that server: {cause}.") from error


def _keep_secrets(name: str, given: dict[str, str | int | None]) -> str | None:
    try:
        for key in given.keys() & _SECRETS:
            store_secret(f"hub {key} {name}", str(given[key]))
    except NoKeyring:
        return (
            "There is no keyring, so the password was not saved. "
            "For later syncs, put it in ~/.pgpass or PGPASSWORD."
        )
    return None


def _name(conninfo: str) -> str:
    given = conninfo_to_dict(conninfo)
    user, port = given.get("user"), given.get("port")
    host = given.get("host") or given.get("hostaddr") or given.get("service") or "localhost"
    place = f"{host}:{port}" if port and str(port) != "5432" else host
    return f"{f'{user}@' if user else ''}{place}/{given.get('dbname', '')}".rstrip("/")


def _in_both(emails: str, domains: str) -> str:
    """The ids are hashes, so no address is sent before the founder has agreed."""
    return f"""SELECT
        (SELECT count(DISTINCT contact_id) FROM contact_emails WHERE id = ANY({emails})),
        (SELECT count(DISTINCT company_id) FROM company_domains WHERE id = ANY({domains}))"""


def _listed(counts: tuple[int, ...]) -> str:
    kinds = zip(counts, _NOUNS, CONTENT_TABLES, strict=True)
    return ", ".join(f"{n:,} {one if n == 1 else many}" for n, one, many in kinds if n)
