"""Messages between the founder and a few people, as the readers of findings take them."""

from datetime import datetime, timedelta, timezone
from itertools import count

from crm_desktop.domain.findings.messages import Message
from crm_desktop.domain.mail import MailParty

FOUNDER = MailParty("ida@kiln.example", "Ida Brandt")
OSCAR = MailParty("oscar@tiles.example", "Oscar Lund")
MINA = MailParty("mina@tiles.example", "Mina Sato")
# A Wednesday evening in Los Angeles, and already Thursday in UTC.
START = datetime(2025, 3, 12, 20, 0, tzinfo=timezone(timedelta(hours=-7)))

_numbers = count()


def is_own(address):
    return address == FOUNDER.address


def message(text, *, sender=FOUNDER, to=None, cc=(), days=0, thread="t", subject="", **rest):
    return Message(
        id=f"{next(_numbers)}@test.example",
        thread_id=thread,
        sender=sender,
        to=((OSCAR if sender == FOUNDER else FOUNDER),) if to is None else tuple(to),
        cc=tuple(cc),
        bcc=(),
        from_founder=sender == FOUNDER,
        sent_at=START + timedelta(days=days),
        subject=subject,
        text=text,
        **rest,
    )
