from argparse import Namespace

from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.services.features.accounts.account import find_account
from crm_desktop.services.features.accounts.connecting import disconnect


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        account = find_account(store, arguments.name)
        show(disconnect(store, account, remove_what_came=arguments.with_data))
