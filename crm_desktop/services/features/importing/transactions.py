"""The transactions of an import of records, or of a rehearsal that is rolled back."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from uuid import UUID

from sqlalchemy import text

from crm_desktop.db.locks import Lock
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.database_health import merging_aside
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.checkpoints import require_open
from crm_desktop.services.crm.mail.own_address_edits import add_my_addresses
from crm_desktop.services.crm.records.derived_columns import summarise
from crm_desktop.services.crm.search.index import reindex

Turn = Callable[[], AbstractContextManager[Change]]

# Room for a whole batch of new index entries, so that its own transaction need not merge them.
_LEAVE_MERGING = text("SET LOCAL gin_pending_list_limit = '32MB'")


class _Rehearsed(Exception):
    pass


def committing(store: Store, group_id: UUID, label: str, own: frozenset[str]) -> Turn:
    """Each turn is a change set, and all of them are one step to undo."""

    @contextmanager
    def turn() -> Iterator[Change]:
        locks = Lock.MAIL, Lock.WRITE
        with (
            merging_aside(store),
            writing(store, label, Actor.IMPORT, group_id=group_id, locks=locks) as change,
        ):
            change.connection.execute(_LEAVE_MERGING)
            require_open(change.connection, group_id)
            add_my_addresses(change, own)
            yield change

    return turn


@contextmanager
def rehearsing(store: Store, own: frozenset[str]) -> Iterator[Turn]:
    """Other writers wait meanwhile, so keep it short."""
    locks = Lock.MAIL, Lock.WRITE
    with suppress(_Rehearsed), writing(store, "", Actor.IMPORT, locks=locks) as change:
        add_my_addresses(change, own)

        @contextmanager
        def turn() -> Iterator[Change]:
            yield change
            summarise(change)
            reindex(change)
            change.touched.clear()

        yield turn
        raise _Rehearsed
