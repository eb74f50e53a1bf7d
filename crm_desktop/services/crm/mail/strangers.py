"""People who wrote in, and are not yet contacts."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, any_, case, exists, func, select

from crm_desktop import CrmError
from crm_desktop.db.bulk import AnyRow, among
from crm_desktop.db.tables.mail import correspondents, message_parties, messages
from crm_desktop.db.tables.people import address_rules
from crm_desktop.db.tables.records import company_domains, contact_emails
from crm_desktop.domain.addresses import is_no_reply, is_role_address
from crm_desktop.domain.names import name_from_address
from crm_desktop.domain.text import counted
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.contacts_from_mail import Correspondent, create_contacts
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind, is_under_rule

_correspondent = correspondents.c
_NO_CONTACT = ~exists().where(contact_emails.c.value == _correspondent.address)
# Asked apart from the counts, this is a merge of two indexes.
_UNKNOWN = func.array(
    select(_correspondent.address).where(_NO_CONTACT).correlate(None).scalar_subquery()
)
# Machines' addresses are told apart here rather than by Postgres, so more are read than shown.
_READ_PER_SHOWN = 4


@dataclass(frozen=True)
class Stranger:
    address: str
    name: str
    messages: int
    last_at: datetime
    subject: str
    thread_id: UUID


def list_strangers(store: Store, limit: int) -> list[Stranger]:
    """The most relevant first. Role addresses, such as sales@, come after people."""
    ignored = exists().where(
        address_rules.c.value == _correspondent.address,
        address_rules.c.rule == AddressRuleKind.IGNORED,
    )
    query = (
        select(correspondents)
        .where(
            _correspondent.last_received_at.is_not(None),
            _correspondent.address == any_(_UNKNOWN),
            ~ignored,
        )
        .where(~is_under_rule(AddressRuleKind.KEEP_OUT, _correspondent.address))
        .order_by(_relevance().desc(), _correspondent.address)
        .limit(_READ_PER_SHOWN * limit)
    )
    with store.transaction() as connection:
        people = (row for row in connection.execute(query) if not is_no_reply(row.address))
        shown = sorted(islice(people, limit), key=lambda row: is_role_address(row.address))
        last = _last_messages(connection, [row.address for row in shown])
    return [_stranger(row, last[row.address]) for row in shown if row.address in last]


def add_strangers(store: Store, addresses: Collection[str]) -> str:
    """Their mail shows on them at once, and the agent reads it next."""
    with writing(store, "") as change:
        query = select(correspondents).where(among(_correspondent.address, addresses), _NO_CONTACT)
        people = [Correspondent(*row) for row in change.connection.execute(query)]
        if not people:
            raise CrmError("They are a contact already, or their mail is gone.")
        name = people[0].name or people[0].address
        change.label = f"Add {name if len(people) == 1 else counted(len(people), 'contact')}"
        create_contacts(change, people)
    return change.label


def _relevance() -> ColumnElement[datetime]:
    """The sort key: when they last wrote, plus some days for each sign that they matter."""
    host = func.split_part(_correspondent.address, "@", 2)
    at_known_company = exists().where(company_domains.c.value == host)
    days = (
        7 * func.least(_correspondent.received, 8)
        + case((at_known_company, 90), else_=0)
        + case((_correspondent.name_is_own, 30), else_=0)
    )
    return _correspondent.last_received_at + func.make_interval(0, 0, 0, days)


def _last_messages(connection: Connection, addresses: list[str]) -> dict[str, AnyRow]:
    parties = message_parties.c
    query = (
        select(_correspondent.address, *messages.c["subject", "thread_id"])
        .join_from(
            correspondents,
            message_parties,
            (parties.address == _correspondent.address)
            & (parties.sent_at == _correspondent.last_received_at),
        )
        .join(messages, messages.c.id == parties.message_id)
        .where(
            among(_correspondent.address, addresses), messages.c.sender == _correspondent.address
        )
    )
    return {row.address: row for row in connection.execute(query)}


def _stranger(row: AnyRow, last: AnyRow) -> Stranger:
    name = row.name or name_from_address(row.address)
    return Stranger(
        row.address, name, row.received, row.last_received_at, last.subject, last.thread_id
    )
