"""Settings and state of this copy of the CRM."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from crm_desktop.db.tables.settings import device_settings
from crm_desktop.services.core.store import Store, announce


def device_setting(connection: Connection, key: str, default: Any = None) -> Any:
    value = connection.scalar(select(device_settings.c.value).where(device_settings.c.key == key))
    return default if value is None else value


def set_device_setting(connection: Connection, key: str, value: Any) -> None:
    """A value of None removes the setting."""
    if value is None:
        connection.execute(delete(device_settings).where(device_settings.c.key == key))
    else:
        row = insert(device_settings).values(key=key, value=value)
        connection.execute(row.on_conflict_do_update(index_elements=["key"], set_={"value": value}))
    announce(connection, device_settings.name)


def read_device_settings(store: Store, keys: Sequence[str]) -> list[Any]:
    with store.transaction() as connection:
        return [device_setting(connection, key) for key in keys]


def save_device_settings(store: Store, values: Mapping[str, Any]) -> None:
    with store.transaction() as connection:
        for key, value in values.items():
            set_device_setting(connection, key, value)
