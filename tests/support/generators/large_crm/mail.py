"""Threads between the founder and their contacts."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice

from crm_desktop.db.bulk import batches, copy_rows
from crm_desktop.db.tables.mail import message_parties, messages, own_addresses
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.mail import Mail, MailParty
from crm_desktop.domain.text import search_words
from crm_desktop.services.crm.mail.contacts_from_mail import update_correspondents
from crm_desktop.services.crm.mail.rows import MessageRow, PartyRow, prepare
from tests.support.generators.large_crm.maker import Maker
from tests.support.generators.large_crm.names import zipf
from tests.support.generators.large_crm.records import Contact
from tests.support.generators.mailbox import FOUNDER

MESSAGES, WITH_THE_BUSIEST = 1_000_000, 20_000

_ME = MailParty(FOUNDER, "Sam Rivera")
_TEXTS = 40_000  # Drawing and indexing prose take longer than storing it, so messages share these.


def make_mail(maker: Maker, contacts: list[Contact]) -> None:
    """The first of the contacts is by far the busiest."""
    change, own = maker.change, frozenset({FOUNDER})
    change.create(own_addresses, [{"id": derived_id("own", FOUNDER), "value": FOUNDER}])
    texts = [maker.prose.paragraphs(1, 1) for _ in range(maker.scaled(_TEXTS))]
    bodies = [(text, " ".join(search_words(text))) for text in texts]
    people = [MailParty(contact.address, contact.name) for contact in contacts]
    strangers = [MailParty(f"hello{n}@elsewhere.example", "") for n in range(maker.scaled(5000))]
    busiest = islice(_threads(maker, people[:1]), maker.scaled(WITH_THE_BUSIEST))
    mail = chain(busiest, _threads(maker, people[1:] + strangers))
    parties: list[PartyRow] = []
    for batch in batches(islice(mail, maker.scaled(MESSAGES))):
        prepared = [prepare(each, own) for each in batch]
        rows = [_with_body(each.message, *maker.rng.choice(bodies)) for each in prepared]
        change.create_unowned(messages, MessageRow._fields, rows)
        parties += (party for each in prepared for party in each.parties)
    copy_rows(change.connection, message_parties, PartyRow._fields, sorted(parties))
    update_correspondents(change.connection, parties)


def _with_body(row: MessageRow, body: str, words: str) -> MessageRow:
    return row._replace(body=body, words=f"{row.words} {words}")


def _threads(maker: Maker, people: list[MailParty]) -> Iterator[Mail]:
    rng, weights = maker.rng, zipf(len(people), 0.6)
    while True:
        other, third = rng.choices(people, cum_weights=weights, k=2)
        copied = (third,) if third != other and maker.chance(0.1) else ()
        sender, recipient = rng.sample((_ME, other), 2)
        root, subject, at = f"{maker.new_id()}@mail.example", maker.prose.subject(), maker.moment()
        for turn in range(rng.choice((1, 1, 2, 2, 3, 4, 7))):
            ids = (f"{turn}.{root}", root) if turn else (root, "")
            heading = f"Re: {subject}" if turn else subject
            yield Mail(*ids, at, sender, (recipient,), copied, (), heading, "")
            sender, recipient = recipient, sender
            at += timedelta(hours=rng.uniform(0.1, 48))
            if at > maker.change.at:
                break
