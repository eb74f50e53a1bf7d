from argparse import Namespace

from crm_desktop import CrmError
from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.text import counted
from crm_desktop.services.core.hub_link import Answer, State, sync_status
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.sync.conflicts import list_conflicts
from crm_desktop.sync.hub import Halt
from crm_desktop.sync.linking import sync_now
from crm_desktop.sync.rounds import Moved
from crm_desktop.system.threads import tune_for_bulk_work

_HOW_TO_ANSWER = {
    State.DELETION: "To go on, use “sync --yes”.",
    State.REPLACED: "To merge, use “sync --yes”. To take the hub's, use “sync --keep hub”.",
    State.RESTORED: (
        "To keep the restore, use “sync --keep here” or “sync --yes”. "
        "To take the hub's changes, use “sync --keep hub”."
    ),
}


def run(arguments: Namespace) -> None:
    tune_for_bulk_work()
    keep = Answer(arguments.keep) if arguments.keep else None
    with open_store(arguments) as store:
        try:
            report(store, sync_now(store, agreeing=arguments.yes, keep=keep))
        except Halt as halt:
            status = sync_status(store)
            if status.asks:
                raise CrmError(f"{halt} {_HOW_TO_ANSWER[status.state]}") from halt
            raise CrmError(f"{status.summary}. {halt}") from halt


def report(store: Store, moved: Moved) -> None:
    show(f"Synced: {counted(moved.sent, 'change')} sent, {moved.received:,} received.")
    if moved.note:
        show(moved.note)
    if list_conflicts(store, limit=1):
        show("Some edits conflict. “remote status” lists them; settle them in Settings › Sync.")
