"""People from Context.dev. Its own match score is ignored: the gate decides who they are."""

from typing import Any

from crm_desktop.connectors.http import Service, Witness, bearer
from crm_desktop.connectors.web.json_replies import LARGEST, Reply, dated, read
from crm_desktop.connectors.web.linkedin import Job, profile_page
from crm_desktop.domain.profile_links import linkedin_url
from crm_desktop.domain.service_errors import NeedsPerson
from crm_desktop.domain.web_pages import Page

API = "https://api.context.dev/v1"


class _Day(Reply):
    year: int


class _Organisation(Reply):
    name: str = ""
    domain: str = ""


class _Role(Reply):
    title: str = ""
    organization: _Organisation = _Organisation()
    is_current: bool = False
    start_date: _Day | None = None
    end_date: _Day | None = None

    def job(self, *, is_current: bool) -> Job:
        end = self.end_date.year if self.end_date else "now" if is_current else "?"
        span = f"{self.start_date.year} to {end}" if self.start_date else ""
        return Job(self.title, self.organization.name, is_current, span, self.organization.domain)


class _Name(Reply):
    full: str = ""
    first: str = ""
    last: str = ""


class _Place(Reply):
    display: str = ""


class _Person(Reply):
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


class _Match(Reply):
    person: _Person | None = None


class _Enriched(Reply):
    match: _Match


def by_url(witness: Witness, key: str, url: str) -> list[Page]:
    return _enrich(witness, key, {"social_urls": [url]}, url)


def by_name(witness: Witness, key: str, name: str, employer: str, domain: str) -> list[Page]:
    first, _, last = name.rpartition(" ")
    if not first:  # It needs both.
        return []
    company = {part: value for part, value in (("name", employer), ("domain", domain)) if value}
    return _enrich(witness, key, {"name": {"first": first, "last": last}, "company": company})


def _enrich(witness: Witness, key: str, clues: dict[str, Any], asked: str = "") -> list[Page]:
    with Service("Context.dev", witness, seconds=30, headers=bearer(key)) as service:
        response = service.send("POST", f"{API}/people/enrich", json=clues, limit=LARGEST)
        if response.status_code == 401:
            raise NeedsPerson("Context.dev refused the key, or its credit has run out.")
        person = read(service, response, _Enriched).match.person
    url = person and next(filter(None, map(linkedin_url, person.social_urls)), asked)
    return [_page(person, url)] if person and url else []


def _page(person: _Person, url: str) -> Page:
    is_employed = person.current_role_status == "present"
    main = [person.current_role.job(is_current=True)] if person.current_role and is_employed else []
    jobs = main + [
        role.job(is_current=role.is_current and is_employed) for role in person.experience
    ]
    return profile_page(
        url,
        person.name.full or f"{person.name.first} {person.name.last}",
        dated(person.checked_at or person.last_updated),
        list(dict.fromkeys(jobs)),
        about=person.bio,
        location=person.location.display,
        picture=person.avatar_url,
        email=person.email,
        links=person.social_urls,
    )
