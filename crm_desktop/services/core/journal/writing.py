"""Opens a change set, and finishes it: consequences, journal, notification, commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from crm_desktop.db.locks import Lock, hold_until_commit
from crm_desktop.db.tables import contact_emails, contacts
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.change import Change, Step
from crm_desktop.services.core.journal.outcome import note_outcome
from crm_desktop.services.core.queue import queue_new_addresses
from crm_desktop.services.core.store import Store, announce, saving
from crm_desktop.services.crm.activities.derived_columns import refresh_activities
from crm_desktop.services.crm.facts.apply_facts import settle
from crm_desktop.services.crm.privacy.tombstones import lift_for_typed
from crm_desktop.services.crm.records.custom_values import touch_holders
from crm_desktop.services.crm.records.derived_columns import summarise
from crm_desktop.services.crm.records.removed_addresses import note_removed_addresses
from crm_desktop.services.crm.search.index import reindex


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
    """One use case, one transaction.

    Writers take turns. For a CRM with one user that costs nothing, and it means that no check
    can be overtaken before its write, and that the journal's order is the order of commits.
    """
    change_id = new_id()
    with saving(store, change_id) as connection:
        hold_until_commit(connection, *locks)
        change = Change(
            connection, store.device_id, actor, label, step, group_id or new_id(), id=change_id
        )
        yield change
        if Lock.WRITE not in locks:
            hold_until_commit(connection, Lock.WRITE)
        if actor is Actor.HUMAN and step is Step.DO:
            note_removed_addresses(change)
            lift_for_typed(change)
        touch_holders(change)
        change.close()
        queue_new_addresses(connection, change.created(contact_emails))
        _draw_consequences(change.follow_up(Actor.AGENT, "Weigh the evidence"))
        if change.tables:
            announce(connection, *change.tables)
    note_outcome(change)


def _draw_consequences(change: Change) -> None:
    change.touched[contacts] |= refresh_activities(change)  # A meeting is evidence too.
    settle(change)
    summarise(change)
    reindex(change)
    change.close()
