"""Says why a record is private, and keeps it so when a merge is taken back."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from uuid import UUID

from sqlalchemy import Connection, func, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.deals import pipelines, stages
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.people import address_rules, redirects
from crm_desktop.db.tables.records import companies, company_domains, contact_emails
from crm_desktop.domain.ownership import Actor, Stamp
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.privacy.conditions import (
    Rule,
    company_is_private,
    covers,
    private_records,
)
from crm_desktop.services.crm.records.elements import KEYS


def inherited_privacy(store: Store, ref: Ref) -> str | None:
    """Why a record is private whether or not it is marked, as a clause to follow "because"."""
    with store.transaction() as connection:
        if private_records(connection, ref.kind, [ref.id]):
            return next(_reasons(connection, ref), None)
    return None


def mark_private(change: Change, kind: RecordKind, ids: Collection[UUID]) -> None:
    """Marks records private in the founder's name, since it carries over a mark of theirs."""
    table, stamp = table_of(kind), Stamp(Actor.HUMAN, change.at)
    unmarked = (row for row in change.rows(table, ids) if not row["private"])
    change.overwrite(table, [(row, "private", True, stamp) for row in unmarked])


@contextmanager
def keeping_private(change: Change, set_ids: Collection[UUID]) -> Iterator[None]:
    """Wraps an undo, so that both halves of a merged record that was marked stay private.

    It reads the journal, since sync may have made the redirect anew, and clocks may differ.
    """
    connection, entry, sets = change.connection, changes.c, change_sets.c
    made = select(func.unnest(entry.row_ids)).where(
        among(entry.change_set_id, set_ids),
        entry.table_name == redirects.name,
        entry.action == "create",
    )
    merges = connection.execute(select(redirects).where(redirects.c.id.in_(made))).all()
    since = select(func.min(sets.seq)).where(among(sets.id, set_ids)).correlate(None)
    marks = (
        select(entry.record_id)
        .join_from(changes, change_sets)
        .where(among(entry.record_id, {i for each in merges for i in (each.id, each.target_id)}))
        .where(entry.field == "private", sets.seq > since.scalar_subquery())
        .where(~among(sets.id, set_ids), ~sets.reverted)
    )
    marked = set(connection.scalars(marks))
    halves: dict[RecordKind, set[UUID]] = {}
    for kind in RecordKind:
        rows = change.rows(table_of(kind), {each.target_id for each in merges})
        private = {row["id"] for row in rows if row["private"]}
        halves[kind] = {
            half
            for each in merges
            for half in (each.id, each.target_id)
            if each.target_id in private and marked & {half, each.target_id}
        }
    yield
    for kind, ids in halves.items():
        mark_private(change, kind, ids)


def _reasons(connection: Connection, ref: Ref) -> Iterator[str]:
    table, firm = table_of(ref.kind), companies.alias()
    is_it = table.c.id == ref.id
    if ref.kind is RecordKind.DEAL:
        pipeline = select(pipelines.c.name).join_from(table, stages).join(pipelines)
        for name in connection.scalars(pipeline.where(is_it, pipelines.c.private)):
            yield f"the pipeline “{name}” is private"
    if ref.kind is not RecordKind.COMPANY:
        company = select(firm.c.name).where(is_it, firm.c.id == table.c.company_id)
        for name in connection.scalars(company.where(company_is_private(table.c.company_id))):
            yield f"{name} is private"
    if keys := KEYS.get(ref.kind):
        ruled = select(address_rules.c.value).where(
            keys.table.c[keys.owner_column] == ref.id,
            address_rules.c.rule == Rule.PRIVATE,
            covers(address_rules.c.value, keys.table.c.value),
        )
        for value in connection.scalars(ruled):
            yield f"a rule in Settings makes {value} private"
    if ref.kind is RecordKind.CONTACT:
        owner = select(contact_emails.c.value, companies.c.name).where(
            contact_emails.c.contact_id == ref.id,
            companies.c.private,
            company_domains.c.company_id == companies.c.id,
            covers(company_domains.c.value, contact_emails.c.value),
        )
        for address, name in connection.execute(owner):
            yield f"{address} is at {name}, which is private"
