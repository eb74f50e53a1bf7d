"""What Slack had when it was last inspected. The token is in the keyring."""

from dataclasses import dataclass

from sqlalchemy import Connection

from crm_desktop.db.tables.preferences import preferences
from crm_desktop.domain.manifest.surroundings import Place
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.preferences import preference, set_preference
from crm_desktop.services.store import Store

SLACK_SECRET = "slack"
_DIRECTORY = "slack/directory"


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
        change.tables.add(preferences.name)  # A new token alone is news to the posts that wait.
