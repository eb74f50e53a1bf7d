"""What is private: SQL conditions, the reason to show, and keeping it so through an undo.

A condition takes the column that holds the id, and is never null, so it can be negated:
`select(deals).where(~deal_is_private(deals.c.id))`.
"""

from collections.abc import Callable, Collection
from enum import StrEnum
from functools import lru_cache
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Text, exists, func, literal_column, or_, select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.activities import activity_links
from crm_desktop.db.tables.deals import deal_people, deal_threads, deals, pipelines, stages
from crm_desktop.db.tables.mail import messages
from crm_desktop.db.tables.people import address_rules
from crm_desktop.db.tables.records import companies, company_domains, contact_emails, contacts
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.record_types import table_of

Expression = ColumnElement[Any]
Condition = ColumnElement[bool]

# Building one of these conditions takes far longer than Postgres takes to test it.
_cached = lru_cache(maxsize=64)


class Rule(StrEnum):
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


def is_ruled(rule: Rule, address: Expression) -> Condition:
    """Whether a rule of this kind covers an address or a domain."""
    rules = address_rules.alias()
    return _any(rules, where=[rules.c.rule == rule, covers(rules.c.value, address)])


@_cached
def company_is_private(company_id: Expression) -> Condition:
    firm, domains = companies.alias(), company_domains.alias()
    ruled = [domains.c.company_id == company_id, is_ruled(Rule.PRIVATE, domains.c.value)]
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
    return is_ruled(Rule.PRIVATE, address) | _any(domains, firm, where=at_firm)


def _any(*sources: Any, where: list[Any]) -> Condition:
    """EXISTS over these sources. Any other table named in it is that of an outer query."""
    return exists().select_from(*sources).where(*where).correlate_except(*sources)
