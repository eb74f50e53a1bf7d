"""Calls web sources, with a cache, a budget and backoff. One that fails stops no other."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from crm_desktop.domain.gate import Refusal
from crm_desktop.domain.records import Ref
from crm_desktop.domain.service_errors import NeedsUserAction, ServiceError, TemporaryError
from crm_desktop.domain.web_pages import WebPage
from crm_desktop.host.run import Run
from crm_desktop.services.core.request_log import request_recorder
from crm_desktop.services.core.secrets import needed_secret
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.research.budget import reserve
from crm_desktop.services.features.research.read_scope import is_private_record
from crm_desktop.services.features.sources.settings import (
    SITE,
    Source,
    SourceHealth,
    SourceState,
    enabled_sources,
    note_health,
    source_state,
)
from crm_desktop.services.features.sources.subjects import OutboundDetails, load_outbound_details

_CACHE_SIZE = 500
_lock = threading.Lock()
_cache: OrderedDict[Hashable, tuple[float, list[WebPage]]] = OrderedDict()

T = TypeVar("T")
# It is given the request log's recorder, and the source's key or else its address.
SourceCall = Callable[[Callable[[str], object], str], T]

_FRESH_SECONDS, _FRESH_IF_ASKED_SECONDS = 86_400, 600


def cached_pages(question: Hashable, seconds: float) -> list[WebPage] | None:
    with _lock:
        at, pages = _cache.get(question, (0, None))
    return pages if 0 <= time.time() - at < seconds else None


def cache_pages(question: Hashable, pages: list[WebPage]) -> None:
    with _lock:
        _cache[question] = time.time(), pages
        _cache.move_to_end(question)
        if len(_cache) > _CACHE_SIZE:
            _cache.popitem(last=False)


def call_source(
    store: Store,
    state: SourceState,
    purpose: str,
    about: Ref | None,
    call: SourceCall[T],
    *,
    in_background: bool = False,
) -> T:
    source = state.source
    if not state.on:
        raise ServiceError(f"{source.name} is off. Turn it on in Settings, under Sources.")
    if state.missing:
        raise NeedsUserAction(
            f"{source.name} needs {state.missing}. Enter it in Settings, under Sources."
        )
    key = needed_secret(source.secret_name) if state.has_key else None
    with reserve(store, source.name, source.price, about, in_background=in_background):
        try:
            answer = call(request_recorder(store, purpose, about), key or state.address)
        except ServiceError as error:
            if source is not SITE or about is None:  # One company's site says nothing of the rest.
                note_health(store, source, _health_after(error))
            raise
    note_health(store, source, SourceHealth(datetime.now(UTC)))
    return answer


def require_no_backoff(state: SourceState) -> None:
    """Raises while a service's retry time lasts, whichever task it was given to."""
    health = state.health
    if health and state.source is not SITE and (left := health.rest_left) > 0:
        raise (NeedsUserAction if health.needs_person else TemporaryError)(health.trouble, left)


def _health_after(error: ServiceError) -> SourceHealth:
    rest = error.retry_after if isinstance(error, TemporaryError) else 0
    return SourceHealth(datetime.now(UTC), str(error), rest, isinstance(error, NeedsUserAction))


@dataclass
class SourceResults:
    """Whether any source answered a run, and how the others failed."""

    answered: bool = False
    setbacks: list[tuple[Source, ServiceError]] = field(default_factory=list)


def source_results(run: Run) -> SourceResults:
    outcome: SourceResults = run.memo.setdefault(SourceResults, SourceResults())
    return outcome


@dataclass
class SourceLookup:
    """A run's requests to web sources about one record."""

    run: Run
    known: OutboundDetails
    on: list[Source]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def about(cls, run: Run, ref: Ref) -> "SourceLookup":
        if is_private_record(run.store, ref):
            raise Refusal("This record is private, so no outside source is asked about it.")
        on = enabled_sources(run.store)
        return cls(run, run.once(load_outbound_details, ref), on)

    def first_on(self, *sources: Source) -> Source | None:
        """The first enabled of these equivalent sources, preferring one that is set up."""
        on = [source for source in sources if source in self.on]
        if not on:
            self.note(f"{' and '.join(each.name for each in sources)}: off in Settings.")
        ready = (source for source in on if not source_state(self.run.store, source).missing)
        return next(ready, on[0] if on else None)

    def ask(
        self, source: Source, purpose: str, question: Hashable, call: SourceCall[list[WebPage]]
    ) -> list[WebPage]:
        key = self.run.store.location, source.key, question
        seconds = _FRESH_SECONDS if self.run.in_background else _FRESH_IF_ASKED_SECONDS
        pages = cached_pages(key, seconds)
        if pages is None:
            pages = self.attempt(source, lambda: self._call(source, purpose, call))
            if pages is not None:
                cache_pages(key, pages)
        source_results(self.run).answered |= pages is not None
        return pages or []

    def attempt(self, source: Source, call: Callable[[], T]) -> T | None:
        try:
            return call()
        except ServiceError as error:
            source_results(self.run).setbacks.append((source, error))
            self.note(str(error))
            return None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _call(self, source: Source, purpose: str, call: SourceCall[T]) -> T:
        state = source_state(self.run.store, source)
        require_no_backoff(state)
        run, about = self.run, self.known.subject.ref
        return call_source(run.store, state, purpose, about, call, in_background=run.in_background)
