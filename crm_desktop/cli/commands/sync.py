"""Commands that link a hub and sync with it."""

import sys
from argparse import Namespace
from contextlib import closing
from getpass import getpass

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from crm_desktop import CrmError
from crm_desktop.cli.console import say, show
from crm_desktop.cli.opening import open_store
from crm_desktop.db.engine import conninfo_from_url, libpq_url
from crm_desktop.domain.text import counted
from crm_desktop.services.core.agent_control import SERVER, read_agent_placement, run_agents_on
from crm_desktop.services.core.hub_link import SyncAnswer, SyncState, sync_status
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.sync_conflicts import ConflictValue, list_conflicts
from crm_desktop.sync.hub import Hub, SyncHalted
from crm_desktop.sync.linking import link, preview_link, sync_now, unlink
from crm_desktop.sync.rounds import SyncResult, sync_once
from crm_desktop.system.threads import tune_for_bulk_work

_HOW_TO_ANSWER = {
    SyncState.DELETION: "To go on, use “sync --yes”.",
    SyncState.REPLACED: "To merge, use “sync --yes”. To take the hub's, use “sync --keep hub”.",
    SyncState.RESTORED: (
        "To keep the restore, use “sync --keep here” or “sync --yes”. "
        "To take the hub's changes, use “sync --keep hub”."
    ),
}


def run_sync(arguments: Namespace) -> None:
    tune_for_bulk_work()
    keep = SyncAnswer(arguments.keep) if arguments.keep else None
    with open_store(arguments) as store:
        try:
            _report(store, sync_now(store, agreeing=arguments.yes, keep=keep))
        except SyncHalted as halt:
            status = sync_status(store)
            if status.asks:
                raise CrmError(f"{halt} {_HOW_TO_ANSWER[status.state]}") from halt
            raise CrmError(f"{status.summary}. {halt}") from halt


def _report(store: Store, moved: SyncResult) -> None:
    show(f"Synced: {counted(moved.sent, 'change')} sent, {moved.received:,} received.")
    if moved.note:
        show(moved.note)
    if list_conflicts(store, limit=1):
        show("Some edits conflict. “remote status” lists them; settle them in Settings › Sync.")


def run_remote(arguments: Namespace) -> None:
    actions = {"link": _link, "unlink": _unlink, "status": _status, "agents": _agents}
    with open_store(arguments) as store:
        actions[arguments.action](store, arguments)


def _link(store: Store, arguments: Namespace) -> None:
    tune_for_bulk_work()
    url = _with_password(arguments.url)
    preview = preview_link(store, url)
    for line in preview.lines():
        (show if arguments.preview else say)(line)
    if arguments.preview:
        return
    if preview.is_merge and not arguments.yes and sys.stdin.isatty():
        say("Merge them? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CrmError("Nothing was linked.")
    if warning := link(store, url):
        say(warning)
    show(f"Linked to {preview.name}.")
    with closing(Hub(conninfo_from_url(url))) as hub:
        _report(store, sync_once(store, hub))


def _with_password(url: str) -> str:
    """Asked for, since an argument shows in the list of processes and in the shell's history."""
    if not sys.stdin.isatty() or "password" in conninfo_to_dict(conninfo_from_url(url)):
        return url
    password = getpass("Password (Enter for none): ")
    return make_conninfo(libpq_url(url), password=password) if password else url


def _unlink(store: Store, arguments: Namespace) -> None:
    unlink(store)
    show("Unlinked. This computer and the hub each keep what they have.")


def _status(store: Store, arguments: Namespace) -> None:
    status = sync_status(store)
    if status.state is SyncState.UNLINKED:
        show(f"Not linked. {status.detail or 'Use “remote link URL”.'}")
        return
    show(f"Linked to {status.hub}. Changes waiting: {status.waiting:,}.")
    if status.detail:
        show(f"The last sync stopped: {status.detail}")
    _show_placement(store)
    for each in list_conflicts(store):
        show(f"Conflict in {each.field} of {each.about}:")
        show(f"  stands: {_described(each.standing)}\n  other:  {_described(each.other)}")


def _agents(store: Store, arguments: Namespace) -> None:
    run_agents_on(store, SERVER if arguments.where == "server" else None)
    _show_placement(store)


def _show_placement(store: Store) -> None:
    where = read_agent_placement(store)
    seen = (
        f"last seen {where.seen_at.astimezone():%Y-%m-%d %H:%M}"
        if where.seen_at
        else "not seen yet"
    )
    show(f"Agents run on {'this computer' if where.is_here else f'{where.name}, {seen}'}.")


def _described(version: ConflictValue) -> str:
    value = " ".join(map(str, version.values)) or "(empty)"
    return f"{value} (on {version.device}, {version.at.astimezone():%Y-%m-%d %H:%M})"
