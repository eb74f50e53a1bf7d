from argparse import Namespace

from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.services.core.journal.outcome import with_outcome
from crm_desktop.services.core.journal.undo import undo


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        label, outcome = with_outcome(undo, store)
    show(outcome.describe_reversal("Undone", label))
