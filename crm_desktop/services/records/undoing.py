"""Undo and redo of steps that are too large for a thread of the window."""

from collections.abc import Callable
from typing import TypeVar
from uuid import UUID

from sqlalchemy import func, select

from crm_desktop.db.tables import change_sets, changes
from crm_desktop.services.journal.outcome import Outcome, with_outcome
from crm_desktop.services.records.bulk import BATCH
from crm_desktop.services.store import Location, Store
from crm_desktop.system.worker import Channel

T = TypeVar("T")


def is_large(store: Store, group_id: UUID) -> bool:
    """Whether the step wrote more than a batch of rows."""
    sizes = (
        select(func.cardinality(changes.c.row_ids).label("size"))
        .join(change_sets)
        .where(change_sets.c.group_id == group_id)
        .limit(BATCH + 1)
        .subquery()
    )
    with store.transaction() as connection:
        return (connection.scalar(select(func.sum(sizes.c.size))) or 0) > BATCH


def revert_apart(channel: Channel, location: Location, revert: Callable[[Store], str]) -> str:
    """For a worker process."""
    with Store(location) as store:
        return revert(store)


def with_outcome_apart(
    channel: Channel, job: Callable[..., T], *arguments: object
) -> tuple[T, Outcome]:
    """Wraps a worker's job, so that the window can offer to undo it."""
    return with_outcome(job, channel, *arguments)
