"""What a column holds, going by its values alone."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import Enum, auto
from itertools import islice

from crm_desktop.domain.addresses import normalise_address
from crm_desktop.domain.employers import matches_domain
from crm_desktop.domain.phones import tidy_phone
from crm_desktop.domain.placeholders import is_placeholder
from crm_desktop.domain.profiles import linkedin_url
from crm_desktop.domain.text import words
from crm_desktop.domain.values import BadValue
from crm_desktop.intake.tables.cells import split_list, split_phones, yes_or_no
from crm_desktop.intake.tables.dates import parse_date_text, parse_time

SAMPLE_SIZE = 50

_MOST = 0.8  # a few stray values do not change what a column is
_DIALLED = re.compile(
    r"\+\d|\(\d|0\d{1,4}[ /-](?:\d[ -]?){6}|0\d(?:\.\d\d){4}|(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}"
)


class Content(Enum):
    NOTHING = auto()
    ADDRESSES = auto()
    PROFILES = auto()
    URLS = auto()
    TIMES = auto()
    DATES = auto()
    PHONES = auto()  # written as only a phone is
    DIGITS = auto()  # a phone, an id or an amount
    TICKS = auto()
    TEXT = auto()


def _are_phones(value: str) -> bool:
    return bool(_DIALLED.match(value) and tidy_phone(split_phones(value)[0]))


_TESTS: dict[Content, Callable[[str], object]] = {
    Content.ADDRESSES: lambda value: (
        "@" in value and all(" " not in one and normalise_address(one) for one in split_list(value))
    ),
    Content.PROFILES: lambda value: " " not in value and linkedin_url(value),
    Content.URLS: re.compile(r"(?:https?://|www\.)\S+").fullmatch,
    Content.TIMES: lambda value: parse_time(value) is not None,
    Content.DATES: parse_date_text,
    Content.PHONES: _are_phones,
    Content.DIGITS: re.compile(r"[-+(]?\d[-\d ,./()]{3,}").fullmatch,
    Content.TICKS: lambda value: len(value) > 1 and yes_or_no(value) is not None,
}


def content_of(values: Collection[str]) -> Content:
    sample = [value for value in islice(values, SAMPLE_SIZE) if not is_placeholder(value)]
    if not sample:
        return Content.TEXT if values else Content.NOTHING
    found = (content for content, test in _TESTS.items() if _most(_passes(test, v) for v in sample))
    return next(found, Content.TEXT)


def role_beside_addresses(pairs: Sequence[tuple[str, str]]) -> str | None:
    """The contact's field that these values are, if the address beside each spells it out."""
    roles = [_role(value, address) for value, address in pairs if value and "@" in address]
    best = max(filter(None, roles), key=roles.count, default=None)
    return best if 2 * roles.count(best) >= len(roles) else None


def _role(value: str, address: str) -> str | None:
    mailbox, _, domain = address.partition("@")
    said, spelled = words(value), re.findall("[a-z]{2,}", mailbox.lower())
    if not said or len(said) > 4 or not value[0].isupper():
        return None
    if len(said) > 1 and any(len(word) > 2 and word in mailbox.lower() for word in said):
        return "name"
    if len(spelled) == 2 and said[0] in spelled:
        return "first_name" if said[0] == spelled[0] else "last_name"
    return "employer" if matches_domain(value, domain.lower()) else None


def _passes(test: Callable[[str], object], value: str) -> bool:
    try:
        return bool(test(value))
    except BadValue:
        return False


def _most(answers: Iterable[bool]) -> bool:
    given = list(answers)
    return sum(given) >= _MOST * len(given)
