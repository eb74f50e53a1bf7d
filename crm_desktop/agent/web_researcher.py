"""The built-in web researcher: claims facts from profiles and team pages, without a model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from crm_desktop.agent.rpc_client import HostClient
from crm_desktop.domain.names import mentions
from crm_desktop.domain.titles import names_a_role
from crm_desktop.domain.web_pages import PageOrigin, PageStatement, read_statement
from crm_desktop.protocol.rpc import RpcError
from crm_desktop.protocol.web import PageObservation, PageObservations, WebAssignment

MOST_CANDIDATES = 2  # Each one that is read may cost money.

_CLAIMED = {"title", "employer", "linkedin_url", "links"}
_CLAIMED_OF_COMPANY = {"description", "industry", "location", "links"}
_SEPARATOR = re.compile(r"\s*[,|·:]\s+|\s+[-\u2013\u2014]\s+")
_LONGEST_TITLE = 8  # words


def research_web(host: HostClient, params: dict[str, Any]) -> None:
    researcher = _Researcher(host, WebAssignment.model_validate(params))
    if researcher.task.is_company:
        researcher.research_company()
    else:
        researcher.research_person()


class _Researcher:
    def __init__(self, host: HostClient, task: WebAssignment) -> None:
        self._host, self.task = host, task
        self._blanks = set(task.blanks)

    def research_company(self) -> None:
        """Where a site's pages differ, the home page wins."""
        said: set[str] = set()
        for page in self._ask("enrich_company"):
            fields = {each.field for each in _statements(page)} & _CLAIMED_OF_COMPANY
            self._claim_fields(page, fields - said)
            said |= fields

    def research_person(self) -> None:
        """The free sources first, so that a paid one is asked only for what is left."""
        profiles = self._ask("find_contact_socials")
        theirs = [page for page in profiles if page.is_theirs]
        linked = [
            s.value for page in theirs for s in _statements(page) if s.field == "linkedin_url"
        ]
        for page in self._linkedin(linked):
            self._claim_fields(
                page, _CLAIMED if page.is_theirs else {"linkedin_url"} & self._blanks
            )
        for page in theirs:
            # These are seldom kept up to date, and name an employer by its handle.
            self._claim_fields(page, _CLAIMED & self._blanks | {"links"})
        if "title" in self._blanks:
            for page in self._ask("research_person", search=False):
                for title, quote in _titles(page.text, self.task.name):
                    self._claim(page, "title", title, quote)
        self._call("fetch_contact_photo")

    def _linkedin(self, linked: list[str]) -> list[PageObservation]:
        """The profile that is proved to be theirs, or else the candidates."""
        if linked or "linkedin_url" not in self.task.blanks:
            is_blank = "linkedin_url" in self.task.blanks
            return self._ask("get_linkedin_profile", url=linked[0] if is_blank else None)
        candidates = [
            page
            for page in self._ask("resolve_linkedin_profile")
            if mentions(page.text, self.task.name)
        ][:MOST_CANDIDATES]
        unread = []
        for page in candidates:
            is_read = page.origin == PageOrigin.LINKEDIN
            read = [page] if is_read else self._ask("get_linkedin_profile", url=page.url)
            if any(profile.is_theirs for profile in read):
                return read
            if not read:  # One that was read, and is not theirs, is a namesake's.
                unread.append(page)
        return unread

    def _claim_fields(self, page: PageObservation, fields: set[str]) -> None:
        for statement in _statements(page):
            if statement.field in fields:
                self._claim(page, *statement, statement.value)

    def _claim(self, page: PageObservation, field: str, value: str, quote: str) -> None:
        citations = [{"observation": str(page.id), "quote": quote}]
        if (
            self._call("record_fact", field=field, value=value, citations=citations)
            and page.is_theirs
        ):
            self._blanks.discard(field)

    def _ask(self, tool: str, **arguments: object) -> list[PageObservation]:
        answer = self._call(tool, **arguments)
        return PageObservations.model_validate(answer).observations if answer else []

    def _call(self, tool: str, **arguments: object) -> Any:
        with suppress(RpcError):  # The gate may refuse a claim.
            return self._host.call(tool, {"record": str(self.task.record), **arguments})
        return None


def _statements(page: PageObservation) -> list[PageStatement]:
    return list(map(read_statement, page.text.split("\n")[: page.stated]))


def _titles(text: str, name: str) -> Iterator[tuple[str, str]]:
    """A title that stands right after the name, on its line or the next, with the quote."""
    for line, below in pairwise([*text.split("\n"), ""]):
        who, *rest = _SEPARATOR.split(line, maxsplit=1)
        if len(who.split()) <= len(name.split()) + 2 and mentions(who, name):
            title, quote = (rest[0], line) if rest else (below, f"{line}\n{below}")
            if names_a_role(title) and len(title.split()) <= _LONGEST_TITLE:
                yield title, quote
                return
