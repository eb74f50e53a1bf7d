"""`WebPage`: a page, a profile or a search result that a web source returned."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.profile_links import linkedin_url, social_url
from crm_desktop.domain.text import one_line

LONGEST_PROSE = 20_000
LONGEST_STATEMENT = 1000
MOST_STATEMENTS = 60

_LABELS = {"linkedin_url": "LinkedIn", "links": "Link", "past_job": "Past job"}
_FIELDS = {label: field for field, label in _LABELS.items()}


class PageOrigin(StrEnum):
    SITE = auto()
    SEARCH = auto()
    GITHUB = auto()
    GRAVATAR = auto()
    LINKEDIN = auto()


class PageStatement(NamedTuple):
    """A whole field of a profile, or of a page's own metadata."""

    field: str
    value: str

    @property
    def line(self) -> str:
        return f"{_LABELS.get(self.field) or self.field.capitalize()}: {self.value}"


@dataclass(frozen=True)
class WebPage:
    origin: PageOrigin
    url: str
    title: str
    at: datetime
    statements: tuple[PageStatement, ...] = ()
    prose: str = ""
    addresses: frozenset[str] = frozenset()  # those that the profile carries
    employers: tuple[str, ...] = ()  # names and domains, past ones too
    pictures: tuple[str, ...] = ()  # the best first
    links: tuple[str, ...] = ()  # to other pages of the same site
    searched_for: UUID | None = None  # the record whose search gave this result

    @cached_property
    def id(self) -> UUID:
        return derived_id(self.origin, self.url, self.text, self.at.date(), self.searched_for)

    @cached_property
    def text(self) -> str:
        """A line for each statement, then the prose."""
        return "".join(f"{each.line}\n" for each in self.statements) + self.prose

    @property
    def prose_start(self) -> int:
        return len(self.text) - len(self.prose)

    @property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def is_profile(self) -> bool:
        return self.origin not in (PageOrigin.SITE, PageOrigin.SEARCH)

    def stated(self, field: str) -> list[str]:
        return [each.value for each in self.statements if each.field == field]


def host_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def statements(pairs: Iterable[tuple[str, str | None]]) -> tuple[PageStatement, ...]:
    """Each on one line, so that no value can pose as another field. Blanks are left out."""
    tidy = (PageStatement(field, one_line(value or "")) for field, value in pairs)
    kept = (each for each in tidy if 0 < len(each.value) <= LONGEST_STATEMENT)
    return tuple(dict.fromkeys(kept))[:MOST_STATEMENTS]


def read_statement(line: str) -> PageStatement:
    label, _, value = line.partition(": ")
    return PageStatement(_FIELDS.get(label, label.lower()), value)


def prose(*parts: str | None) -> str:
    lines = (line for part in parts for line in (part or "").splitlines())
    return "\n".join(filter(None, map(one_line, lines)))[:LONGEST_PROSE]


def profile_links(urls: Iterable[str | None]) -> Iterator[tuple[str, str]]:
    """The (field, value) of each that is an account on a well-known network."""
    for url in filter(None, urls):
        if host_of(url).endswith("linkedin.com") and (profile := linkedin_url(url)):
            yield "linkedin_url", profile
        elif account := social_url(url):
            yield "links", account
