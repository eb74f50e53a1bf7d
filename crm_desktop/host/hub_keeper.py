"""Keeps a hub fit for those who work on it directly."""

import time

from crm_desktop.host.duty import Duty
from crm_desktop.services.arrivals import catch_up_alone
from crm_desktop.services.hub_link import is_hub
from crm_desktop.services.placement import note_server_seen, offer_to_run_agents
from crm_desktop.services.store import Store

_GREET_SECONDS = 30


class HubKeeper(Duty):
    """On a hub, reads what devices push, and shows them that the server is about."""

    tables = frozenset({"arrivals", "device_settings"})
    steps_until_idle = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._greet_at = 0.0

    def step(self) -> float | None:
        with self.store.transaction() as connection:
            if not is_hub(connection):
                return None
        if time.monotonic() >= self._greet_at:
            offer_to_run_agents(self.store)
            note_server_seen(self.store)
            self._greet_at = time.monotonic() + _GREET_SECONDS
        catch_up_alone(self.store)
        return _GREET_SECONDS
