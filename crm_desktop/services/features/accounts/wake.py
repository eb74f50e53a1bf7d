"""Restarts background work after sleep, or on another network."""

from crm_desktop.services.core.queue import wake_waiting
from crm_desktop.services.core.store import Store, announce
from crm_desktop.services.features.accounts.fetch_lock import check_now


def wake_up(store: Store) -> None:
    """After sleep or a change of network: reconnects accounts, and wakes tasks and jobs."""
    check_now(store)
    with store.transaction() as connection:
        wake_waiting(connection)
        announce(connection)
