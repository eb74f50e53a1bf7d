"""The part of an upgrade that needs the app's own rules, and so cannot be in a migration.

It goes in batches, each committed with how far it has come, so that a stopped one goes on.
"""

from collections.abc import Callable
from uuid import UUID

from sqlalchemy import RowMapping, delete, exists, func, select, update

from crm_desktop.db.bulk import among, batches, patch_rows
from crm_desktop.db.locks import MAIL_AND_WRITE
from crm_desktop.db.tables import (
    companies,
    company_domains,
    contact_emails,
    contacts,
    messages,
    search_entries,
)
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.deals import deals
from crm_desktop.db.tables.mail import pending_upgrades
from crm_desktop.domain.addresses import company_domain
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import ARABIC_OR_HEBREW, without_variants
from crm_desktop.services.journal.change import Change
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.mail.rows import QUOTED, searchable
from crm_desktop.services.people.respelling import respell_domains
from crm_desktop.services.records.elements import DOMAINS
from crm_desktop.services.records.employers import companies_by_address
from crm_desktop.services.records.kinds import table_of
from crm_desktop.services.store import Store
from crm_desktop.services.timeline.upkeep import rederive

_MESSAGES_AT_ONCE = 2000

# Given the last id that it reached, a step returns the next, or None when it is done.
Step = Callable[[Change, UUID | None], UUID | None]


def finish_upgrade(store: Store) -> None:
    for name, step in _STEPS.items():
        while _advance(store, name, step):
            pass


def _advance(store: Store, name: str, step: Step) -> bool:
    """Returns whether there is more to do."""
    it = pending_upgrades.c.name == name
    with writing(store, "Upgrade", Actor.AGENT, step=None, locks=MAIL_AND_WRITE) as change:
        pending = change.connection.execute(select(pending_upgrades).where(it)).first()
        if reached := pending and step(change, pending.reached):
            change.connection.execute(update(pending_upgrades).where(it).values(reached=reached))
        else:
            change.connection.execute(delete(pending_upgrades).where(it))
    return bool(reached)


def _leave_providers(change: Change, _reached: UUID | None) -> None:
    """Mail made companies of providers such as onmicrosoft.com, and put strangers together."""
    connection = change.connection
    made = select(*companies.c["id", "domain"]).where(
        companies.c.origin == Actor.MAIL, companies.c.domain.is_not(None)
    )
    providers = [i for i, domain in connection.execute(made) if not company_domain(domain)]
    staff = select(contacts).where(among(contacts.c.company_id, providers))
    guessed = [
        row
        for row in connection.execute(staff).mappings()
        if row["email"] and not stamp_of(row, "company_id").by_person
    ]
    unclaimed = [
        row["id"] for row in change.rows(companies, providers) if not _is_in_use(change, row)
    ]
    links = [row["id"] for row in DOMAINS.rows_of(connection, unclaimed)]
    change.delete(company_domains, links, restorable=False)
    guessed = [row for row in guessed if row["company_id"] in unclaimed]
    homes = companies_by_address(change, [row["email"] for row in guessed])
    change.overwrite(
        contacts, [(row, "company_id", homes.get(row["email"]), Stamp()) for row in guessed]
    )
    empty = set(unclaimed) - set(connection.scalars(staff.with_only_columns(contacts.c.company_id)))
    change.update(companies, {company_id: {"archived_at": change.at} for company_id in empty})


def _is_in_use(change: Change, company: RowMapping) -> bool:
    has_deal = select(exists().where(deals.c.company_id == company["id"]))
    is_edited = any(stamp_of(company, name).by_person for name in company["stamps"])
    return is_edited or bool(change.connection.scalar(has_deal))


def _index_records(change: Change, _reached: UUID | None) -> None:
    connection, entry = change.connection, search_entries.c
    query = select(entry.kind, entry.record_id).where(entry.terms.regexp_match(ARABIC_OR_HEBREW))
    for kind, record_id in connection.execute(query):
        change.touched[table_of(RecordKind(kind))].add(record_id)
    text = func.concat(*activities.c["subject", "location", "body"])
    written = select(activities.c.id).where(text.regexp_match(ARABIC_OR_HEBREW))
    for ids in batches(connection.scalars(written).all()):
        rederive(change, ids)


def _index_mail(change: Change, reached: UUID | None) -> UUID | None:
    query = select(*messages.c["id", "subject", "body"]).order_by(messages.c.id)
    if reached:
        query = query.where(messages.c.id > reached)
    rows = change.connection.execute(query.limit(_MESSAGES_AT_ONCE)).all()
    patches = {}
    for message_id, subject, body in rows:
        words = searchable(subject, body)
        if QUOTED in words or without_variants(subject + body) != subject + body:
            patches[message_id] = {"words": words}
    patch_rows(change.connection, messages, patches)
    return rows[-1].id if rows else None


def _weigh_former_addresses(change: Change, _reached: UUID | None) -> None:
    """Removing an address used to withdraw all that rested on it."""
    holders = select(contact_emails.c.contact_id).where(contact_emails.c.former)
    change.touched[contacts].update(change.connection.scalars(holders))


_STEPS: dict[str, Step] = {
    "international domains": lambda change, _: respell_domains(change),
    "mail providers": _leave_providers,
    "former addresses": _weigh_former_addresses,
    "record words": _index_records,
    "mail words": _index_mail,
}
