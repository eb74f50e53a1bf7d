"""The transactions of an import of records, or of a dry run that is rolled back."""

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


class _RollBack(Exception):
    pass


def committing(store: Store, group_id: UUID, label: str, own: frozenset[str]) -> Turn:
    """Each call of the result opens a change set. All of them are one undo step."""

    @contextmanager
    def open_change() -> Iterator[Change]:
        locks = Lock.MAIL, Lock.WRITE
        with (
            merging_aside(store),
            writing(store, label, Actor.IMPORT, group_id=group_id, locks=locks) as change,
        ):
            change.connection.execute(_LEAVE_MERGING)
            require_open(change.connection, group_id)
            add_my_addresses(change, own)
            yield change

    return open_change


@contextmanager
def rehearsing(store: Store, own: frozenset[str]) -> Iterator[Turn]:
    """Rolls everything back at the exit. Other writers wait meanwhile, so keep it short."""
    locks = Lock.MAIL, Lock.WRITE
    with suppress(_RollBack), writing(store, "", Actor.IMPORT, locks=locks) as change:
        add_my_addresses(change, own)

        @contextmanager
        def open_change() -> Iterator[Change]:
            yield change
            summarise(change)
            reindex(change)
            change.touched.clear()

        yield open_change
        raise _RollBack
