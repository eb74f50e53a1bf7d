"""One message from many sources is one, two messages are two, and a better copy repairs."""

import random
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

import pytest
from sqlalchemy import text

from crm_desktop.importers.run import run_import
from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.purge.address_rules import add_rules, list_rules, remove_rules
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.services.features.search import search_mail
from crm_desktop.services.features.undo import undo
from tests.support.mail import ANN, ME, contact, exported, import_mail, mail, signed, write_mbox
from tests.support.servers.imap_accounts import add_account, sync

pytest_plugins = ["tests.support.servers.imap_fixtures"]

BOB = "Bob Ray <bob@bolt.example>"
AT = datetime(2026, 3, 2, 10, tzinfo=UTC)
OFFER = "Our offer is 5000 a year.\nSee https://acme.example/offer for the terms."


def offer(body=OFFER, subject="Offer", hours=0, sender=ANN, to=ME, **headers):
    date = format_datetime(AT + timedelta(hours=hours))
    headers = {"Message_ID": "<1@acme>", "Date": date} | headers
    return mail(sender, to, body, subject=subject, **headers)


def stored(store, columns="subject, body, sent_at"):
    with store.transaction() as connection:
        return sorted(map(tuple, connection.execute(text(f"SELECT {columns} FROM messages"))))


def html_copy():
    message = offer()
    page = "<p>Our offer is <b>5000</b> a year.<p>See <a href='https://x.example'>this</a> for the"
    message.set_content(f"{page} terms.", subtype="html")
    return message


COPIES = [
    offer(),
    offer(f"{OFFER}\n______________\nDeals mailing list", "[deals] Offer"),
    offer(f"CAUTION: from outside.\n\n{OFFER.replace('acme', 'safelinks')}", "EXTERNAL: Offer"),
    offer(Received=f"by mx; {format_datetime(AT - timedelta(minutes=2))}"),
    html_copy(),
]
OTHERS = [
    offer(OFFER.replace("5000", "7000")),
    offer(OFFER.replace("year", "month")),
    offer("The build \x1b[31mfailed\x1b[0m."),
    offer(subject="Invoice"),
    offer(hours=7 * 24),
    offer(f"{OFFER}\nIt is withdrawn.", hours=3),
    offer(to=BOB),
]


@pytest.mark.parametrize("seed", range(4))
def test_order_and_batches_do_not_matter(store, seed):
    chance = random.Random(seed)
    everything = chance.sample(COPIES + OTHERS, len(COPIES + OTHERS))
    cut = chance.randrange(len(everything))
    added = sum(import_mail(store, some).added for some in (everything[:cut], everything[cut:]))
    assert added == len(stored(store)) == 1 + len(OTHERS)
    before = stored(store, "id, body, sent_at")
    assert import_mail(store, everything).known == len(everything)
    assert stored(store, "id, body, sent_at") == before


def test_the_second_message_is_known_after_the_first_has_gone(store):
    import_mail(store, [offer(), offer(subject="Invoice", hours=1)])
    with store.transaction() as connection:
        connection.execute(text("DELETE FROM messages WHERE subject = 'Offer'"))
    assert import_mail(store, [offer(subject="Invoice", hours=1)]).known == 1


def test_undo_takes_only_the_second_message(store):
    import_mail(store, [offer()])
    import_mail(store, [offer(), offer(subject="Invoice")])
    undo(store)
    assert stored(store, "subject") == [("Offer",)]


def test_an_account_brings_the_second_message_and_all_text(store, mailbox):
    inner = EmailMessage()
    inner.set_content("Signed and agreed.")
    inner.add_attachment(bytes(200_000), "application", "pdf", filename="terms.pdf")
    long = mail(ANN, ME, subject="Long")
    picture = f"<img src='data:image/png;base64,{'AAAA' * 800_000}'>"
    long.set_content(f"<p>Before.</p>{picture}<p>After.</p>", subtype="html")
    long.add_attachment("Last.", filename="ATT00001.txt")
    import_mail(store, [offer()])
    sealed = signed(mail(ANN, ME, subject="Sealed"), inner)
    mailbox.add("INBOX", COPIES[1], offer("Pay.", "Invoice", hours=50), sealed, long)
    add_account(store, mailbox.url)
    counts = sync(store)
    assert (counts.added, counts.known) == (3, 1)
    bodies = dict(stored(store, "subject, body"))
    assert (bodies["Invoice"], bodies["Sealed"]) == ("Pay.", "Signed and agreed.")
    assert bodies["Long"].split() == ["Before.", "After.", "Last."]


@pytest.mark.parametrize("message_id", ["<1@acme>", None])
def test_people_who_were_left_out_return(store, tmp_path, message_id):
    path = write_mbox(tmp_path, [offer(sender=ME, to=f"{BOB}, {ANN}", Message_ID=message_id)])
    for domain in ("bolt.example", "acme.example"):
        run_import(store, ImportRequest((path,), (ME,), without_domains=(domain,)))
        assert len(stored(store)) == 1
    assert contact(store, "bob@bolt.example")["name"] == "Bob Ray"
    (activity,) = exported(store, "activities")
    assert len(activity["contacts"]) == 2


def test_people_return_when_their_rule_is_lifted(store):
    shared = offer(sender=ME, to=f"{BOB}, {ANN}")
    add_rules(store, AddressRuleKind.KEEP_OUT, ["bolt.example"])
    for _ in range(2):
        import_mail(store, [shared])
        assert "bob" not in str(stored(store, "recipients"))
    remove_rules(store, list_rules(store))
    report = import_mail(store, [shared])
    assert (report.added, report.known, report.contacts) == (0, 1, 1)
    assert contact(store, "bob@bolt.example")["name"] == "Bob Ray"


@pytest.mark.parametrize("message_id", ["<1@acme>", None])
@pytest.mark.parametrize(
    "damage",
    [
        "subject = 'Off\ufffd\ufffdr'",
        "body = '', attachments = '{smime.p7m}'",
        "body = replace(body, 'é', '\ufffd')",
        "sent_at = 'epoch'",
        "sent_at = '2024-03-02 09:12:44.123456Z'",
    ],
)
def test_importing_again_repairs(store, damage, message_id):
    message = offer("Le café est prêt.", Message_ID=message_id)
    import_mail(store, [message])
    whole = "id, subject, body, sent_at, attachments, (SELECT max(sent_at) FROM message_parties)"
    before = stored(store, whole)
    with store.transaction() as connection:
        connection.execute(text(f"UPDATE messages SET {damage}".replace(":", r"\:")))
    assert import_mail(store, [message]).known == 1
    assert stored(store, whole) == before
    assert search_mail(store, "offer cafe", 5)
