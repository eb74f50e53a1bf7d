"""What a quote from a message proves about a person."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from crm_desktop.domain.evidence import Evidence, Kind
from crm_desktop.domain.gate.types import Receipt, Refusal, Subject, holds_value, stored_form
from crm_desktop.domain.names import display_name, mentions
from crm_desktop.domain.quoting import own_spans
from crm_desktop.domain.signature import Signature, find_signature, proves
from crm_desktop.domain.text import words


@dataclass(frozen=True)
class Observation:
    """A message that the host gave to the agent."""

    id: UUID
    sender: str
    sender_name: str
    at: datetime
    subject: str
    text: str
    dmarc_failed: bool = False

    @property
    def from_line(self) -> str:
        return f"{self.sender_name} <{self.sender}>".lstrip()

    @cached_property
    def signature(self) -> Signature | None:
        return find_signature(self.text, self.sender_name, self.sender)


def check(subject: Subject, field: str, value: str, seen: Observation, quote: str) -> Receipt:
    """The receipt for a citation. Raises `Refusal` if it does not hold."""
    stored = stored_form(field, value)
    if quote not in seen.text and quote not in seen.from_line:
        raise Refusal("The quote is not in that message.")
    if not holds_value(quote, field, stored):
        raise Refusal("The value is not in the quote.")

    def receipt(kind: Kind, start: int | None, signer: str = "") -> Receipt:
        trusted = not seen.dmarc_failed
        evidence = Evidence(seen.id, kind, seen.sender, seen.at, stored, trusted)
        return Receipt(field, evidence, quote, start, signer)

    signature = seen.signature
    if seen.sender in subject.addresses:
        if signature and (start := seen.text.find(quote, signature.start, signature.end)) >= 0:
            if not proves(signature, field, value, quote):
                raise Refusal(f"The signature does not give that as a whole {field}.")
            return receipt(Kind.SIGNATURE, start, signature.signer)
        if field == "name" and quote in seen.from_line and _is_sender_name(stored, seen):
            return receipt(Kind.FROM_LINE, None)
    start = find_in_prose(seen, quote)
    if start < 0 or not mentions(quote, subject.name):
        raise Refusal("The quote is neither this person's own signature nor prose that names them.")
    return receipt(Kind.MESSAGE_CLAIM, start)


def _is_sender_name(name: str, seen: Observation) -> bool:
    return words(name) == words(display_name(seen.sender_name, seen.sender) or "")


def find_in_prose(seen: Observation, quote: str) -> int:
    """Where the sender wrote this in their own words, above their signature; else -1."""
    prose_end = seen.signature.start if seen.signature else len(seen.text)
    for start, end in own_spans(seen.text):
        if (found := seen.text.find(quote, start, min(end, prose_end))) >= 0:
            return found
    return -1
