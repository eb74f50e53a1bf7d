"""What a use case turned out to do, so that the window and the commands can say so."""

from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import UUID

from crm_desktop.db.tables.journal import change_sets
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import counted
from crm_desktop.services.core.journal.change import Change

T = TypeVar("T")

_NOUNS = {kind.value: kind.counted for kind in RecordKind} | {
    "activities": lambda count: counted(count, "note, task or meeting", "notes, tasks or meetings"),
    "messages": lambda count: counted(count, "message"),
}


@dataclass
class Outcome:
    has_run: bool = False  # whether a change set was opened at all
    has_changed: bool = False
    has_new_values: bool = False
    step_id: UUID | None = None  # the group of the last step that it added to the undo history
    added: Counter[str] = field(default_factory=Counter)  # rows, by table
    removed: Counter[str] = field(default_factory=Counter)

    @property
    def changed_nothing(self) -> bool:
        return self.has_run and not self.has_changed

    def describe(self, label: str) -> str:
        return "Nothing changed: that was already so." if self.changed_nothing else f"Done: {label}"

    def describe_reversal(self, verb: str, label: str) -> str:
        """For an undo or a redo: "Undone: Import a.csv (3 contacts taken out)"."""
        if self.changed_nothing:
            return f"{verb}: {label} (nothing changed: it added nothing, or was overwritten since)"
        moved = (self.removed - self.added, "taken out"), (self.added - self.removed, "put back")
        notes = [
            f"{', '.join(counts)} {how}"
            for rows, how in moved
            if (counts := [count(rows[name]) for name, count in _NOUNS.items() if rows[name]])
        ]
        is_obvious = sum(rows[name] for rows, _ in moved for name in _NOUNS) <= 1
        return f"{verb}: {label}" + ("" if is_obvious else f" ({'; '.join(notes)})")


_current: ContextVar[Outcome | None] = ContextVar("outcome", default=None)


def with_outcome(use_case: Callable[..., T], *arguments: object) -> tuple[T, Outcome]:
    token = _current.set(outcome := Outcome())
    try:
        return use_case(*arguments), outcome
    finally:
        _current.reset(token)


def note_outcome(change: Change) -> None:
    if outcome := _current.get():
        outcome.has_run = True
        outcome.has_changed |= bool(change.tables - {change_sets.name})
        outcome.has_new_values |= change.alters_values
        outcome.added += change.row_counts("create")
        outcome.removed += change.row_counts("delete")
        if change.step and change.is_journalled:
            outcome.step_id = change.group_id
