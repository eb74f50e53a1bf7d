"""The search of the palette and of the command line."""

from typing import NamedTuple

from sqlalchemy import exists, select, true

from crm_desktop.db.tables.mail import correspondents, message_parties, messages
from crm_desktop.db.tables.records import contact_emails
from crm_desktop.domain.names import name_from_address
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.reading import ActivityHit, describe_activities
from crm_desktop.services.crm.mail.strangers import Stranger
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind, is_under_rule
from crm_desktop.services.crm.search.mail import MailHit
from crm_desktop.services.crm.search.records import RecordHit, search_records
from crm_desktop.services.features.text_search.people import correspondent_matches
from crm_desktop.services.features.text_search.results import Kind, search

_SHORTEST_STRANGER = 3


class TextHits(NamedTuple):
    activities: list[ActivityHit]
    mail: list[MailHit]


def find_records(store: Store, typed: str, limit: int) -> list[RecordHit]:
    return search_records(store, typed, limit, archived_too=True)


def find_text(store: Store, typed: str, limit: int, *, has_records: bool) -> TextHits:
    """Searches activities and mail. Typos are tried in mail only if nothing else matched."""
    activities = search_activities(store, typed, limit)
    forgiving = not (has_records or activities)
    return TextHits(activities, search_mail(store, typed, limit, forgiving=forgiving))


def search_activities(store: Store, typed: str, limit: int) -> list[ActivityHit]:
    found = search(store, typed, limit, kinds=[Kind.ACTIVITY], forgiving=False)
    return describe_activities(store, {hit.id: hit.passage.text for hit in found.hits})


def search_mail(store: Store, typed: str, limit: int, *, forgiving: bool = False) -> list[MailHit]:
    found = search(store, typed, limit, kinds=[Kind.EMAIL], by_meaning=False, forgiving=forgiving)
    return [
        MailHit(hit.id, hit.thread_id, hit.title, hit.author, hit.at, hit.passage.text)
        for hit in found.hits
        if hit.thread_id
    ]


def find_strangers(store: Store, typed: str, limit: int) -> list[Stranger]:
    """Those of this name or address who wrote in and are no contact, the latest first."""
    if len(typed.strip()) < _SHORTEST_STRANGER:
        return []
    tally, party = correspondents.c, message_parties.c
    found = (
        select(*tally["address", "name", "received", "last_received_at"])
        .where(correspondent_matches(typed[:300]), tally.last_received_at.is_not(None))
        .where(~exists().where(contact_emails.c.value == tally.address))
        .where(~is_under_rule(AddressRuleKind.KEEP_OUT, tally.address))
        .order_by(tally.last_received_at.desc())
        .limit(limit)
        .subquery()
    )
    last = (
        select(*messages.c["subject", "thread_id"])
        .join(message_parties, party.message_id == messages.c.id)
        .where(party.address == found.c.address, party.sent_at == found.c.last_received_at)
        .limit(1)
        .lateral()
    )
    query = select(found, last).join_from(found, last, true())
    with store.transaction() as connection:
        rows = connection.execute(query.order_by(found.c.last_received_at.desc())).all()
    return [Stranger(a, name or name_from_address(a), *rest) for a, name, *rest in rows]
