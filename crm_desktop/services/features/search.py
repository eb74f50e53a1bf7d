"""Short lists of one sort of hit each, as the palette and the command line show them."""

from sqlalchemy import exists, select, true

from crm_desktop.db.tables.mail import correspondents, message_parties, messages
from crm_desktop.db.tables.records import contact_emails
from crm_desktop.domain.names import name_from_address
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.activities.reading import ActivityHit, describe_activities
from crm_desktop.services.crm.mail.strangers import Stranger
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind, is_under_rule
from crm_desktop.services.crm.search.records import RecordHit, search_records
from crm_desktop.services.features.text_search.people import correspondent_matches
from crm_desktop.services.features.text_search.results import HitKind, TextHit, search

_SHORTEST_STRANGER = 3


def find_records(store: Store, typed: str, limit: int) -> list[RecordHit]:
    return search_records(store, typed, limit, archived_too=True)


def search_activities(store: Store, typed: str, limit: int) -> list[ActivityHit]:
    found = search(store, typed, limit, kinds=[HitKind.ACTIVITY], forgiving=False)
    return describe_activities(store, {hit.id: hit.passage.text for hit in found.hits})


def search_mail(store: Store, typed: str, limit: int) -> list[TextHit]:
    """By its words alone."""
    found = search(store, typed, limit, kinds=[HitKind.EMAIL], by_meaning=False, forgiving=False)
    return list(found.hits)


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
