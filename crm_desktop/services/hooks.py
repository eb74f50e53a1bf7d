"""What follows every write, purge and migration. Add a new consequence here."""

from collections.abc import Callable

from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.queue import queue_new_addresses
from crm_desktop.services.core.store import Hooks, Phase, Store
from crm_desktop.services.crm.activities.derived_columns import refresh_activities
from crm_desktop.services.crm.facts.apply_facts import settle
from crm_desktop.services.crm.privacy.tombstones import lift_for_typed
from crm_desktop.services.crm.records.custom_values import touch_holders
from crm_desktop.services.crm.records.derived_columns import summarise
from crm_desktop.services.crm.records.removed_addresses import note_removed_addresses
from crm_desktop.services.crm.search.index import reindex
from crm_desktop.services.features.research.workspaces import drop_dossiers_of_purged


def _queue_research(change: Change) -> None:
    queue_new_addresses(change.connection, change.created(contact_emails))


def _refresh_activities(change: Change) -> None:
    change.touched[contacts] |= refresh_activities(change)  # A meeting is evidence too.


def _finish_upgrade(store: Store) -> None:
    from crm_desktop.services.features.upgrades import finish_upgrade  # Seldom needed.

    finish_upgrade(store)


_ON_WRITE: tuple[tuple[Phase, Callable[[Change], None]], ...] = (
    (Phase.USER_EDIT, note_removed_addresses),
    (Phase.USER_EDIT, lift_for_typed),
    (Phase.ANY_WRITE, touch_holders),
    (Phase.JOURNALLED, _queue_research),
    (Phase.FOLLOW_UP, _refresh_activities),
    (Phase.FOLLOW_UP, settle),
    (Phase.FOLLOW_UP, summarise),
    (Phase.FOLLOW_UP, reindex),
)

HOOKS = Hooks(
    on_write=_ON_WRITE,
    after_purge=(drop_dossiers_of_purged,),
    finish_upgrade=_finish_upgrade,
)
