"""Team agents: how soon an event's run starts, and a recipe that adds a task to each quiet deal."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Any
from uuid import UUID

import psutil
from sqlalchemy import func, select

from benchmarks.figures import SECONDS, Figure
from benchmarks.setting import Setting
from crm_desktop.db.tables.team_agents import team_actions, team_runs
from crm_desktop.domain.manifest.validation import parse_manifest
from crm_desktop.host.background.scheduler import running_jobs
from crm_desktop.host.background.team_agents import RecipeRunJob
from crm_desktop.host.research.dispatcher import Dispatcher
from crm_desktop.services.core.database_health import refresh_statistics
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.crm.deals.edits import NewDeal, create_deals, move_to_stage
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.features.team_agents.agents import approve, save_draft
from crm_desktop.services.features.team_agents.triggers import run_now
from crm_desktop.services.opening import open_store

_DEALS, _EVENTS = 10_000, 5
_PATIENCE_SECONDS = 60
_TASK = {"type": "task", "text": "Follow up on {name}: quiet for {quiet_days} days"}


def measure(setting: Setting) -> Iterator[Figure]:
    with open_store(Location(setting.folder / "crm")) as store:
        first, second, *_ = (stage.id for stage in list_pipelines(store)[0].stages)
        then = datetime.now(UTC) - timedelta(days=30)
        deals = [
            NewDeal(f"Deal {n}", first, created_at=then) for n in range(setting.scaled(_DEALS))
        ]
        with writing(store, "Add deals") as change:
            create_deals(change, deals)
        refresh_statistics(store)  # as an import does
        yield from _recipe(store, len(deals))
        agent = _deploy(store, triggers=[{"type": "EVENT", "event": "deal.stage.changed"}])
        with running_jobs(store, Dispatcher(store)):
            delays = [_delay(store, agent, deal.id, second) for deal in deals[:_EVENTS]]
    yield Figure("from an event to its run, median", median(delays), "{:.2f} s", at_most=1)


def _recipe(store: Store, deals: int) -> Iterator[Figure]:
    quiet = {"status": "open", "quiet_days": 14}
    run_now(store, _deploy(store, conditions=quiet, limits={"actions": _DEALS}))
    started, used = time.perf_counter(), _cpu(store)
    RecipeRunJob(store).step()
    seconds, cpu = time.perf_counter() - started, _cpu(store) - used
    with store.transaction() as connection:
        tasks = connection.scalar(select(func.count()).select_from(team_actions)) or 0
    yield Figure("tasks added", tasks, at_least=min(deals, _DEALS))
    yield Figure("the recipe", seconds, SECONDS, at_most=5)
    yield Figure("CPU of the host, the child and the database", cpu, SECONDS)


def _cpu(store: Store) -> float:
    with store.transaction() as connection:
        server = psutil.Process(connection.scalar(select(func.pg_backend_pid()))).parent()
    processes = psutil.Process(), server, *server.children()
    return float(sum(sum(process.cpu_times()[:4]) for process in processes))


def _deploy(store: Store, **keys: Any) -> UUID:
    manifest = parse_manifest(
        {"name": "Chase", "scope": {"mode": "WORKSPACE"}, "actions": [_TASK], **keys}
    )
    approve(store, agent := save_draft(store, manifest), manifest)
    return agent


def _delay(store: Store, agent: UUID, deal: UUID, stage: UUID) -> float:
    move_to_stage(store, [deal], stage)
    moved = time.perf_counter()
    _await_run(store, agent, deal, "running", "done")
    delay = time.perf_counter() - moved
    _await_run(store, agent, deal, "done")
    return delay


def _await_run(store: Store, agent: UUID, deal: UUID, *states: str) -> None:
    run, deadline = team_runs.c, time.monotonic() + _PATIENCE_SECONDS
    query = select(run.state).where(run.agent_id == agent, run.records.has_key(str(deal)))
    while time.monotonic() < deadline:
        with store.transaction() as connection:
            if connection.scalar(query) in states:
                return
        time.sleep(0.02)
    raise TimeoutError("The run did not get that far.")
