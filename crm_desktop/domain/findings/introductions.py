"""Who introduced whom to the founder, and the host's check of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from crm_desktop.domain.findings.correspondents import (
    BadFinding,
    Directory,
    Founder,
    check_quote,
    is_named,
)
from crm_desktop.domain.findings.messages import Message


@dataclass(frozen=True, slots=True)
class Introduction:
    """As a reader hands it in. The two people are addresses."""

    introducer: str
    person: str
    message_id: str
    quote: str


@dataclass(frozen=True, slots=True)
class CheckedIntroduction:
    introducer: str
    person: str
    message_id: str
    quote: str
    sent_at: datetime
    is_proved: bool  # by the introducer's own message: applied, where others are suggested


def check_introduction(
    found: Introduction, message: Message, founder: Founder, directory: Directory
) -> CheckedIntroduction:
    """Raises `BadFinding` unless the message bears the introduction out."""
    if found.message_id != message.id:
        raise BadFinding("The introduction cites another message.")
    quote = check_quote(message, found.quote)
    person, introducer = directory.get(found.person), directory.get(found.introducer)
    if not person or not introducer or person == introducer:
        raise BadFinding("An introduction joins two different correspondents.")
    if not founder.is_outside(person.party):
        raise BadFinding("The person introduced is on the founder's own side.")
    if message.id not in person.first_message_ids:
        raise BadFinding("The message is not among the first with that person.")
    is_proved = message.sender.address == found.introducer
    if is_proved and message.from_founder:
        raise BadFinding("The founder is not their own introducer.")
    if not is_proved and not is_named(introducer.party, quote):
        raise BadFinding("The introducer neither sent the message nor is named in the quote.")
    return CheckedIntroduction(
        found.introducer, found.person, message.id, quote, message.sent_at, is_proved
    )


def best_introductions(found: Iterable[CheckedIntroduction]) -> list[CheckedIntroduction]:
    """One for each person: proved before suggested, and then the earliest."""
    best: dict[str, CheckedIntroduction] = {}
    for each in sorted(
        found, key=lambda i: (not i.is_proved, i.sent_at, i.message_id, i.introducer, i.quote)
    ):
        best.setdefault(each.person, each)
    return [best[person] for person in sorted(best)]
