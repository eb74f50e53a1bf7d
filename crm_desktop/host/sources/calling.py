"""One call to a source: only if it is on, within the budget, logged, and with its outcome noted."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from crm_desktop.domain.records import Ref
from crm_desktop.domain.trouble import NeedsPerson, Passing, Trouble
from crm_desktop.services.agent.budget import reserve
from crm_desktop.services.outside import witness
from crm_desktop.services.secrets import needed_secret
from crm_desktop.services.sources.catalogue import SITE
from crm_desktop.services.sources.settings import Health, SourceState, note_health
from crm_desktop.services.store import Store

T = TypeVar("T")
# It is given the witness, and the source's key or else its address.
Call = Callable[[Callable[[str], object], str], T]


def call_source(
    store: Store,
    state: SourceState,
    purpose: str,
    about: Ref | None,
    call: Call[T],
    *,
    in_background: bool = False,
) -> T:
    source = state.source
    if not state.on:
        raise Trouble(f"{source.name} is off. Turn it on in Settings, under Sources.")
    if state.missing:
        raise NeedsPerson(
            f"{source.name} needs {state.missing}. Enter it in Settings, under Sources."
        )
    key = needed_secret(source.secret_name) if state.has_key else None
    with reserve(store, source.name, source.price, about, in_background=in_background):
        try:
            answer = call(witness(store, purpose, about), key or state.address)
        except Trouble as trouble:
            if source is not SITE or about is None:  # One company's site says nothing of the rest.
                note_health(store, source, _ailing(trouble))
            raise
    note_health(store, source, Health(datetime.now(UTC)))
    return answer


def require_rested(state: SourceState) -> None:
    """A service that asked for a pause gets it from every task, not only the one that it told."""
    health = state.health
    if health and state.source is not SITE and (left := health.rest_left) > 0:
        raise (NeedsPerson if health.needs_person else Passing)(health.trouble, left)


def _ailing(trouble: Trouble) -> Health:
    rest = trouble.retry_after if isinstance(trouble, Passing) else 0
    return Health(datetime.now(UTC), str(trouble), rest, isinstance(trouble, NeedsPerson))
