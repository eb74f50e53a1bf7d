"""Opens the CRM that the options name."""

from argparse import Namespace

from crm_desktop.cli.console import say
from crm_desktop.services import opening
from crm_desktop.services.core.store import Location, Store


def open_store(arguments: Namespace) -> Store:
    store = opening.open_store(Location(arguments.data_dir, arguments.database_url), progress=say)
    if arguments.database_url:  # On a hub with no worker, no one has read what devices pushed.
        from crm_desktop.services.features.catch_up import catch_up_if_needed

        catch_up_if_needed(store)
    if arguments.demo:
        from crm_desktop.demo.loading import load_demo

        load_demo(store)
    return store
