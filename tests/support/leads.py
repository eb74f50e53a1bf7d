"""Real mail with given deal signals, so that tests of leads do not depend on a reader."""

from decimal import Decimal

from sqlalchemy import select

from crm_desktop.db.tables.behaviour import with_id
from crm_desktop.db.tables.findings import deal_signals
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.findings.correspondents import organisation_of
from crm_desktop.domain.findings.signals import Topic
from crm_desktop.domain.ownership import Actor
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.features.deal_suggestions import deal_suggestions
from crm_desktop.services.features.leads import waiting_leads
from tests.support.mail import ME, import_mail, mail

IDA = "Ida Berg <ida@fjord.example>"
VIC = "Vic Oduya <vic@northcap.example>"


def store_finding(store, table, sender, to, quote, row, *, days_ago, subject="Seats"):
    root = f"<{subject}@thread.example>"
    message = mail(sender, to, quote, subject=subject, days_ago=days_ago, References=root)
    import_mail(store, [message])
    with writing(store, "Read mail", Actor.AGENT, step=None) as change:
        is_it = messages.c.message_id == message["Message-ID"].strip("<>")
        message_id = change.connection.scalar(select(messages.c.id).where(is_it))
        found = {"message_id": message_id, "quote": quote, "by_model": True}
        change.create(table, [with_id(table, found | row)])


def signal(store, topic, quote, days_ago, *, who=IDA, ours=False, amount=None, close_on=None):
    address = who.partition("<")[2].rstrip(">")
    row = {
        "organisation": organisation_of(address),
        "topic": topic.value,
        "from_us": ours,
        "amount": amount and Decimal(amount),
        "currency": amount and "USD",
        "close_on": close_on,
    }
    parties = (ME, who) if ours else (who, ME)
    subject = row["organisation"].replace("@", ".")
    store_finding(store, deal_signals, *parties, quote, row, days_ago=days_ago, subject=subject)


def inquiry(store, days_ago=60, who=IDA):
    signal(store, Topic.INQUIRY, "What would 40 seats cost us?", days_ago, who=who)


def sale(store):
    inquiry(store)
    signal(store, Topic.PRICE, "That comes to $12,000 a year.", 55, ours=True, amount=12_000)
    signal(store, Topic.PROPOSAL, "Our order form is attached.", 50, ours=True)


def investment(store):
    signal(store, Topic.RAISING, "We are raising our seed round.", 90, who=VIC, ours=True)
    signal(store, Topic.INVESTOR, "Our fund leads seed rounds.", 89, who=VIC)
    signal(store, Topic.INVESTMENT, "We would put in $750k.", 80, who=VIC, amount=750_000)
    signal(store, Topic.WON, "The wire went out today.", 70, who=VIC)


def leads(store):
    with store.transaction() as connection:
        return {each.name: each.summary for each in waiting_leads(connection)}


def suggestions(store):
    with store.transaction() as connection:
        return {each.deal.name: each.summary for each in deal_suggestions(connection)}
