"""What a restore cannot take back: purges, money spent, requests made, and consent withdrawn."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table, select, text

from crm_desktop.db.tables.device import outside_requests
from crm_desktop.db.tables.models import agent_spend
from crm_desktop.db.tables.people import tombstones
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.backups.consent import keeping_refusals
from crm_desktop.services.device import device_setting, set_device_setting
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.mcp_permissions import MCP_SETTING
from crm_desktop.services.models.setup import MODEL_SETTING
from crm_desktop.services.people.purge import erasing, reapply_in
from crm_desktop.services.people.tombstones import all_marks
from crm_desktop.services.store import Store


@contextmanager
def keeping_what_happened(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    """Wraps the loading of a backup, or the replacing of a hub's data with a restored copy's."""
    with (
        _keeping_purges(store, now, restored),
        keeping_refusals(store, now, restored),
        _keeping_spending(store, now),
    ):
        yield


@contextmanager
def keeping_this_device(connection: Connection) -> Iterator[None]:
    """Wraps the loading of a backup."""
    chosen = {key: device_setting(connection, key) for key in (MODEL_SETTING, MCP_SETTING)}
    with _keeping_rows(connection, outside_requests):
        yield
    for key, value in chosen.items():
        if value:
            set_device_setting(connection, key, value)


@contextmanager
def _keeping_purges(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    """A backup that has seen a purge, and lacks its tombstone, has the person back on purpose.

    So a tombstone goes on naming the purge that first made it.
    """
    purged = now.execute(select(*tombstones.c["id", "created_in"])).mappings().all()
    yield
    seen = set(restored.scalars(select(tombstones.c.created_in).distinct()))
    held = all_marks(restored)
    if unseen := [row for row in purged if row["created_in"] not in seen and row["id"] not in held]:
        with erasing(store) as (change, erased):
            change.create(tombstones, [dict(row) for row in unseen])
            erased += reapply_in(change, {row["id"] for row in unseen})


@contextmanager
def _keeping_spending(store: Store, connection: Connection) -> Iterator[None]:
    entries = select(*agent_spend.c["id", "day", "source", "record_id", "dollars", "tokens"])
    spent = [dict(row) for row in connection.execute(entries).mappings()]
    yield
    if spent:
        with writing(store, "Keep what was spent", Actor.AGENT, step=None) as change:
            change.put(agent_spend, spent)


@contextmanager
def _keeping_rows(connection: Connection, table: Table) -> Iterator[None]:
    """Rows are told apart by content, since another computer's backup has the same serial ids."""
    name, columns = table.name, ", ".join(each.name for each in table.c if not each.primary_key)
    connection.execute(text(f"CREATE TEMP TABLE kept_{name} ON COMMIT DROP AS TABLE {name}"))
    yield
    lost = f"SELECT {columns} FROM kept_{name} EXCEPT ALL SELECT {columns} FROM {name}"
    connection.execute(text(f"INSERT INTO {name} ({columns}) {lost} ORDER BY 1"))
