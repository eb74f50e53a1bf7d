"""The host's checks on a commitment that a reader hands in.

A reader only points at a sentence and at a later message. Who owes whom and the due day are worked
out here, from the message itself.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from crm_desktop.domain.findings.deadlines import due_day
from crm_desktop.domain.findings.messages import Message, Sentence, own_sentences, plain_line
from crm_desktop.domain.gate.types import Refusal
from crm_desktop.domain.mail import MailParty
from crm_desktop.domain.text import words

LONGEST_QUOTE = 400

# The names that a sentence opens by addressing: "Hi Ana and Bo,", "Thanks, Ana!", "Ana: ...".
_GREETING = re.compile(
    r"(?:(?i:hi|hello|hey|dear|thanks|thank you|good \w+|and),? |@)?(?:(?:Mr|Mrs|Ms|Dr)\.? )?"
    r"(?P<names>[^\W\d][\w'-]*(?:(?: and | & |/| )[^\W\d][\w'-]*){0,2}?) ?(?:[,:!.–—]|- |$)"
)


@dataclass(frozen=True, slots=True)
class CitedCommitment:
    """What a reader hands in."""

    message_id: str
    quote: str
    fulfilled_by: str | None = None  # the id of a later message


@dataclass(frozen=True, slots=True)
class Commitment:
    message_id: str
    quote: str  # verbatim, and so with the line breaks of wrapped mail
    by_founder: bool
    contact: str  # the other side's address
    due_on: date | None


def check_commitment(message: Message, quote: str, is_own: Callable[[str], bool]) -> Commitment:
    """Raises Refusal. `is_own` says whether an address is the founder's."""
    if message.auto_reply:
        raise Refusal("An automatic reply promises nothing.")
    wanted = plain_line(quote)
    sentence = next((each for each in own_sentences(message) if each.text == wanted), None)
    if sentence is None or len(wanted) > LONGEST_QUOTE:
        raise Refusal("Quote one whole sentence or list item that the sender wrote.")
    return Commitment(
        message_id=message.id,
        quote=message.text[sentence.start : sentence.end],
        by_founder=message.from_founder,
        contact=_other_side(message, sentence, is_own),
        due_on=due_day(sentence.text, message.sent_at.date()),
    )


def check_fulfilment(commitment: Commitment, promise: Message, later: Message) -> None:
    """Raises Refusal. The commitment itself stands even then, as an open one."""
    if not may_fulfil(promise, later):
        raise Refusal("Only a later message from the one who promised can fulfil a promise.")
    is_to_contact = any(party.address == commitment.contact for party in later.recipients)
    if commitment.by_founder and not is_to_contact and later.thread_id != promise.thread_id:
        raise Refusal("That message did not go to the one who was promised.")


def may_fulfil(promise: Message, later: Message) -> bool:
    if later.auto_reply or later.sent_at <= promise.sent_at:
        return False
    if promise.from_founder:  # who may write from several addresses
        return later.from_founder
    return later.sender.address == promise.sender.address


def addressees(message: Message, sentence: Sentence) -> list[MailParty]:
    """The recipients last addressed by name, in the sentence or above it. Often none are."""
    for above in reversed(own_sentences(message)):
        if above.start <= sentence.start and (greeting := _GREETING.match(above.text)):
            names = set(words(greeting["names"])) - {"and"}
            named = [party for party in message.to + message.cc if names & _names_of(party)]
            if named and names <= set().union(*map(_names_of, named)):
                return named
    return []


def _names_of(party: MailParty) -> set[str]:
    return set(words(party.name or party.address.partition("@")[0]))


def _other_side(message: Message, sentence: Sentence, is_own: Callable[[str], bool]) -> str:
    named = addressees(message, sentence)
    if message.from_founder:
        others = [party for party in (*named, *message.recipients) if not is_own(party.address)]
        if not others:
            raise Refusal("The founder wrote this to nobody else.")
        return others[0].address
    # A greeting to a colleague does not shut out a founder who is in To as well.
    if named and not any(is_own(party.address) for party in (*named, *message.to)):
        raise Refusal("This was promised to someone other than the founder.")
    return message.sender.address
