"""A run's questions to the outside about one record. A source that fails never stops the others."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar

from crm_desktop.domain.gate import Refusal
from crm_desktop.domain.pages import Page
from crm_desktop.domain.records import Ref
from crm_desktop.domain.trouble import Trouble
from crm_desktop.host.run import Run
from crm_desktop.host.sources import answers
from crm_desktop.host.sources.calling import Call, call_source, require_rested
from crm_desktop.services.people.privacy import private_records
from crm_desktop.services.sources.catalogue import Source
from crm_desktop.services.sources.settings import source_state
from crm_desktop.services.sources.subjects import Known, load_known
from crm_desktop.services.sources.switches import sources_on

T = TypeVar("T")

_FRESH_SECONDS, _FRESH_IF_ASKED_SECONDS = 86_400, 600


@dataclass
class Outcome:
    """How the sources have treated a run."""

    answered: bool = False
    setbacks: list[tuple[Source, Trouble]] = field(default_factory=list)


def outcome_of(run: Run) -> Outcome:
    outcome: Outcome = run.memo.setdefault(Outcome, Outcome())
    return outcome


@dataclass
class Inquiry:
    run: Run
    known: Known
    on: list[Source]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def about(cls, run: Run, ref: Ref) -> "Inquiry":
        with run.store.transaction() as connection:
            if private_records(connection, ref.kind, [ref.id]):
                raise Refusal("This record is private, so no outside source is asked about it.")
            on = sources_on(connection)
        return cls(run, run.once(load_known, ref), on)

    def first_on(self, *sources: Source) -> Source | None:
        """Of sources that do the same job, preferring one that is ready."""
        on = [source for source in sources if source in self.on]
        if not on:
            self.note(f"{' and '.join(each.name for each in sources)}: off in Settings.")
        ready = (source for source in on if not source_state(self.run.store, source).missing)
        return next(ready, on[0] if on else None)

    def ask(
        self, source: Source, purpose: str, question: Hashable, call: Call[list[Page]]
    ) -> list[Page]:
        key = self.run.store.location, source.key, question
        seconds = _FRESH_SECONDS if self.run.in_background else _FRESH_IF_ASKED_SECONDS
        pages = answers.recall(key, seconds)
        if pages is None:
            pages = self.attempt(source, lambda: self._call(source, purpose, call))
            if pages is not None:
                answers.keep(key, pages)
        outcome_of(self.run).answered |= pages is not None
        return pages or []

    def attempt(self, source: Source, call: Callable[[], T]) -> T | None:
        try:
            return call()
        except Trouble as trouble:
            outcome_of(self.run).setbacks.append((source, trouble))
            self.note(str(trouble))
            return None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _call(self, source: Source, purpose: str, call: Call[T]) -> T:
        state = source_state(self.run.store, source)
        require_rested(state)
        run, about = self.run, self.known.subject.ref
        return call_source(run.store, state, purpose, about, call, in_background=run.in_background)
