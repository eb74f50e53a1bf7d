from argparse import Namespace

from crm_desktop import CrmError
from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.manifest.description import card
from crm_desktop.domain.manifest.validation import parse
from crm_desktop.domain.text import counted
from crm_desktop.host.team_agents.slack import connect_from_environment
from crm_desktop.services.features.team_agents.validation import (
    check,
    read_manifest_file,
    read_surroundings,
)


def run(arguments: Namespace) -> None:
    raw = read_manifest_file(arguments.file)
    with open_store(arguments) as store:
        connect_from_environment(store)
        if faults := check(store, raw):
            heading = f"{arguments.file.name} has {counted(len(faults), 'fault')}:"
            raise CrmError("\n  ".join([heading, *faults]))
        manifest = parse(raw)
        here = read_surroundings(store, manifest.scope.records)
    show(f"{arguments.file.name} is valid.")
    for line in card(manifest, here):
        show(f"  {line.topic}: {line.text}")
