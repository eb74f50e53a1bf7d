"""Opens a CRM, and hands the store its hooks from the tiers above it."""

from collections.abc import Callable

from crm_desktop.services.core.store import Hooks, Location, Store


def open_store(location: Location, progress: Callable[[str], None] = lambda _: None) -> Store:
    """Starts the embedded server if need be, and upgrades the data of an earlier version."""
    return Store(location, _load_hooks, progress)


def _load_hooks() -> Hooks:
    # They import most of the services, which the first list on screen should not wait for.
    from crm_desktop.services.hooks import HOOKS

    return HOOKS
