"""The write path: opens a change set, then runs the hooks, journals, notifies and commits.

`with_outcome` reports what a use case wrote, so that the window and the commands can say so.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from crm_desktop.db.locks import Lock, hold_until_commit
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.change import Change, Step
from crm_desktop.services.core.journal.outcome import note_outcome
from crm_desktop.services.core.store import Hooks, Phase, Store, announce, saving


@contextmanager
def writing(
    store: Store,
    label: str,
    actor: Actor = Actor.HUMAN,
    *,
    step: Step | None = Step.DO,
    group_id: UUID | None = None,
    locks: tuple[Lock, ...] = (Lock.WRITE,),
) -> Iterator[Change]:
    """Runs one use case in one transaction.

    Writers hold one lock. For a CRM with one user that costs nothing, and it means that no check
    can be overtaken before its write, and that the journal's order is the order of commits.
    """
    change_id, hooks = new_id(), store.hooks()
    with saving(store, change_id) as connection:
        hold_until_commit(connection, *locks)
        change = Change(
            connection, store.device_id, actor, label, step, group_id or new_id(), id=change_id
        )
        yield change
        if Lock.WRITE not in locks:
            hold_until_commit(connection, Lock.WRITE)
        if actor is Actor.HUMAN and step is Step.DO:
            _run(hooks, Phase.USER_EDIT, change)
        _run(hooks, Phase.ANY_WRITE, change)
        change.close()
        _run(hooks, Phase.JOURNALLED, change)
        follow_up = change.follow_up(Actor.AGENT, "Weigh the evidence")
        _run(hooks, Phase.FOLLOW_UP, follow_up)
        follow_up.close()
        if change.tables:
            announce(connection, *change.tables)
    note_outcome(change)


def _run(hooks: Hooks, phase: Phase, change: Change) -> None:
    for when, hook in hooks.on_write:
        if when is phase:
            hook(change)
