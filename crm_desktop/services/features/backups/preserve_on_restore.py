"""What a restore cannot take back: purges, money spent, requests made, and consent withdrawn."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import Connection, Table, select, text

from crm_desktop.db.bulk import existing
from crm_desktop.db.tables.agent import agent_spend
from crm_desktop.db.tables.base import behaviours
from crm_desktop.db.tables.people import tombstones
from crm_desktop.db.tables.team_agents import team_actions, team_agents, team_runs, team_versions
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.agent_control import is_paused, set_paused
from crm_desktop.services.core.device_settings import device_setting, set_device_setting
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import preference, set_preference
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.privacy.tombstones import all_marks
from crm_desktop.services.crm.purge.purge import erasing, reapply_in
from crm_desktop.services.features.backups.private_marks import keep_private
from crm_desktop.services.features.mcp_permissions import MCP_SETTING
from crm_desktop.services.features.models.setup import MODEL_SETTING
from crm_desktop.services.features.research.budget import BUDGET, read_budget, set_budget
from crm_desktop.services.features.sources.settings import SWITCHES
from crm_desktop.services.features.team_agents.agents import pause_agent
from crm_desktop.services.features.team_agents.runs import (
    OPEN,
    ActionState,
    RunState,
    keeping_books,
)
from crm_desktop.services.features.team_agents.slack import settle_post

_MAY_HAVE_LEFT = "It was waiting when the backup was made, and may have been posted since."
_MAY_HAVE_RUN = "A restore took back what it may have written, and it is not run twice."


@contextmanager
def keeping_refusals(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    with ExitStack() as stack:
        for keep in (_sources, _limits, keep_private, _team_agents, _posts, _runs):
            stack.enter_context(contextmanager(keep)(store, now, restored))
        yield


def _sources(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    switches = preference(now, SWITCHES, {})
    yield
    loaded = preference(restored, SWITCHES, {})
    if revived := {key: False for key, on in switches.items() if not on and loaded.get(key)}:
        with writing(store, "Keep sources off", step=None) as change:
            set_preference(change, SWITCHES, loaded | revived)


def _limits(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    budget = read_budget(now) if preference(now, BUDGET) else None
    was_paused = is_paused(now)
    yield
    if budget and budget != read_budget(restored):
        set_budget(store, budget)
    if was_paused and not is_paused(restored):
        set_paused(store, True)


def _team_agents(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    """One that was stopped, or has another version now, comes back paused."""
    agent = team_agents.c
    standing = select(agent.id, agent.version_id, agent.paused | agent.archived_at.is_not(None))
    before = {row[0]: row for row in now.execute(standing)}
    yield
    for row in restored.execute(standing).all():
        agent_id, version_id, is_stopped = row
        if version_id and not is_stopped and before.get(agent_id, row) != row:
            pause_agent(store, agent_id, paused=True)


def _runs(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    """A run stays queued only if it is known to have done nothing.

    One from after the backup is entered too, or its schedule or event would set it off again.
    """
    run = team_runs.c
    is_open = run.state.in_(OPEN)
    is_untouched = is_open & run.id.not_in(select(team_actions.c.run_id))
    untouched = set(now.scalars(select(run.id).where(is_untouched)))
    begun = select(*run["id", "agent_id", "version_id", "cause", "at"]).where(~is_untouched)
    earlier = now.execute(begun).mappings().all()
    yield
    stale = set(restored.scalars(select(run.id).where(is_open))) - untouched
    held = existing(restored, team_runs, [row["id"] for row in earlier])
    versions = existing(restored, team_versions, {row["version_id"] for row in earlier})
    lost = [row for row in earlier if row["id"] not in held and row["version_id"] in versions]
    stopped = {"state": RunState.CANCELLED.value, "detail": _MAY_HAVE_RUN}
    if stale or lost:
        with keeping_books(store) as change:
            change.update(team_runs, dict.fromkeys(stale, stopped))
            change.create(team_runs, [{**row, **stopped} for row in lost])


def _posts(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    waiting = select(team_actions.c.id).where(team_actions.c.state == ActionState.WAITING)
    still_waiting = set(now.scalars(waiting))
    yield
    for post_id in set(restored.scalars(waiting)) - still_waiting:
        settle_post(store, post_id, ActionState.WAITING, ActionState.UNKNOWN, _MAY_HAVE_LEFT)


@contextmanager
def keeping_what_happened(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    """Wraps the loading of a backup, or the replacing of a hub's data with a restored copy's."""
    with (
        _keeping_purges(store, now, restored),
        keeping_refusals(store, now, restored),
        _keeping_spending(store, now),
    ):
        yield


@contextmanager
def keeping_this_device(connection: Connection) -> Iterator[None]:
    """Wraps the loading of a backup."""
    chosen = {key: device_setting(connection, key) for key in (MODEL_SETTING, MCP_SETTING)}
    with ExitStack() as stack:
        for table, behaviour in behaviours():
            if behaviour.survives_restore:
                stack.enter_context(_keeping_rows(connection, table))
        yield
    for key, value in chosen.items():
        if value:
            set_device_setting(connection, key, value)


@contextmanager
def _keeping_purges(store: Store, now: Connection, restored: Connection) -> Iterator[None]:
    """A backup that has seen a purge, and lacks its tombstone, has the person back on purpose.

    So a tombstone goes on naming the purge that first made it.
    """
    purged = now.execute(select(*tombstones.c["id", "created_in"])).mappings().all()
    yield
    seen = set(restored.scalars(select(tombstones.c.created_in).distinct()))
    held = all_marks(restored)
    if unseen := [row for row in purged if row["created_in"] not in seen and row["id"] not in held]:
        with erasing(store) as (change, erased):
            change.create(tombstones, [dict(row) for row in unseen])
            erased += reapply_in(change, {row["id"] for row in unseen})


@contextmanager
def _keeping_spending(store: Store, connection: Connection) -> Iterator[None]:
    entries = select(*agent_spend.c["id", "day", "source", "record_id", "dollars", "tokens"])
    spent = [dict(row) for row in connection.execute(entries).mappings()]
    yield
    if spent:
        with writing(store, "Keep what was spent", Actor.AGENT, step=None) as change:
            change.put(agent_spend, spent)


@contextmanager
def _keeping_rows(connection: Connection, table: Table) -> Iterator[None]:
    """Rows are told apart by content, since another computer's backup has the same serial ids."""
    name, columns = table.name, ", ".join(each.name for each in table.c if not each.primary_key)
    connection.execute(text(f"CREATE TEMP TABLE kept_{name} ON COMMIT DROP AS TABLE {name}"))
    yield
    lost = f"SELECT {columns} FROM kept_{name} EXCEPT ALL SELECT {columns} FROM {name}"
    connection.execute(text(f"INSERT INTO {name} ({columns}) {lost} ORDER BY 1"))
