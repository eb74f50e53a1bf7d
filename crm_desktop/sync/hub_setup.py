"""Checks that a server can be a hub, and makes it one."""

from sqlalchemy import text

from crm_desktop.db.engine import SCHEMA
from crm_desktop.db.locks import Lock
from crm_desktop.db.migrate import known_revisions
from crm_desktop.domain.ids import new_id
from crm_desktop.services.core.agent_control import LEFT_HUB
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.hub_link import (
    HUB_ID,
    State,
    has_open_restore,
    is_hub,
    note_restore,
    read_link,
    save_link,
)
from crm_desktop.services.core.store import Store
from crm_desktop.sync.hub import Halt, Hub

_SCHEMA = f"SELECT oid FROM pg_namespace WHERE nspname = '{SCHEMA}'"
_WHICH = "SELECT pg_postmaster_start_time(), current_database()"
# Each must hold, or else its fault is named.
_CHECKS = {
    "current_setting('transaction_read_only') = 'off'": "That server is read-only. Use a primary.",
    "current_setting('server_encoding') = 'UTF8'": "That database must be in the UTF8 encoding.",
    f"coalesce(has_schema_privilege(({_SCHEMA}), 'CREATE'), "
    "has_database_privilege(current_database(), 'CREATE'))": (
        f"That role may not create the schema “{SCHEMA}”. Grant it CREATE on the database."
    ),
    "has_database_privilege(current_database(), 'TEMP')": (
        "That role may not make temporary tables. Grant it TEMP on the database."
    ),
    f"""(SELECT coalesce(bool_or(relname = 'change_sets'), true) FROM pg_class
         WHERE relkind = 'r' AND relnamespace = ({_SCHEMA}))""": (
        f"The schema “{SCHEMA}” there belongs to something else. Use another database."
    ),
    "EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm')": (
        "That server lacks the pg_trgm extension. Install PostgreSQL's contrib package there."
    ),
}


def check_server(store: Store, hub: Hub) -> None:
    """Raises unless the server can be a hub. It changes nothing."""
    with store.transaction() as connection:
        if is_hub(connection) and not has_open_restore(connection):
            raise Halt(State.FAILED, "This database is a hub itself. Leave out --database-url.")
        if [tuple(connection.execute(text(_WHICH)).one())] == hub.ask(_WHICH):
            raise Halt(State.FAILED, "That URL leads to this very CRM. A hub is another database.")
    (results,) = hub.ask(f"SELECT {', '.join(_CHECKS)}")
    for holds, fault in zip(results, _CHECKS.values(), strict=True):
        if not holds:
            raise Halt(State.FAILED, fault)
    require_known(hub.survey().revision)


def require_known(revision: str | None) -> None:
    if revision and revision not in known_revisions():
        raise Halt(
            State.FAILED,
            "A newer version of CRM Desktop has upgraded the hub. Update this one to sync again. "
            "Until then it works as usual, and your changes wait.",
        )


def prepare_hub(store: Store, hub: Hub) -> str:
    """Makes or upgrades its tables, and returns its id."""
    with hub.as_store(store) as remote, remote.transaction(Lock.WRITE) as connection:
        if has_open_restore(connection):  # A laptop's backup was restored there, to make a hub.
            save_link(connection, None)
            set_device_setting(connection, LEFT_HUB, None)
            note_restore(connection, is_open=False)
        if read_link(connection):
            raise Halt(State.FAILED, "That CRM is linked to a hub itself. Link to that hub.")
        hub_id: str = device_setting(connection, HUB_ID) or str(new_id())
        set_device_setting(connection, HUB_ID, hub_id)
    return hub_id
