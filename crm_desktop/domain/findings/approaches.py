"""How a stranger came to the founder, by which strangers are ranked, and the host's check of it."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

from crm_desktop.domain.findings.correspondents import BadFinding, Directory, check_quote
from crm_desktop.domain.findings.messages import Message


class ApproachKind(StrEnum):
    INQUIRY = auto()
    COLD = auto()


@dataclass(frozen=True, slots=True)
class Approach:
    kind: ApproachKind
    message_id: str
    quote: str


def check_approach(approach: Approach, message: Message, directory: Directory) -> Approach:
    """Raises `BadFinding` unless the quote is from one of the sender's first messages."""
    sender = None if message.from_founder else directory.get(message.sender.address)
    if (
        approach.message_id != message.id
        or not sender
        or message.id not in sender.first_message_ids
    ):
        raise BadFinding("The message is not among a stranger's first.")
    return replace(approach, quote=check_quote(message, approach.quote))
