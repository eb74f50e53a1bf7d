"""Starting afresh after sleep, or on another network."""

from crm_desktop.services.core.queue import wake_waiting
from crm_desktop.services.core.store import Store, announce
from crm_desktop.services.features.accounts.fetch_lock import check_now


def wake_up(store: Store) -> None:
    """Accounts reconnect, tasks that waited are tried again, and every duty takes a step."""
    check_now(store)
    with store.transaction() as connection:
        wake_waiting(connection)
        announce(connection)
