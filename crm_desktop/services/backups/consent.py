"""A restore lets nothing leave that has been stopped since the backup was made.

Each of these wraps the loading: it notes how things stand, and puts that back where it is stricter.
`now` is this database before the loading, or a hub that the restored copy is about to replace.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import Connection, select

from crm_desktop.db.bulk import existing
from crm_desktop.db.tables.team_agents import team_actions, team_agents, team_runs, team_versions
from crm_desktop.services.agent.budget import BUDGET, read_budget, set_budget
from crm_desktop.services.agent.pause import is_paused, set_paused
from crm_desktop.services.backups.private import keep_private
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.preferences import preference, set_preference
from crm_desktop.services.sources.switches import SWITCHES
from crm_desktop.services.store import Store
from crm_desktop.services.team_agents.agents import pause_agent
from crm_desktop.services.team_agents.outbox import settle_post
from crm_desktop.services.team_agents.states import OPEN, ActionState, RunState, keeping_books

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
