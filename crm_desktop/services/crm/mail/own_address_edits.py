"""Edits the founder's own addresses, and relinks stored mail to match."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Table, select

from crm_desktop.db.bulk import among
from crm_desktop.db.locks import MAIL_AND_WRITE, AdvisoryLock, hold_until_commit
from crm_desktop.db.tables.mail import own_addresses
from crm_desktop.db.tables.records import companies, contacts
from crm_desktop.domain.addresses import company_domain
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of
from crm_desktop.domain.values import parse_address
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.own_addresses import own_addresses_in
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.contacts_from_mail import update_contacts_from_mail
from crm_desktop.services.crm.mail.relink import relink_addresses
from crm_desktop.services.crm.records.elements import DOMAINS, EMAILS


def my_addresses(store: Store) -> frozenset[str]:
    with store.transaction() as connection:
        return own_addresses_in(connection)


def set_my_addresses(store: Store, typed: Collection[str]) -> None:
    wanted = {parse_address(text) for text in typed}
    with writing(store, "Change your addresses", locks=MAIL_AND_WRITE) as change:
        dropped = own_addresses_in(change.connection) - wanted
        change.delete(own_addresses, [derived_id("own", address) for address in dropped])
        relink_addresses(change, dropped)
        add_my_addresses(change, wanted)


def add_my_addresses(change: Change, addresses: Collection[str]) -> None:
    """Adds addresses, and treats stored mail as if they had been known all along."""
    new = set(addresses) - own_addresses_in(change.connection)
    if not new:
        return
    hold_until_commit(change.connection, AdvisoryLock.WRITE)
    change.create(own_addresses, [{"id": derived_id("own", a), "value": a} for a in new])
    _archive_own_records(change, new)
    update_contacts_from_mail(change, relink_addresses(change, new))


def _archive_own_records(change: Change, addresses: set[str]) -> None:
    """Earlier mail may have made a contact of the founder, and a company of their domain."""
    domains = set(filter(None, map(company_domain, addresses)))
    _archive_made_by_mail(change, contacts, EMAILS.holder_ids(change.connection, addresses))
    firms = _archive_made_by_mail(change, companies, DOMAINS.holder_ids(change.connection, domains))
    staff = change.connection.execute(select(contacts).where(among(contacts.c.company_id, firms)))
    guessed = [row for row in staff.mappings() if not stamp_of(row, "company_id").by_person]
    change.overwrite(contacts, [(row, "company_id", None, Stamp()) for row in guessed])


def _archive_made_by_mail(change: Change, table: Table, ids: Collection[UUID]) -> set[UUID]:
    made = [row["id"] for row in change.rows(table, ids) if row["origin"] == Actor.MAIL]
    return change.update(table, {row_id: {"archived_at": change.at} for row_id in made})
