"""Field ownership: who wrote a value, and so who may overwrite it."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple


class Actor(StrEnum):
    HUMAN = "human"
    IMPORT = "import"
    MAIL = "mail"
    AGENT = "agent"
    TEAM_AGENT = "team_agent"


_ACTORS = {actor.value: actor for actor in Actor}  # several times quicker than Actor(...)
_RANK: dict[Actor | None, int] = {Actor.HUMAN: 2, Actor.IMPORT: 1}
_UNSTAMPED = "*"  # in place of a field, for all those without a stamp of their own


class Stamp(NamedTuple):
    """A field's owner, and since when. Blanks and guesses belong to no one."""

    owner: Actor | None = None
    at: datetime | None = None
    as_of: datetime | None = None  # when an imported value was current, if its file said

    @property
    def by_person(self) -> bool:
        return self.owner in _RANK

    def yields_to(self, actor: Actor) -> bool:
        """Typed beats imported beats agent."""
        return _RANK.get(actor, 0) >= _RANK.get(self.owner, 0)

    def ranks_below(self, actor: Actor) -> bool:
        return _RANK.get(actor, 0) > _RANK.get(self.owner, 0)

    def is_newer_than(self, as_of: datetime | None) -> bool:
        return bool(self.as_of and as_of and self.as_of > as_of)

    def to_json(self) -> dict[str, str]:
        if not (self.owner and self.at):
            return {}
        stored = {"owner": self.owner, "at": self.at.isoformat()}
        return stored | {"as_of": self.as_of.isoformat()} if self.as_of else stored

    @classmethod
    def from_json(cls, stored: Mapping[str, str]) -> "Stamp":
        if "owner" not in stored:
            return cls()
        return cls(Actor(stored["owner"]), datetime.fromisoformat(stored["at"]), _as_of(stored))


def stamp_of(row: Mapping[Any, Any], field: str) -> Stamp:
    """A field's stamp. One with none takes the row's origin, which keeps bulk rows small."""
    if (stored := row["stamps"].get(field)) is not None:
        return Stamp.from_json(stored)
    if row[field] is None or (origin := row["origin"]) == Actor.MAIL:
        return Stamp()
    return Stamp(_ACTORS[origin], row["created_at"], _as_of(row["stamps"].get(_UNSTAMPED)))


def stamps_for_guesses(*fields: str) -> dict[str, dict[str, str]]:
    """The stamps of a new row whose maker only guessed these fields."""
    return {field: {} for field in fields}


def stamps_as_of(as_of: datetime) -> dict[str, dict[str, str]]:
    """The stamps of a new row whose values were current at this time."""
    return {_UNSTAMPED: {"as_of": as_of.isoformat()}}


def _as_of(stored: Mapping[str, str] | None) -> datetime | None:
    return datetime.fromisoformat(stored["as_of"]) if stored and "as_of" in stored else None
