"""People from Context.dev. Its own match score is ignored: the gate decides who they are."""

from typing import Any

from crm_desktop.connectors.http import HttpService, RequestLogger, bearer
from crm_desktop.connectors.web.json_replies import (
    LARGEST_JSON,
    JsonReply,
    parse_reply,
    parse_source_date,
)
from crm_desktop.connectors.web.linkedin import LinkedinPosition, profile_page
from crm_desktop.domain.profile_links import linkedin_url
from crm_desktop.domain.service_errors import NeedsUserAction
from crm_desktop.domain.web_pages import WebPage

API = "https://api.context.dev/v1"


class _Day(JsonReply):
    year: int


class _Organisation(JsonReply):
    name: str = ""
    domain: str = ""


class _Role(JsonReply):
    title: str = ""
    organization: _Organisation = _Organisation()
    is_current: bool = False
    start_date: _Day | None = None
    end_date: _Day | None = None

    def job(self, *, is_current: bool) -> LinkedinPosition:
        end = self.end_date.year if self.end_date else "now" if is_current else "?"
        span = f"{self.start_date.year} to {end}" if self.start_date else ""
        return LinkedinPosition(
            self.title, self.organization.name, is_current, span, self.organization.domain
        )


class _Name(JsonReply):
    full: str = ""
    first: str = ""
    last: str = ""


class _Place(JsonReply):
    display: str = ""


class _Person(JsonReply):
    name: _Name = _Name()
    email: str = ""
    bio: str = ""
    avatar_url: str = ""
    location: _Place = _Place()
    social_urls: tuple[str, ...] = ()
    current_role_status: str = "unknown"
    current_role: _Role | None = None
    experience: tuple[_Role, ...] = ()
    checked_at: str = ""
    last_updated: str = ""


class _Match(JsonReply):
    person: _Person | None = None


class _Enriched(JsonReply):
    match: _Match


def by_url(log_request: RequestLogger, key: str, url: str) -> list[WebPage]:
    return _enrich(log_request, key, {"social_urls": [url]}, url)


def by_name(
    log_request: RequestLogger, key: str, name: str, employer: str, domain: str
) -> list[WebPage]:
    first, _, last = name.rpartition(" ")
    if not first:  # It needs both.
        return []
    company = {part: value for part, value in (("name", employer), ("domain", domain)) if value}
    return _enrich(log_request, key, {"name": {"first": first, "last": last}, "company": company})


def _enrich(
    log_request: RequestLogger, key: str, clues: dict[str, Any], asked: str = ""
) -> list[WebPage]:
    with HttpService("Context.dev", log_request, seconds=30, headers=bearer(key)) as service:
        response = service.send("POST", f"{API}/people/enrich", json=clues, limit=LARGEST_JSON)
        if response.status_code == 401:
            raise NeedsUserAction("Context.dev refused the key, or its credit has run out.")
        person = parse_reply(service, response, _Enriched).match.person
    url = person and next(filter(None, map(linkedin_url, person.social_urls)), asked)
    return [_page(person, url)] if person and url else []


def _page(person: _Person, url: str) -> WebPage:
    is_employed = person.current_role_status == "present"
    main = [person.current_role.job(is_current=True)] if person.current_role and is_employed else []
    jobs = main + [
        role.job(is_current=role.is_current and is_employed) for role in person.experience
    ]
    return profile_page(
        url,
        person.name.full or f"{person.name.first} {person.name.last}",
        parse_source_date(person.checked_at or person.last_updated),
        list(dict.fromkeys(jobs)),
        about=person.bio,
        location=person.location.display,
        picture=person.avatar_url,
        email=person.email,
        links=person.social_urls,
    )
