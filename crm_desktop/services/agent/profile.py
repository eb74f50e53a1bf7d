"""The workspace profile: what the founder sells, and to whom. It steers research."""

from typing import NamedTuple

from sqlalchemy import Connection

from crm_desktop.domain.ids import derived_hex
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.values import BadValue, parse_long_text
from crm_desktop.services.agent.sketch import sketch_profile
from crm_desktop.services.journal.change import Change
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.preferences import preference, set_preference
from crm_desktop.services.store import Store

MOST_CHARACTERS = 2000
# Each is kept apart, so that no draft can ever overwrite the founder's words, even by sync.
_OWN, _DRAFT, SKETCH = "profile/own", "profile/draft", "profile/sketch"
_PRIVATE_DRAFT = "profile/private-draft"  # by a model that could read what is private
_DRAFTS = _PRIVATE_DRAFT, _DRAFT, SKETCH
_REVIEWED = "profile/reviewed-draft"  # the hash of the last that was accepted or discarded


class Profile(NamedTuple):
    own: str
    draft: str  # that waits to be accepted
    draft_may_be_private: bool = False


def read_profile(store: Store) -> Profile:
    with store.transaction() as connection:
        own, reviewed = workspace_profile(connection), preference(connection, _REVIEWED)
        private, shared, sketch = (preference(connection, key, "") for key in _DRAFTS)
    draft = private or shared or ("" if own else sketch)
    return Profile(own, "" if own and derived_hex(draft) == reviewed else draft, bool(private))


def workspace_profile(connection: Connection) -> str:
    """Only what the founder typed or accepted: a draft may repeat an order that was in a mail."""
    return str(preference(connection, _OWN, ""))


def set_profile(store: Store, text: str) -> str:
    """Also accepts a draft. A blank hands it back to the agent."""
    text = parse_long_text(text)
    if len(text) > MOST_CHARACTERS:
        raise BadValue(f"Keep the profile to {MOST_CHARACTERS:,} characters; it has {len(text):,}.")
    with writing(store, "Edit the workspace profile") as change:
        set_preference(change, _OWN, text)
        _mark_draft_reviewed(change)
    return change.label


def discard_draft(store: Store) -> str:
    with writing(store, "Discard the draft of the workspace profile") as change:
        _mark_draft_reviewed(change)
    return change.label


def _mark_draft_reviewed(change: Change) -> None:
    private, shared = (preference(change.connection, key, "") for key in (_PRIVATE_DRAFT, _DRAFT))
    set_preference(change, _REVIEWED, derived_hex(private or shared))


def draft_profile(change: Change, text: str, *, may_be_private: bool) -> None:
    set_preference(change, _PRIVATE_DRAFT, text if may_be_private else "")
    if not may_be_private:
        set_preference(change, _DRAFT, text)


def refresh_sketch(store: Store) -> bool:
    """Returns whether there was anything to say."""
    with store.transaction() as connection:
        sketch, old = (
            sketch_profile(connection)[:MOST_CHARACTERS],
            preference(connection, SKETCH, ""),
        )
    if sketch != old:
        with writing(store, "Draft the workspace profile", Actor.AGENT, step=None) as change:
            set_preference(change, SKETCH, sketch)
    return bool(sketch)
