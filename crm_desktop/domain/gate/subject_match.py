"""Whom a page is about."""

import re

from crm_desktop.domain.employers import employer_key, spells_domain
from crm_desktop.domain.evidence import Kind
from crm_desktop.domain.gate.types import Subject
from crm_desktop.domain.names import is_full_name, mentions, same_person
from crm_desktop.domain.profile_links import handle_of, link_key
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import holds_phrase, words
from crm_desktop.domain.web_pages import Origin, Page

_NAME_AND_EMPLOYER = {Origin.LINKEDIN: Kind.LINKEDIN, Origin.GITHUB: Kind.GITHUB}


def profile_kind(subject: Subject, page: Page) -> Kind | None:
    """The kind of evidence that this profile gives. None for a stranger or a namesake."""
    if shared_address(subject, page):
        return Kind.EMAIL_MATCH
    named, employed = _has_name(subject, page), _has_employer(subject, page)
    if named and employed:
        return _NAME_AND_EMPLOYER.get(page.origin, Kind.WEB_CLAIM)
    if named and link_key(page.url) in subject.profiles:
        return Kind.WEB_CLAIM
    return Kind.EMPLOYER_ONLY if employed else None


def shared_address(subject: Subject, page: Page) -> str | None:
    return min(page.addresses & subject.addresses, default=None)


def is_own_site(subject: Subject, page: Page) -> bool:
    """Not a subdomain, where a forum or a customer may write, nor a search engine's snippet."""
    return page.origin is Origin.SITE and page.host in subject.domains


def may_picture(subject: Subject, page: Page) -> bool:
    """Whether the page's picture is the subject's. A matching name is never enough."""
    if subject.kind is RecordKind.COMPANY:
        return is_own_site(subject, page)
    is_verified = link_key(page.url) in subject.profiles
    return page.is_profile and (is_verified or bool(shared_address(subject, page)))


def names(text: str, subject: Subject) -> bool:
    if subject.kind is RecordKind.COMPANY:
        return names_employer(text, subject)
    return mentions(text, subject.name)


def names_employer(text: str, subject: Subject) -> bool:
    spellings = (*map(employer_key, subject.employers), *subject.domains)
    return any(holds_phrase(text, each) for each in spellings if each)


def handle_spells(url: str, name: str) -> bool:
    """As "ann-lee-4b2a", "leeann" and "alee" spell Ann Lee."""
    if len(parts := words(name)) < 2:
        return False
    handle = re.sub(r"-[0-9a-f]*\d[0-9a-f]*$|\d+$", "", handle_of(url)[:200])
    given, family = parts[0], parts[-1]
    forms = "".join(parts), given + family, family + given, given[0] + family
    return "".join(words(handle)) in forms


def _has_name(subject: Subject, page: Page) -> bool:
    """In full on both sides: "Ann" and "A. Lee" could be anyone."""
    return is_full_name(subject.name) and any(
        is_full_name(name) and same_person(name, subject.name) for name in page.stated("name")
    )


def _has_employer(subject: Subject, page: Page) -> bool:
    known = set(map(employer_key, subject.employers)) - {""}
    return any(
        employer_key(stated) in known
        or any(stated == domain or spells_domain(stated, domain) for domain in subject.domains)
        for stated in page.employers
    )
