"""Each action is claimed here before it happens, so that a retry or a crash doubles nothing."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import func, select

from crm_desktop.db.bulk import existing
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.team_agents import team_actions
from crm_desktop.domain.activities import Activity
from crm_desktop.domain.gate import Refusal
from crm_desktop.domain.manifest.schema import Limits
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import Ref
from crm_desktop.domain.text import one_line
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.storing import write_activities
from crm_desktop.services.features.team_agents.runs import ActionState, Order, may_go_on

_LONGEST_NAME = 80

_action = team_actions.c


def writing_as(store: Store, name: str) -> AbstractContextManager[Change]:
    """The change set's label is the writer's name, which is where a timeline finds it."""
    return writing(store, one_line(name)[:_LONGEST_NAME], Actor.TEAM_AGENT, step=None)


def add_as(store: Store, name: str, activity: Activity, ref: Ref) -> None:
    with writing_as(store, name) as change:
        write_activities(change, [(activity, [ref])])


@dataclass(frozen=True)
class Claim:
    id: UUID
    type: str
    text: str
    ref: Ref | None = None
    destination: str | None = None
    activity: Activity | None = None  # of a note or task, with the action's id
    about: tuple[UUID, ...] = ()


def within_limits(
    actions: Sequence[Claim], made: Counter[str], limits: Limits
) -> tuple[list[Claim], str]:
    """The actions within the limits, counted into `made`; and why any others are refused."""
    allowed, refusal = [], ""
    for action in actions:
        if action.type == "summary" and made["summary"]:
            refusal = "A run has one summary."
        elif action.type != "summary" and made.total() - made["summary"] >= limits.actions:
            refusal = f"It reached its limit of actions in a run ({limits.actions:,})."
        elif action.type == "slack" and made["slack"] >= limits.posts:
            refusal = f"It reached its limit of posts in a run ({limits.posts:,})."
        else:
            made[action.type] += 1
            allowed.append(action)
    return allowed, refusal


def carry_out(store: Store, run: Order, actions: Sequence[Claim]) -> str:
    """Records actions with their notes and tasks, and queues posts. Returns any refusal."""
    with writing_as(store, run.manifest.name) as change:
        connection = change.connection
        if not may_go_on(store, connection, run.id):
            raise Refusal("This run has been stopped.")
        known = existing(connection, team_actions, (action.id for action in actions))
        counts = select(_action.type, func.count()).filter_by(run_id=run.id).group_by(_action.type)
        made = Counter(dict(connection.execute(counts).all()))
        fresh = [action for action in actions if action.id not in known]
        allowed, refusal = within_limits(fresh, made, run.manifest.limits)
        change.create(team_actions, [_action_row(run, action) for action in allowed])
        write_activities(change, [(c.activity, [c.ref]) for c in allowed if c.activity and c.ref])
    return refusal


def undo_run(store: Store, run_id: UUID) -> str:
    """Removes its notes and tasks, except those that the founder has since edited or done."""
    with writing(store, "Remove a team agent's notes and tasks") as change:
        made = activities.c.id.in_(select(_action.id).filter_by(run_id=run_id))
        untouched = select(activities.c.id).where(made, activities.c.stamps == {})
        change.delete(activities, change.connection.scalars(untouched).all())
    return change.label


def _action_row(run: Order, action: Claim) -> dict[str, Any]:
    state = ActionState.WAITING if action.type == "slack" else ActionState.DONE
    row = {"id": action.id, "run_id": run.id, "type": action.type, "state": state.value}
    row["record_id"] = action.ref and action.ref.id
    if action.activity:
        return row
    about = list(map(str, action.about))
    return row | {"destination": action.destination, "text": action.text, "about": about}
