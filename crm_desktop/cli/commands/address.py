from argparse import Namespace

from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.services.crm.records.addresses import add_address, disown_address, retire_address
from crm_desktop.services.crm.records.edits import contact_at

_ACTIONS = {"add": add_address, "retire": retire_address, "disown": disown_address}


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        contact = contact_at(store, arguments.contact)
        show(f"Done: {_ACTIONS[arguments.change](store, contact.id, arguments.address)}")
