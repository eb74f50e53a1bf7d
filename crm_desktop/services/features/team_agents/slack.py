"""Slack's cached channels and people, and the queue of posts. The token is in the keyring."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, select

from crm_desktop.db.tables.settings import preferences
from crm_desktop.db.tables.team_agents import team_actions, team_runs
from crm_desktop.domain.manifest.validation import Place
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.preferences import preference, set_preference
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.privacy.conditions import private_records
from crm_desktop.services.features.team_agents.runs import (
    IS_WARRANTED,
    ActionState,
    keeping_books,
    may_work,
)

SLACK_SECRET = "slack"
_DIRECTORY = "slack/directory"

_action = team_actions.c


@dataclass(frozen=True)
class Directory:
    workspace: str
    places: tuple[Place, ...]


def slack_directory(connection: Connection) -> Directory | None:
    saved = preference(connection, _DIRECTORY)
    return (
        Directory(saved["workspace"], tuple(map(Place._make, saved["places"]))) if saved else None
    )


def read_directory(store: Store) -> Directory | None:
    with store.transaction() as connection:
        return slack_directory(connection)


def save_directory(store: Store, it: Directory | None) -> None:
    saved = {"workspace": it.workspace, "places": list(map(list, it.places))} if it else {}
    with writing(store, "Inspect Slack" if it else "Disconnect Slack", step=None) as change:
        set_preference(change, _DIRECTORY, saved)
        change.tables.add(preferences.name)  # A new token alone must wake the waiting posts.


class Post(NamedTuple):
    id: UUID
    state: str
    detail: str
    destination: str
    text: str


def unsent_posts(store: Store) -> list[Post]:
    unsent = _action.state.in_((ActionState.WAITING, ActionState.SENDING))
    query = select(*_action[Post._fields]).where(unsent).order_by(_action.created_at, _action.id)
    with store.transaction() as connection:
        posts = list(map(Post._make, connection.execute(query)))
        return posts if posts and may_work(store, connection) else []


def clear_to_send(store: Store, post_id: UUID) -> bool:
    """Marks a post as being sent, unless its agent was stopped or a record made private."""
    query = (
        select(_action.about, IS_WARRANTED)
        .join_from(team_actions, team_runs)
        .where(_action.id == post_id, _action.state == ActionState.WAITING)
    )
    with keeping_books(store) as change:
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


def settle_post(
    store: Store, post_id: UUID, was: str, state: ActionState, detail: str = ""
) -> None:
    with keeping_books(store) as change:
        if any(row["state"] == was for row in change.rows(team_actions, [post_id])):
            change.update(team_actions, {post_id: {"state": state, "detail": detail}})
