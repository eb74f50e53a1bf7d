"""Filters a staged export: drops what was purged, kept out or deleted here, and pauses agents.

The export's tables still have their usual names here, and the CRM's own are named by their schema.
"""

from collections import Counter
from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import Connection, Table, delete, func, select, text, update

from crm_desktop.db.bulk import among, batches, driver
from crm_desktop.db.engine import SCHEMA
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.mail import message_parties, messages
from crm_desktop.db.tables.people import address_rules, tombstones
from crm_desktop.db.tables.records import contact_emails, contacts
from crm_desktop.db.tables.team_agents import team_actions, team_agents, team_runs
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.journal.change import RECORD_TABLES, Change, UndoStep
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.crm.mail.screening import KEPT_OUT, PURGED
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.privacy.tombstones import (
    address_marks,
    all_marks,
    handle_marks,
    name_mark,
    party_mark,
)
from crm_desktop.services.crm.purge.address_rules import targets_under_rules
from crm_desktop.services.crm.purge.find_targets import find_purge_targets
from crm_desktop.services.crm.purge.purge import purge_targets, reapply_purges_in
from crm_desktop.services.features.catch_up import catch_up, note_arrivals_sql
from crm_desktop.services.features.exact_copy.package import TABLES
from crm_desktop.services.features.exact_copy.staging import ExportStaging, staged
from crm_desktop.services.features.importing.summary import DELETED_HERE
from crm_desktop.services.features.team_agents.runs import OPEN, ActionState, RunState

COUNTED = (*RECORD_TABLES, activities, messages)

SkippedRows = dict[Table, Counter[str]]  # by reason

_PURGED = text(f"SELECT id FROM {SCHEMA}.tombstones EXCEPT SELECT id FROM pg_temp.tombstones")
_KEPT_OUT = text(
    f"SELECT value FROM {SCHEMA}.address_rules WHERE rule = '{AddressRuleKind.KEEP_OUT}'"
)
# A merged record has not gone, and its row is still wanted: it may say that it is private.
_DELETED = text(f"""
    SELECT table_name, array_agg(gone.id) FROM (
        SELECT table_name, unnest(row_ids) FROM {SCHEMA}.changes
        JOIN {SCHEMA}.change_sets AS sets ON sets.id = change_set_id
        WHERE action = 'delete' AND actor = '{Actor.HUMAN}' AND step = '{UndoStep.DO}'
          AND NOT reverted
        UNION SELECT 'activities', id FROM {SCHEMA}.activity_sources AS source
        WHERE NOT EXISTS (SELECT FROM {SCHEMA}.activities WHERE id = source.id)
    ) AS gone (table_name, id)
    WHERE NOT EXISTS (SELECT FROM {SCHEMA}.redirects WHERE id = gone.id) GROUP BY table_name
""")
_NEW_RECORDS = """
    SELECT it.id, it.name, {company} FROM pg_temp.{table} AS it
    WHERE NOT EXISTS (SELECT FROM {schema}.{table} WHERE id = it.id)
"""
_COMPANY = "(SELECT name FROM pg_temp.companies WHERE id = it.company_id)"
_PARTIES = select(contacts.c.id, contact_emails.c.value, contacts.c.name).join_from(
    contacts, contact_emails
)
_UNFINISHED = "It had not finished when the CRM was exported."


def filter_staged(connection: Connection, staging: ExportStaging) -> SkippedRows:
    """Returns how many records, activities and messages were dropped."""
    skipped: SkippedRows = {table: Counter() for table in COUNTED}
    before = _counts(connection)
    for reason in _remove_unwanted(connection, staging):
        after = _counts(connection)
        for table in COUNTED:
            skipped[table] += Counter({reason: before[table] - after[table]})
        before = after
    _stop_team_agents(connection)
    return skipped


