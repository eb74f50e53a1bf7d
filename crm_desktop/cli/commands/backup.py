from argparse import Namespace

from crm_desktop.cli.console import reporting, show
from crm_desktop.cli.opening import open_store
from crm_desktop.services.features.backups.create import back_up


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store, reporting() as report:
        said = back_up(store, report, path=arguments.file)
    show(said)
