"""The research queue as the window shows it, with retry, reschedule and cancel."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, delete, func, select, true, update

from crm_desktop import CrmError
from crm_desktop.db.locks import AdvisoryLock
from crm_desktop.db.tables.agent import agent_tasks
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.dates import start_of, today
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.text import counted
from crm_desktop.services.core.agent_control import is_paused
from crm_desktop.services.core.queue import TaskKind
from crm_desktop.services.core.store import Store, announce

SHOWN = 8
LONGEST_WAIT_DAYS = 730
_tasks = agent_tasks.c


@dataclass(frozen=True)
class TaskLine:
    id: UUID
    kind: str
    ref: Ref | None
    name: str
    reason: str
    due_at: datetime
    error: str | None
    waiting_for: str | None


@dataclass(frozen=True)
class TaskGroup:
    count: int
    first: tuple[TaskLine, ...]


@dataclass(frozen=True)
class QueueOverview:
    running: TaskGroup
    due: TaskGroup
    waiting: TaskGroup
    later: TaskGroup
    failed: TaskGroup
    paused: bool

    @property
    def state(self) -> "QueueState":
        return QueueState(self.running.count + self.due.count, self.waiting.count, self.paused)


class QueueState(NamedTuple):
    left: int
    waiting: int
    paused: bool

    @property
    def in_words(self) -> str:
        if self.paused:
            return f"Paused, {self.left:,} to go" if self.left else "The agent is paused"
        if self.left:
            return f"Researching, {self.left:,} to go"
        waiting = f"{counted(self.waiting, 'task')} waiting"
        return waiting if self.waiting else "The agent is up to date"


_failed = _tasks.failed_at.is_not(None)
_running = func.coalesce(_tasks.lease_until > func.now(), False)
_is_due = _tasks.due_at <= func.now()
_waits = _tasks.waiting_for.is_not(None)
_is_recheck = _tasks.kind == TaskKind.RECHECK.value
_idle = ~_failed & ~_running
_STATES = {
    "running": _running,
    "due": _idle & _is_due,
    "waiting": _idle & ~_is_due & _waits,
    "later": _idle & ~_is_due & ~_waits,
    "failed": _failed,
}
_COUNTS = select(*(func.count().filter(state).label(name) for name, state in _STATES.items()))


def queue_overview(store: Store, of: Ref | None = None, most_later: int = SHOWN) -> QueueOverview:
    """Of one record, or of all."""
    whose = _tasks[of.kind.id_column] == of.id if of else true()
    with store.transaction() as connection:
        counts = connection.execute(_COUNTS.where(whose)).mappings().one()
        groups = {}
        for name, count in counts.items():
            limit = most_later if name == "later" else SHOWN
            first = _first(connection, whose & _STATES[name], limit) if count else ()
            groups[name] = TaskGroup(count, first)
        return QueueOverview(**groups, paused=is_paused(connection))


def queue_state(store: Store) -> QueueState:
    counts = select(func.count().filter(_is_due), func.count().filter(~_is_due & _waits))
    with store.transaction() as connection:
        left, waiting = connection.execute(counts.where(~_failed)).one()
        return QueueState(left, waiting, is_paused(connection))


def try_again(store: Store) -> None:
    """Retries every task that has failed or is waiting."""
    reset = {"failed_at": None, "waiting_for": None, "attempts": 0, "due_at": func.now()}
    with store.transaction(AdvisoryLock.WRITE) as connection:
        connection.execute(update(agent_tasks).where(_failed | _waits).values(reset))
        announce(connection, agent_tasks.name)


def move_recheck(store: Store, task_id: UUID, day: date) -> None:
    """Moves a recheck to the start of that day."""
    if not 0 <= (day - today()).days <= LONGEST_WAIT_DAYS:
        raise CrmError("Choose a day from today to two years ahead.")
    moved = {"due_at": start_of(day), "revision": _tasks.revision + 1}
    with store.transaction() as connection:
        statement = update(agent_tasks).where(_tasks.id == task_id, _is_recheck).values(moved)
        if not connection.execute(statement).rowcount:
            raise CrmError("That recheck has been done already.")
        announce(connection, agent_tasks.name)


def cancel_task(store: Store, task_id: UUID) -> None:
    """If it is running, that run can no longer write."""
    with store.transaction() as connection:
        connection.execute(delete(agent_tasks).where(_tasks.id == task_id))
        announce(connection, agent_tasks.name)


def _first(connection: Connection, state: ColumnElement[bool], limit: int) -> tuple[TaskLine, ...]:
    order = _tasks.priority.desc(), _tasks.due_at
    page = select(agent_tasks).where(state).order_by(*order).limit(limit).subquery().c
    person = select(contacts.c.name).where(contacts.c.id == page.contact_id).scalar_subquery()
    firm = select(companies.c.name).where(companies.c.id == page.company_id).scalar_subquery()
    named = select(*page, func.coalesce(person, firm, "Your CRM").label("name"))
    return tuple(
        TaskLine(
            *(row.id, row.kind, _ref(row.contact_id, row.company_id), row.name),
            *(row.reason, row.due_at, row.error, row.waiting_for),
        )
        for row in connection.execute(named.order_by(page.priority.desc(), page.due_at))
    )


def _ref(contact_id: UUID | None, company_id: UUID | None) -> Ref | None:
    if contact_id:
        return Ref(RecordKind.CONTACT, contact_id)
    return Ref(RecordKind.COMPANY, company_id) if company_id else None
