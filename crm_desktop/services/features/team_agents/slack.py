"""Slack's cached channels and people, and the queue of posts. The token is in the keyring."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.tables.settings import preferences
from crm_desktop.db.tables.team_agents import team_actions, team_runs
from crm_desktop.domain.manifest.validation import SlackDestination
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import preference, set_preference
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.privacy.conditions import private_records
from crm_desktop.services.features.team_agents.runs import (
    IS_VERSION_ON,
    ActionState,
    may_work,
    writing_run_state,
)

SLACK_SECRET = "slack"
_DIRECTORY = "slack/directory"

_action = team_actions.c


@dataclass(frozen=True)
class SlackDirectory:
    workspace: str
    places: tuple[SlackDestination, ...]


def slack_directory(connection: Connection) -> SlackDirectory | None:
    saved = preference(connection, _DIRECTORY)
    return (
        SlackDirectory(saved["workspace"], tuple(map(SlackDestination._make, saved["places"])))
        if saved
        else None
    )


def read_directory(store: Store) -> SlackDirectory | None:
    with store.transaction() as connection:
        return slack_directory(connection)


def save_directory(store: Store, it: SlackDirectory | None) -> None:
    saved = {"workspace": it.workspace, "places": list(map(list, it.places))} if it else {}
    with writing(store, "Inspect Slack" if it else "Disconnect Slack", step=None) as change:
        set_preference(change, _DIRECTORY, saved)
        change.tables.add(preferences.name)  # A new token alone must wake the waiting posts.


class SlackPost(NamedTuple):
    id: UUID
    state: str
    detail: str
    destination: str
    text: str


def unsent_posts(store: Store) -> list[SlackPost]:
    unsent = _action.state.in_((ActionState.WAITING, ActionState.SENDING))
    query = (
        select(*_action[SlackPost._fields]).where(unsent).order_by(_action.created_at, _action.id)
    )
    with store.transaction() as connection:
        posts = list(map(SlackPost._make, connection.execute(query)))
        return posts if posts and may_work(store, connection) else []


def claim_post(store: Store, post_id: UUID) -> bool:
    """Marks a post as being sent, unless its agent was stopped or a record made private."""
    query = (
        select(_action.about, IS_VERSION_ON)
        .join_from(team_actions, team_runs)
        .where(_action.id == post_id, _action.state == ActionState.WAITING)
    )
    with writing_run_state(store) as change:
        found = change.connection.execute(query).first()
        if not found or not may_work(store, change.connection):
            return False
        about, state, detail = list(map(UUID, found[0])), ActionState.SENDING, ""
        if not found[1]:
            state, detail = ActionState.CANCELLED, "Its version of the agent is no longer on."
        elif any(private_records(change.connection, kind, about) for kind in RecordKind):
            state, detail = ActionState.CANCELLED, "It speaks of a record that is now private."
        change.update(team_actions, {post_id: {"state": state, "detail": detail}})
    return state is ActionState.SENDING


def set_post_state(
    store: Store, post_id: UUID, was: str, state: ActionState, detail: str = ""
) -> None:
    with writing_run_state(store) as change:
        if any(row["state"] == was for row in change.rows(team_actions, [post_id])):
            change.update(team_actions, {post_id: {"state": state, "detail": detail}})