def drop_tombstones_of_live_records(connection: Connection) -> int:
    """Drops the export's tombstones for records that are here, so that an import purges no one.

    Returns how many records that kept. Unlike `filter_staged`, it runs after `Staging.set_aside`.
    """
    theirs = staged(tombstones)
    marks = set(connection.scalars(select(theirs.c.id).except_(select(tombstones.c.id))))
    if not marks:
        return 0
    addresses = connection.scalars(select(message_parties.c.address).distinct())
    dropped = {mark for address in addresses for mark in address_marks(address) & marks}
    spared = 0
    for kind in RecordKind:
        for ids in batches(connection.scalars(select(table_of(kind).c.id)).all()):
            for its_marks in handle_marks(connection, kind, ids).values():
                spared += bool(its_marks & marks)
                dropped |= its_marks & marks
    connection.execute(delete(theirs).where(among(theirs.c.id, dropped)))
    return spared


def _remove_unwanted(connection: Connection, staging: ExportStaging) -> Iterator[str]:
    """Yields each reason once its rows have gone."""
    marks, kept_out = set(connection.scalars(_PURGED)), list(connection.scalars(_KEPT_OUT))
    if marks or kept_out:
        staging.build_indexes()
        own_marks = all_marks(connection)
        scratch = Change(connection, new_id(), Actor.IMPORT, "")
        driver(connection).execute(note_arrivals_sql(messages, "ARRAY(SELECT id FROM messages)"))
        catch_up(scratch)  # A purge finds mail by its links.
        if marks:
            reapply_purges_in(scratch, marks)
            purge_targets(
                scratch, find_purge_targets(connection, _purged_by_name(connection, marks))
            )
            yield PURGED
        if kept_out:
            purge_targets(scratch, targets_under_rules(connection, kept_out), keep_rules=True)
            yield KEPT_OUT
        connection.execute(delete(tombstones).where(~among(tombstones.c.id, own_marks)))
    deleted = {name: ids for name, ids in connection.execute(_DELETED)}  # noqa: C416
    for table in TABLES:
        if table is not address_rules and (ids := deleted.get(table.name)):
            staging.build_indexes()
            elsewhere = text(f"id NOT IN (SELECT id FROM {SCHEMA}.{table.name})")
            connection.execute(delete(table).where(among(table.c.id, ids), elsewhere))
    yield DELETED_HERE


def _purged_by_name(connection: Connection, marks: set[UUID]) -> dict[RecordKind, list[UUID]]:
    """Finds purged records by name, since in another CRM they have other ids.

    A contact with an address and no company may be a namesake, so the name alone does not count.
    """
    found = {}
    for kind in RecordKind:
        company = "NULL" if kind is RecordKind.COMPANY else _COMPANY
        query = _NEW_RECORDS.format(table=table_of(kind).name, company=company, schema=SCHEMA)
        if kind is RecordKind.CONTACT:
            query += " AND (it.email IS NULL OR it.company_id IS NOT NULL)"
        rows = connection.execute(text(query))
        found[kind] = [key for key, name, firm in rows if name_mark(kind, name, firm) in marks]
    parties = connection.execute(_PARTIES)
    found[RecordKind.CONTACT] += {key for key, *party in parties if party_mark(*party) in marks}
    return found


def _stop_team_agents(connection: Connection) -> None:
    """Nothing that comes in a file runs or posts until the founder turns it on."""
    agent, run, action = team_agents.c, team_runs.c, team_actions.c
    unsent = update(team_actions).where(action.state == ActionState.WAITING)
    unsure = update(team_actions).where(action.state == ActionState.SENDING)
    unfinished = update(team_runs).where(run.state.in_(OPEN))
    for statement in (
        update(team_agents).where(agent.version_id.is_not(None)).values(paused=True),
        unfinished.values(state=RunState.CANCELLED, detail=_UNFINISHED),
        unsent.values(state=ActionState.CANCELLED, detail=_UNFINISHED),
        unsure.values(state=ActionState.UNKNOWN, detail=_UNFINISHED),
    ):
        connection.execute(statement)


def _counts(connection: Connection) -> dict[Table, int]:
    return {t: connection.scalar(select(func.count()).select_from(t)) or 0 for t in COUNTED}
