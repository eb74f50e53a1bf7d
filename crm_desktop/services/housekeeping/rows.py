"""Rows that have served their purpose. Each chore yields what each of its transactions removed."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import Table, delete, exists, func, select

from crm_desktop.db.bulk import AnySelect
from crm_desktop.db.locks import Lock
from crm_desktop.db.tables import change_sets
from crm_desktop.db.tables.agent import agent_visits
from crm_desktop.db.tables.models import agent_spend, conversation_turns
from crm_desktop.db.tables.people import redirects
from crm_desktop.db.tables.team_agents import team_actions, team_runs
from crm_desktop.domain.days import today
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.agent.stages import REVISIT_AFTER
from crm_desktop.services.journal.relations import RECORD_TABLES
from crm_desktop.services.journal.undo import is_overtaken
from crm_desktop.services.journal.undone_rows import discard_kept_rows
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.models.spending import DAYS_SHOWN
from crm_desktop.services.store import Store
from crm_desktop.services.team_agents.events import FRESH
from crm_desktop.services.team_agents.history import MOST_SHOWN
from crm_desktop.services.team_agents.states import OPEN, ActionState
from crm_desktop.services.team_agents.triggering import SCHEDULE

_BATCH = 500
_UNSETTLED = ActionState.WAITING, ActionState.SENDING, ActionState.UNKNOWN


def drop_old_runs(store: Store, before: datetime) -> Iterator[int]:
    """With their ledger. The notes and tasks that they wrote stay."""
    run, action = team_runs.c, team_actions.c
    place = func.row_number().over(partition_by=run.agent_id, order_by=run.created_at.desc())
    of_cause = func.row_number().over(
        partition_by=(run.agent_id, run.cause), order_by=run.at.desc()
    )
    ranked = select(run.id, place.label("place"), of_cause.label("of_cause")).subquery()
    old = (
        select(run.id)
        .join(ranked, ranked.c.id == run.id)
        .where(run.created_at < before, run.state.not_in(OPEN), ranked.c.place > MOST_SHOWN)
        .where(~exists().where(action.run_id == run.id, action.state.in_(_UNSETTLED)))
        # These two keep the same event, or the same hour, from setting the agent off again.
        .where(run.at < func.now() - FRESH, (run.cause != SCHEDULE) | (ranked.c.of_cause > 1))
    )
    return _drop(store, team_runs, old)


def drop_old_spend(store: Store, before: datetime) -> Iterator[int]:
    first_day = min(before.astimezone().date(), today() - timedelta(DAYS_SHOWN))
    return _drop(store, agent_spend, select(agent_spend.c.id).where(agent_spend.c.day < first_day))


def drop_old_visits(store: Store, before: datetime) -> Iterator[int]:
    is_old = agent_visits.c.at < func.least(before, func.now() - REVISIT_AFTER)
    with store.transaction() as connection:  # At most a few hundred are made in a day.
        count = connection.execute(delete(agent_visits).where(is_old)).rowcount
    yield count


def drop_orphaned_turns(store: Store, before: datetime) -> Iterator[int]:
    """Of records that were undone. Not at once, since a redo or an import may bring them back."""
    turn = conversation_turns.c
    gone = (~exists().where(table.c.id == turn.record_id) for table in (*RECORD_TABLES, redirects))
    old = delete(conversation_turns).where(turn.at < before, turn.record_id.is_not(None), *gone)
    with store.transaction() as connection:
        count = connection.execute(old).rowcount
    yield count


def drop_undone_imports(store: Store, before: datetime | None) -> Iterator[int]:
    """What was kept to redo them, once it is old or another import has taken their place."""
    is_spent = is_overtaken() | (change_sets.c.at < before) if before else is_overtaken()
    with store.transaction(Lock.WRITE) as connection:
        count = discard_kept_rows(connection, is_spent)
    yield count


def _drop(store: Store, table: Table, old: AnySelect) -> Iterator[int]:
    while True:
        with writing(store, "Tidy up", Actor.AGENT, step=None) as change:
            ids = change.connection.scalars(old.limit(_BATCH)).all()
            change.delete(table, ids, restorable=False)
        if not ids:
            return
        yield len(ids)
