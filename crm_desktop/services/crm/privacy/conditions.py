"""What is private: SQL conditions, the reason to show, and keeping it so through an undo.

A condition takes the column that holds the id, and is never null, so it can be negated:
`select(deals).where(~deal_is_private(deals.c.id))`.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import lru_cache
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Text, exists, func, literal_column, or_, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.activities import activity_links
from crm_desktop.db.tables.deals import deal_people, deal_threads, deals, pipelines, stages
from crm_desktop.db.tables.files import files
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.people import address_rules, redirects
from crm_desktop.db.tables.records import companies, company_domains, contact_emails, contacts
from crm_desktop.domain.ownership import Actor, Stamp
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.record_types import table_of
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.elements import KEYS

Expression = ColumnElement[Any]
Condition = ColumnElement[bool]

# Building one of these conditions takes far longer than Postgres takes to test it.
_cached = lru_cache(maxsize=64)


class AddressRuleKind(StrEnum):
    KEEP_OUT = "keep out"
    PRIVATE = "private"
    IGNORED = "ignored"  # left off "Not yet contacts"


def covers(value: Expression, address: Expression) -> Condition:
    """An address covers itself with any "+tag"; a domain, all that is at it or at a subdomain."""
    host = func.concat(".", func.split_part(address, "@", -1), type_=Text)
    return or_(
        value == address,
        value == func.regexp_replace(address, r"\+[^@]*@", "@"),
        func.concat(".", value) == func.right(host, func.length(value) + 1),
    )


def is_under_rule(rule: AddressRuleKind, address: Expression) -> Condition:
    """Whether a rule of this kind covers an address or a domain."""
    rules = address_rules.alias()
    return _any(rules, where=[rules.c.rule == rule, covers(rules.c.value, address)])


@_cached
def company_is_private(company_id: Expression) -> Condition:
    firm, domains = companies.alias(), company_domains.alias()
    ruled = [
        domains.c.company_id == company_id,
        is_under_rule(AddressRuleKind.PRIVATE, domains.c.value),
    ]
    return _any(firm, where=[firm.c.id == company_id, firm.c.private]) | _any(domains, where=ruled)


@_cached
def contact_is_private(contact_id: Expression) -> Condition:
    """Marked so, at a private company, or with an address under a rule or such a company."""
    person, emails = contacts.alias(), contact_emails.alias()
    marked = person.c.private | company_is_private(person.c.company_id)
    return _any(person, where=[person.c.id == contact_id, marked]) | _any(
        emails, where=[emails.c.contact_id == contact_id, _in_private_place(emails.c.value)]
    )


@_cached
def deal_is_private(deal_id: Expression) -> Condition:
    """Marked so, in a private pipeline, or with a private company."""
    deal, stage, pipeline = deals.alias(), stages.alias(), pipelines.alias()
    joined = deal.c.stage_id == stage.c.id, stage.c.pipeline_id == pipeline.c.id
    marked = deal.c.private | pipeline.c.private | company_is_private(deal.c.company_id)
    return _any(deal, stage, pipeline, where=[deal.c.id == deal_id, *joined, marked])


@_cached
def address_is_private(address: Expression) -> Condition:
    """Whether mail with this address is private. That of a private deal's people is."""
    emails, roles = contact_emails.alias(), deal_people.alias()
    on_private_deal = _any(
        roles, where=[roles.c.contact_id == emails.c.contact_id, deal_is_private(roles.c.deal_id)]
    )
    private_owner = contact_is_private(emails.c.contact_id) | on_private_deal
    return _in_private_place(address) | _any(
        emails, where=[emails.c.value == address, private_owner]
    )


@_cached
def message_is_private(message_id: Expression) -> Condition:
    """Anyone on it is private, or its thread is attached to a private deal."""
    mail, threads = messages.alias(), deal_threads.alias()
    recipients = func.jsonb_path_query_array(
        mail.c.recipients, literal_column("'strict $[*][*][0]'")
    )
    everyone = func.jsonb_array_elements_text(
        recipients.op("||")(func.jsonb_build_array(mail.c.sender))
    ).table_valued("value")
    attached = [threads.c.thread_id == mail.c.thread_id, threads.c.attached]
    private = _any(everyone, where=[address_is_private(everyone.c.value)]) | _any(
        threads, where=[*attached, deal_is_private(threads.c.deal_id)]
    )
    return _any(mail, where=[mail.c.id == message_id, private])


@_cached
def activity_is_private(activity_id: Expression) -> Condition:
    """A note, call, meeting or task is private if any of its records is."""
    links = activity_links.alias()
    private = (test(links.c[kind.id_column]) for kind, test in IS_PRIVATE.items())
    return _any(links, where=[links.c.activity_id == activity_id, or_(*private)])


@_cached
def file_is_private(file_id: Expression) -> Condition:
    """A file is as private as its message or its record."""
    file = files.alias()
    of_record = (test(file.c[kind.id_column]) for kind, test in IS_PRIVATE.items())
    private = or_(message_is_private(file.c.message_id), *of_record)
    return _any(file, where=[file.c.id == file_id, private])


IS_PRIVATE: dict[RecordKind, Callable[[Expression], Condition]] = {
    RecordKind.CONTACT: contact_is_private,
    RecordKind.COMPANY: company_is_private,
    RecordKind.DEAL: deal_is_private,
}


def private_records(connection: Connection, kind: RecordKind, ids: Collection[UUID]) -> set[UUID]:
    key = table_of(kind).c.id
    return set(connection.scalars(select(key).where(among(key, ids), IS_PRIVATE[kind](key))))


def private_messages(connection: Connection, ids: Collection[UUID]) -> set[UUID]:
    key = messages.c.id
    return set(connection.scalars(select(key).where(among(key, ids), message_is_private(key))))


def _in_private_place(address: Expression) -> Condition:
    firm, domains = companies.alias(), company_domains.alias()
    # The host and the domains above it, spelt out so that the domains' index is used.
    hosts = [func.substring(address, rf"@(?:[^.]+\.){{{depth}}}(.+)") for depth in range(4)]
    at_firm = [domains.c.value.in_(hosts), firm.c.id == domains.c.company_id, firm.c.private]
    return is_under_rule(AddressRuleKind.PRIVATE, address) | _any(domains, firm, where=at_firm)


def _any(*sources: Any, where: list[Any]) -> Condition:
    """EXISTS over these sources. Any other table named in it is that of an outer query."""
    return exists().select_from(*sources).where(*where).correlate_except(*sources)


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
            address_rules.c.rule == AddressRuleKind.PRIVATE,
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
