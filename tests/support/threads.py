"""Short threads for the readers of leads and introductions."""

from datetime import UTC, datetime, timedelta

from crm_desktop.domain.findings.correspondents import Founder
from crm_desktop.domain.findings.messages import Message
from crm_desktop.domain.mail import MailParty

ME = MailParty("ida@loom.example", "Ida Brandt")
FOUNDER = Founder(frozenset({"loom.example"}))
ANN = MailParty("ann@mill.example", "Ann Okafor")
BOB = MailParty("bob@guild.example", "Bob Tanaka")
START = datetime(2026, 5, 4, 9, tzinfo=UTC)


def mail(sender, text, *, to=None, cc=(), bcc=(), day=0, thread="t", subject="Hello"):
    return Message(
        id=f"{thread}{day}",
        thread_id=thread,
        sender=sender,
        to=tuple(to or [ANN if sender == ME else ME]),
        cc=tuple(cc),
        bcc=tuple(bcc),
        from_founder=sender == ME,
        sent_at=START + timedelta(day),
        subject=subject,
        text=text,
    )


def talk(*lines):
    """A thread with Ann, in which the founder's lines start with "me: "."""
    return [
        mail(ME if line.startswith("me: ") else ANN, line.removeprefix("me: "), day=day)
        for day, line in enumerate(lines)
    ]
