"""Every request to a web source: profiles, searches, sites, pictures and the connection test.

Each is composed from the record, never by the agent.
"""

from dataclasses import replace
from functools import partial

from crm_desktop.connectors.web import context_dev, github, gravatar, linkdapi, search
from crm_desktop.connectors.web.site import Site, team_page
from crm_desktop.domain.gate.subject_match import shared_address
from crm_desktop.domain.profile_links import handle_of, social_url
from crm_desktop.domain.text import one_line
from crm_desktop.domain.web_pages import Page, host_of
from crm_desktop.host.sources.requests import Inquiry
from crm_desktop.services.features.sources import catalogue as sources

# Sources that do the same job, the preferred one first. Each is tested by that job.
SEARCH_ENGINES = {sources.SEARXNG: search.searxng, sources.PERPLEXITY: search.perplexity}
LINKEDIN_READERS = {sources.CONTEXT: context_dev.by_url, sources.RAPIDAPI: linkdapi.by_url}

_LONGEST_TERM = 80
NO_NAME = "Their name comes only from a stranger's mail, so it is not sent out."


def gravatar_profiles(lookup: Inquiry) -> list[Page]:
    found: list[Page] = []
    for address in lookup.known.addresses if lookup.first_on(sources.GRAVATAR) else ():
        call = partial(gravatar.profile, address=address)
        found += lookup.ask(sources.GRAVATAR, "Look up a profile by address", address, call)
    return found


def github_accounts(lookup: Inquiry) -> list[Page]:
    """The one on the record, else one with their address, else those with their name."""
    known, ask = lookup.known, partial(lookup.ask, sources.GITHUB)
    if not lookup.first_on(sources.GITHUB):
        return []
    for link in filter(None, map(social_url, known.links)):
        if host_of(link) == "github.com":
            return ask("Read an account", link, partial(github.account, login=handle_of(link)))
    for address in known.addresses:
        call = partial(github.search, text=address, within="email")
        hits = ask("Look up an account by address", address, call)
        if theirs := [page for page in hits if shared_address(known.subject, page)]:
            return theirs
    if not _has_name_and_employer(lookup):
        return []
    name = _term(known.name)
    return ask("Search for a name", name, partial(github.search, text=name, within="name"))


def search_person(lookup: Inquiry, site: str = "") -> list[Page]:
    known = lookup.known
    if not _has_name_and_employer(lookup):
        return []
    query = f'"{_term(known.name)}" {_term(known.employer or known.domain)}'
    return _search(
        lookup, "Search for a LinkedIn profile" if site else "Search for a person", query, site
    )


def search_company(lookup: Inquiry) -> list[Page]:
    query = f'"{_term(lookup.known.name)}" {lookup.known.domain}'.strip()
    return _search(lookup, "Search for a company", query)


def linkedin_candidates(lookup: Inquiry) -> list[Page]:
    results = search_person(lookup, "linkedin.com")
    if profiles := [page for page in results if page.stated("linkedin_url")]:
        return profiles
    if not _has_name_and_employer(lookup) or not lookup.first_on(sources.CONTEXT):
        return []
    known = lookup.known
    clues = _term(known.name), _term(known.employer), known.domain
    return lookup.ask(
        sources.CONTEXT,
        "Look up a profile by name",
        clues,
        lambda witness, key: context_dev.by_name(witness, key, *clues),
    )


def linkedin_profile(lookup: Inquiry, url: str) -> list[Page]:
    if not (source := lookup.first_on(*LINKEDIN_READERS)):
        return []
    read = partial(LINKEDIN_READERS[source], url=url)
    return lookup.ask(source, "Read a LinkedIn profile", url, read)


def site_page(lookup: Inquiry, url: str) -> list[Page]:
    if not lookup.first_on(sources.SITE):
        return []
    return lookup.ask(
        sources.SITE, "Read a company's site", url, lambda witness, _: [Site(witness).page(url)]
    )


def home_page(lookup: Inquiry) -> list[Page]:
    if not lookup.known.domain:
        lookup.note("The record has no company domain.")
        return []
    return site_page(lookup, f"https://{lookup.known.domain}/")


def team_pages(lookup: Inquiry, homes: list[Page]) -> list[Page]:
    return [page for url in filter(None, map(team_page, homes)) for page in site_page(lookup, url)]


def _search(lookup: Inquiry, purpose: str, query: str, site: str = "") -> list[Page]:
    if not (source := lookup.first_on(*SEARCH_ENGINES)):
        return []
    engine = partial(SEARCH_ENGINES[source], query=query, site=site)
    pages = lookup.ask(source, purpose, (query, site), engine)
    return [replace(page, searched_for=lookup.known.subject.id) for page in pages]


def _has_name_and_employer(lookup: Inquiry) -> bool:
    """Whether both name and employer are known. A name alone would find only namesakes."""
    known = lookup.known
    if not known.name:
        lookup.note(NO_NAME)
    elif not (known.employer or known.domain):
        lookup.note("Their employer is unknown, and a name alone finds only namesakes.")
    return bool(known.name and (known.employer or known.domain))


def _term(text: str) -> str:
    """A search term, without what a search engine would take for an operator."""
    return one_line(text.translate(dict.fromkeys(map(ord, '"!:<>'), " ")))[:_LONGEST_TERM]
