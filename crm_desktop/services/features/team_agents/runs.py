"""A team agent's runs and their actions: states, locks, limits and cancelling.

Each action is recorded before it happens, so that a retry or a crash repeats nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.tables.team_agents import team_actions, team_agents, team_runs, team_versions
from crm_desktop.domain.manifest.schema import Manifest
from crm_desktop.domain.manifest.validation import parse
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.agent_control import agents_run_here, is_paused
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store
from crm_desktop.services.core.work_locks import Work, try_lock

_action = team_actions.c

MOST_ATTEMPTS = 3

_run, _agent = team_runs.c, team_agents.c
# Another device may have paused or replaced the agent without knowing of this run.
IS_WARRANTED = (
    select(_agent.id)
    .where(_agent.version_id == _run.version_id, ~_agent.paused, _agent.archived_at.is_(None))
    .exists()
)


class RunState(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    DONE = auto()
    SKIPPED = auto()
    FAILED = auto()
    CANCELLED = auto()


class ActionState(StrEnum):
    DONE = auto()
    WAITING = auto()
    SENDING = auto()
    UNKNOWN = auto()
    FAILED = auto()
    CANCELLED = auto()


class Desk(IntEnum):
    RECIPES = auto()
    MODEL = auto()
    SLACK = auto()


OPEN = RunState.QUEUED, RunState.RUNNING


def may_work(store: Store, connection: Connection) -> bool:
    return agents_run_here(store, connection) and not is_paused(connection)


@contextmanager
def sitting_at(store: Store, runner: Desk) -> Iterator[bool]:
    """Tries the lock. Its holder knows that any half-done work was left by a crash."""
    with try_lock(store, Work.DESK, runner) as lock:
        yield lock is not None


@contextmanager
def keeping_books(store: Store) -> Iterator[Change]:
    with writing(store, "Run a team agent", Actor.TEAM_AGENT, step=None) as change:
        yield change


def cancel_run(store: Store, run_id: UUID) -> None:
    with keeping_books(store) as change:
        cancel_work(change, id=run_id)


def cancel_work(change: Change, **which: UUID) -> None:
    """Stops these runs, and their posts that have yet to leave."""
    runs = select(_run.id).filter_by(**which)
    unsent = select(_action.id).where(
        _action.run_id.in_(runs), _action.state == ActionState.WAITING
    )
    # As the agent, which could never again write a field that a person owned.
    stopping = change.follow_up(Actor.TEAM_AGENT, "Stop a team agent")
    for table, query in (
        (team_runs, runs.where(_run.state.in_(OPEN))),
        (team_actions, unsent),
    ):
        ids = change.connection.scalars(query)
        stopping.update(table, {each: {"state": RunState.CANCELLED, "detail": ""} for each in ids})
    stopping.close()


@dataclass(frozen=True)
class Order:
    """A queued or running run, with the approved manifest that limits it."""

    id: UUID
    manifest: Manifest
    cause: str
    records: tuple[UUID, ...] | None = None
    meeting_id: UUID | None = None


class Mark(NamedTuple):
    """A step of a run's trail."""

    tool: str
    record: str | None = None
    refusal: str = ""
    given: int = 0  # how many records


def open_orders(store: Store) -> list[Order]:
    query = (
        select(team_runs, team_versions.c.manifest)
        .join(team_versions, team_versions.c.id == _run.version_id)
        .where(_run.state.in_(OPEN))
        .order_by(_run.at, _run.id)
    )
    with store.transaction() as connection:
        rows = connection.execute(query).all()
        if rows and not may_work(store, connection):
            return []
    return [
        Order(
            row.id,
            parse(row.manifest),
            row.cause,
            None if row.records is None else tuple(map(UUID, row.records)),
            row.meeting_id,
        )
        for row in rows
    ]


def begin(store: Store, run_id: UUID) -> bool:
    with keeping_books(store) as change:
        query = select(_run.attempts, IS_WARRANTED).where(_run.id == run_id, _run.state.in_(OPEN))
        found = change.connection.execute(query).first()
        if not found or not may_work(store, change.connection):
            return False
        attempts, is_version_on = found
        patch = {"state": RunState.RUNNING, "attempts": attempts + 1, "detail": ""}
        if not is_version_on:
            patch = {"state": RunState.CANCELLED}
        elif attempts >= MOST_ATTEMPTS:
            patch = {"state": RunState.FAILED, "detail": "It was cut off three times."}
        change.update(team_runs, {run_id: patch})
    return patch["state"] is RunState.RUNNING


def may_go_on(store: Store, connection: Connection, run_id: UUID) -> bool:
    running = select(_run.id).where(_run.id == run_id, _run.state == RunState.RUNNING, IS_WARRANTED)
    return bool(connection.scalar(running)) and may_work(store, connection)


def end(store: Store, run_id: UUID, state: RunState, detail: str, trail: Sequence[Mark]) -> None:
    """Sets the final state, unless cancelled. Going back to the queue costs no attempt."""
    with keeping_books(store) as change:
        for row in change.rows(team_runs, [run_id]):
            patch: dict[str, object] = {"trail": list(map(list, trail))} if trail else {}
            if row["state"] in OPEN:
                patch |= {"state": state, "detail": detail}
            if row["state"] == RunState.RUNNING and state is RunState.QUEUED:
                patch["attempts"] = row["attempts"] - 1
            change.update(team_runs, {run_id: patch})


def spent_by(store: Store, run_id: UUID) -> Decimal:
    query = select(team_runs.c.dollars).where(team_runs.c.id == run_id)
    with store.transaction() as connection:
        return Decimal(connection.scalar(query) or 0)


def charge(store: Store, run_id: UUID, dollars: Decimal) -> None:
    with keeping_books(store) as change:
        for row in change.rows(team_runs, [run_id]):  # A dry run has none.
            change.update(team_runs, {run_id: {"dollars": (row["dollars"] or 0) + dollars}})


def may_continue(store: Store, run_id: UUID) -> bool:
    with store.transaction() as connection:
        return may_go_on(store, connection, run_id)
