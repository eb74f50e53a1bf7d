"""Choices that belong to the CRM, and so are journalled like records."""

from typing import Any

from sqlalchemy import Connection, select

from crm_desktop.db.tables.settings import preferences
from crm_desktop.domain.ids import derived_id
from crm_desktop.services.core.journal.change import Change

# Drafted by research from the records, and so erased by a purge.
PROFILE_SKETCH = "profile/sketch"


def preference(connection: Connection, key: str, default: Any = None) -> Any:
    value = connection.scalar(select(preferences.c.value).where(preferences.c.key == key))
    return default if value is None else value


def set_preference(change: Change, key: str, value: Any) -> None:
    change.put(preferences, [{"id": derived_id(preferences.name, key), "key": key, "value": value}])
