"""Conversations that hold each kind of finding, and the real pass over them."""

from datetime import UTC, datetime

from sqlalchemy import update

from crm_desktop.db.tables.accounts import accounts
from crm_desktop.db.tables.journal import change_sets
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.ids import new_id
from crm_desktop.host.findings import FindingsDispatcher
from crm_desktop.services.core.journal.writing import writing
from tests.support.mail import ANN, ME, exchange, exported, import_mail, mail
from tests.support.records import rows_of

BO = "Bo Ekdahl <bo@bolt.example>"
IDA = "Ida Marsh <ida@quarry.example>"
PROMISE = "I'll send you the churn report by Friday."
INTRODUCTION = "Sam, meet Bo Ekdahl, who runs purchasing at Bolt."
KINDS = "commitments", "introductions", "leads"


def promise(text=PROMISE, days_ago=20, **headers):
    return mail(ME, ANN, f"Hi Ann,\n\n{text}\n", subject="Churn", days_ago=days_ago, **headers)


def delivery(days_ago=18, **headers):
    text = "Hi Ann,\n\nAs promised, here is the churn report.\n"
    return mail(ME, ANN, text, subject="The numbers", days_ago=days_ago, **headers)


def introduction(days_ago=15, **headers):
    text = f"{INTRODUCTION}\n\nI will leave you two to it.\n"
    made = mail(ANN, ME, text, subject="Intro: Sam <> Bo", days_ago=days_ago, Cc=BO, **headers)
    return [made, mail(ME, BO, "Good to hear of you.", days_ago=days_ago - 1)]


def referral(days_ago=12):
    text = "Hello Sam,\n\nAnn Lee suggested that I write to you.\n"
    return mail("Cy Okafor <cy@crane.example>", ME, text, days_ago=days_ago)


def sale(days_ago=10):
    asking = "Could you send us pricing for 40 seats? We would like a demo too."
    first = mail(IDA, ME, asking, subject="Seats", days_ago=days_ago)
    price = "The price for 40 seats is $24,000 a year."
    reply = {"subject": "Re: Seats", "References": first["Message-ID"]}
    return [first, mail(ME, IDA, price, days_ago=days_ago - 1, **reply)]


def mailbox():
    return [*exchange(), promise(), delivery(), *introduction(), referral(), *sale()]


def read(store, *mails):
    if mails:
        import_mail(store, mails)
    totals = FindingsDispatcher(store).run_until_idle()
    assert not totals.setbacks
    return totals


def found(store):
    return {kind: exported(store, kind) for kind in KINDS}


def statuses(store, kind="commitments"):
    return [each["status"] for each in exported(store, kind)]


def received(*mails):
    """A server's word, without which a date that is a moment ahead is not believed."""
    for each in mails:
        each["Received"] = f"by mx.founder.example; {each['Date']}"
    return mails


def bring_live(store, mails):
    """As an account that was connected long ago would."""
    import_mail(store, mails)
    account = {"id": new_id(), "provider": "imap", "key": ME, "name": ME}
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    account |= {"settings": {}, "choices": {}, "signed_in_at": long_ago, "created_at": long_ago}
    with writing(store, "Connect", step=None) as change:
        change.create(accounts, [account])
        latest = max(rows_of(store, messages), key=lambda row: row.created_at).created_in
        regroup = update(change_sets).values(group_id=account["id"])
        change.connection.execute(regroup.where(change_sets.c.id == latest))
