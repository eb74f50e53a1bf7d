"""The gate's inputs and results, and the checks that a quote holds a value."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from crm_desktop.domain.claims import LINKS, PHONE
from crm_desktop.domain.evidence import Evidence
from crm_desktop.domain.phones import digits, phone_tail, tidy_phone
from crm_desktop.domain.profile_links import linkedin_url, social_url
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.text import holds_phrase, one_line, words

_URL_FORMS = {"linkedin_url": linkedin_url, LINKS: social_url}
_STORED_FORMS: dict[str, Callable[[str], str | None]] = {PHONE: tidy_phone, **_URL_FORMS}
_LABELLED = re.compile(r"([^:\n|·•]{2,60}):[ \n]?([^\n|·•]+)")


class Refusal(Exception):
    """Why a citation proves nothing, in words that the agent can act on."""


@dataclass(frozen=True)
class Subject:
    """The person or company that a claim is about."""

    id: UUID
    name: str
    addresses: frozenset[str]
    kind: RecordKind = RecordKind.CONTACT
    # Only pages are judged by these. For a company they are its own name and domains.
    employers: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    profiles: frozenset[str] = frozenset()  # the `link_key` of each applied or typed profile

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.id)


class PageExcerpt(NamedTuple):
    """The part of a page that is kept with a quote, so that its receipt reads offline."""

    url: str
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Receipt:
    """A citation that passed, with the kind that the host derived for it."""

    field: str
    evidence: Evidence
    quote: str
    quote_start: int | None  # in the message's or the excerpt's text; none for a From line
    signer: str = ""
    excerpt: PageExcerpt | None = None
    address: str | None = None  # of the contact, if it is what ties a profile to them
    about: Ref | None = None  # none for the contact whose run it is


def stored_form(field: str, value: str) -> str:
    stored = _STORED_FORMS.get(field, one_line)(value)
    if not stored or not words(stored):
        raise Refusal(f"That is not a {field}.")
    return stored


def holds_value(quote: str, field: str, value: str) -> bool:
    if field == PHONE:
        return _holds_phone(digits(quote), value)
    if field in _URL_FORMS:
        return any(_URL_FORMS[field](part) == value for part in quote.split())
    if field == "name":  # "LEE, Ann" spells "Ann Lee"
        return set(words(value)) <= set(words(quote))
    return holds_phrase(quote, value)


def _holds_phone(quoted_digits: str, phone: str) -> bool:
    """The stored form may drop a trunk prefix, but may add no country code or extension."""
    remaining = iter(quoted_digits)
    is_in_order = all(digit in remaining for digit in digits(phone))
    return is_in_order and phone_tail(phone) in quoted_digits


def is_labelled(text: str, quoted: range, label: str, value: str) -> bool:
    """Whether the quote sits on a whole segment that reads "Label: value"."""
    return any(
        words(segment[1]) == words(label) and words(segment[2]) == words(value)
        for segment in _LABELLED.finditer(text)
        if segment.start(2) < quoted.stop and quoted.start < segment.end(2)
    )
