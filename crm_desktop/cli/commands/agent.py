"""Commands for the research agent, team agents and MCP."""

import threading
from argparse import Namespace
from typing import TYPE_CHECKING

from crm_desktop import CrmError
from crm_desktop.cli.commands import loading
from crm_desktop.cli.console import on_interrupt, progress_line, say, show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.text import counted
from crm_desktop.services.core.store import Store, retry_on_restart
from crm_desktop.system import threads
from crm_desktop.system.threads import tune_for_bulk_work

if TYPE_CHECKING:
    from crm_desktop.host.background.scheduler import DispatcherPool


def run_agent(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.host.background.scheduler import DispatcherPool
        from crm_desktop.services.core.agent_control import set_paused
        from crm_desktop.services.crm.facts.receipts import count_waiting
        from crm_desktop.services.features.research.overview import queue_overview

    tune_for_bulk_work()
    with open_store(arguments) as store:
        if arguments.resume:
            set_paused(store, False)
        pool = DispatcherPool(store)
        if arguments.until_idle:
            _until_idle(store, pool)
        else:
            _serve(store, pool)
        if pool.confinement and not pool.confinement.proved:
            say(f"The agent ran without its sandbox. {pool.confinement.detail}")
        waiting, queue = retry_on_restart(lambda: (count_waiting(store), queue_overview(store)))
    if queue.paused:
        say("The agent is paused. Resume it in the window, or with `agent run --resume`.")
    for reason in dict.fromkeys(task.waiting_for for task in queue.waiting.first):
        say(f"Waiting: {reason}")
    show(
        f"{counted(pool.totals.done, 'task')} done, {queue.failed.count:,} failed. "
        f"{counted(waiting, 'suggestion')} waiting for you."
    )


def _until_idle(store: Store, pool: "DispatcherPool") -> None:
    with loading():
        from crm_desktop.services.features.text_search.encoders import ensure_encoder
        from crm_desktop.services.features.text_search.indexing import build_index, index_status

    interrupted = threading.Event()

    def stop() -> None:
        interrupted.set()
        pool.stop()

    try:  # First, since the reader of commitments uses it too.
        if index_status(store).total:
            ensure_encoder(store, say)
    except CrmError as error:
        say(str(error))
    with on_interrupt(stop), progress_line() as progress:
        pool.run_until_idle(lambda totals: progress(f"{totals.done:,} researched"))
        if not interrupted.is_set():
            retry_on_restart(
                lambda: build_index(store, lambda n: progress(f"{n:,} indexed"), interrupted.is_set)
            )


def _serve(store: Store, pool: "DispatcherPool") -> None:
    with loading():
        from crm_desktop.host.background.scheduler import running_jobs

    interrupted = threading.Event()
    with on_interrupt(interrupted.set), running_jobs(store, pool):
        say("Working the queue. Ctrl+C stops.")
        while not interrupted.is_set():
            interrupted.wait(threads.LONGEST_SLEEP_SECONDS)


def run_check(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.domain.manifest.description import describe_manifest
        from crm_desktop.domain.manifest.validation import parse_manifest
        from crm_desktop.host.team_agents.slack import connect_from_environment
        from crm_desktop.services.features.team_agents.validation import (
            read_manifest_file,
            read_surroundings,
            validate_manifest,
        )

    raw = read_manifest_file(arguments.file)
    with open_store(arguments) as store:
        connect_from_environment(store)
        if faults := validate_manifest(store, raw):
            heading = f"{arguments.file.name} has {counted(len(faults), 'fault')}:"
            raise CrmError("\n  ".join([heading, *faults]))
        manifest = parse_manifest(raw)
        here = read_surroundings(store, manifest.scope.records)
    show(f"{arguments.file.name} is valid.")
    for line in describe_manifest(manifest, here):
        show(f"  {line.topic}: {line.text}")


def run_mcp(arguments: Namespace) -> None:
    with loading():
        from crm_desktop.host.mcp_server import serve

    with open_store(arguments) as store:
        serve(store)
