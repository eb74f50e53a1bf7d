from argparse import Namespace

from crm_desktop.cli.console import reporting, show
from crm_desktop.cli.opening import open_store
from crm_desktop.services.features.backups.restore import date_of_backup, restore


def run(arguments: Namespace) -> None:
    date_of_backup(arguments.file)  # The wrong file is refused before a server is started for it.
    with open_store(arguments) as store, reporting() as report:
        said = restore(store, report, path=arguments.file)
    show(said)
