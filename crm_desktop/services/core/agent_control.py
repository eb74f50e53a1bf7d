"""Pausing the agents, and choosing the one device that runs paid research and team agents."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from crm_desktop.db.tables.sync import sightings
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.device_settings import device_setting
from crm_desktop.services.core.hub_link import data_folder_identity, is_hub, read_link
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import preference, set_preference
from crm_desktop.services.core.store import Store

AGENTS_RUN_ON = "agents_run_on"
LEFT_HUB = "left_hub"  # This copy was unlinked, and does all of its own work.
SERVER = UUID(int=0)  # stands for all who work on the hub directly

_PAUSED = "agent/paused"


@dataclass(frozen=True)
class AgentPlacement:
    is_here: bool
    name: str
    seen_at: datetime | None
    could_use_server: bool


def agents_run_here(store: Store, connection: Connection) -> bool:
    chosen = preference(connection, AGENTS_RUN_ON)
    if chosen is None or device_setting(connection, LEFT_HUB):
        return True
    link = read_link(connection)
    is_a_copy = link is not None and link.home != data_folder_identity(store)
    return chosen == str(_this_device(store, connection)) and not is_a_copy


def read_agent_placement(store: Store) -> AgentPlacement:
    with store.transaction() as connection:
        seen = {str(row.device_id): row for row in connection.execute(select(sightings))}
        chosen = preference(connection, AGENTS_RUN_ON)
        there = seen.get(chosen)
        return AgentPlacement(
            agents_run_here(store, connection),
            there.name if there else "another computer",
            there.seen_at if there else None,
            str(SERVER) in seen and chosen != str(SERVER),
        )


def run_agents_on(store: Store, device_id: UUID | None = None) -> None:
    """Saves the user's choice of device, which by default is this one."""
    with writing(store, "Choose where agents run", step=None) as change:
        set_preference(
            change, AGENTS_RUN_ON, str(device_id or _this_device(store, change.connection))
        )


def offer_to_run_agents(store: Store) -> None:
    """The first device takes the work on, and a server takes it over, unless a person chose."""
    with writing(store, "Choose where agents run", Actor.AGENT, step=None) as change:
        here = _this_device(store, change.connection)
        if here == SERVER or preference(change.connection, AGENTS_RUN_ON) is None:
            set_preference(change, AGENTS_RUN_ON, str(here))


def note_server_seen(store: Store) -> None:
    row = insert(sightings).values(device_id=SERVER, name="the server", seen_at=func.now())
    with store.transaction() as connection:
        connection.execute(
            row.on_conflict_do_update(index_elements=["device_id"], set_={"seen_at": func.now()})
        )


def _this_device(store: Store, connection: Connection) -> UUID:
    return SERVER if is_hub(connection) else store.device_id


def is_paused(connection: Connection) -> bool:
    return bool(preference(connection, _PAUSED, False))


def set_paused(store: Store, paused: bool) -> None:
    """Stays out of the undo history, so that Ctrl+Z never restarts the agent."""
    with writing(store, "Pause the agent" if paused else "Resume the agent", step=None) as change:
        set_preference(change, _PAUSED, paused)


def is_agents_device(store: Store) -> bool:
    with store.transaction() as connection:
        return agents_run_here(store, connection)


def agents_are_paused(store: Store) -> bool:
    with store.transaction() as connection:
        return is_paused(connection)
