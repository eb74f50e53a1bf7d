"""Every request to a web source: profiles, searches, sites, pictures and the connection test.

Each is composed from the record, never by the agent.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from crm_desktop.connectors.web import context_dev, github, gravatar, linkdapi, search
from crm_desktop.connectors.web.gravatar import avatar_url
from crm_desktop.connectors.web.pictures import fetch_picture
from crm_desktop.connectors.web.site import SiteReader, team_page
from crm_desktop.domain.gate.web import may_use_picture, shared_address
from crm_desktop.domain.profile_links import handle_of, social_url
from crm_desktop.domain.text import one_line
from crm_desktop.domain.web_pages import PageOrigin, WebPage, host_of
from crm_desktop.host.sources.requests import SourceCall, SourceLookup, call_source
from crm_desktop.services.core.request_log import request_recorder
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.sources import settings
from crm_desktop.services.features.sources import settings as sources
from crm_desktop.services.features.sources.settings import Source, source_state
from crm_desktop.services.features.sources.stored_results import (
    Photo,
    needs_photo,
    store_photo,
)

# Sources that do the same job, the preferred one first. Each is tested by that job.
SEARCH_ENGINES = {sources.SEARXNG: search.searxng, sources.PERPLEXITY: search.perplexity}
LINKEDIN_READERS = {sources.CONTEXT: context_dev.by_url, sources.RAPIDAPI: linkdapi.by_url}

_LONGEST_TERM = 80
NO_NAME = "Their name comes only from a stranger's mail, so it is not sent out."

_MOST_TRIES = 5
_SOURCES = {
    PageOrigin.SITE: (sources.SITE,),
    PageOrigin.LINKEDIN: tuple(LINKEDIN_READERS),
    PageOrigin.GITHUB: (sources.GITHUB,),
}

_PROFILE = "https://www.linkedin.com/in/williamhgates"
_TRIALS: dict[Source, SourceCall[object]] = {
    settings.SITE: lambda log_request, _: SiteReader(log_request).page("https://example.com/"),
    settings.GRAVATAR: partial(gravatar.profile, address="test@example.com"),
    settings.GITHUB: partial(github.account, login="octocat"),
    **{source: partial(search, query="example") for source, search in SEARCH_ENGINES.items()},
    **{source: partial(read, url=_PROFILE) for source, read in LINKEDIN_READERS.items()},
}


def gravatar_profiles(lookup: SourceLookup) -> list[WebPage]:
    found: list[WebPage] = []
    for address in lookup.known.addresses if lookup.first_on(sources.GRAVATAR) else ():
        call = partial(gravatar.profile, address=address)
        found += lookup.ask(sources.GRAVATAR, "Look up a profile by address", address, call)
    return found


def github_accounts(lookup: SourceLookup) -> list[WebPage]:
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


def search_person(lookup: SourceLookup, site: str = "") -> list[WebPage]:
    known = lookup.known
    if not _has_name_and_employer(lookup):
        return []
    query = f'"{_term(known.name)}" {_term(known.employer or known.domain)}'
    return _search(
        lookup, "Search for a LinkedIn profile" if site else "Search for a person", query, site
    )


def search_company(lookup: SourceLookup) -> list[WebPage]:
    query = f'"{_term(lookup.known.name)}" {lookup.known.domain}'.strip()
    return _search(lookup, "Search for a company", query)


def linkedin_candidates(lookup: SourceLookup) -> list[WebPage]:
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
        lambda log_request, key: context_dev.by_name(log_request, key, *clues),
    )


def linkedin_profile(lookup: SourceLookup, url: str) -> list[WebPage]:
    if not (source := lookup.first_on(*LINKEDIN_READERS)):
        return []
    read = partial(LINKEDIN_READERS[source], url=url)
    return lookup.ask(source, "Read a LinkedIn profile", url, read)


def site_page(lookup: SourceLookup, url: str) -> list[WebPage]:
    if not lookup.first_on(sources.SITE):
        return []
    return lookup.ask(
        sources.SITE,
        "Read a company's site",
        url,
        lambda log_request, _: [SiteReader(log_request).page(url)],
    )


def home_page(lookup: SourceLookup) -> list[WebPage]:
    if not lookup.known.domain:
        lookup.note("The record has no company domain.")
        return []
    return site_page(lookup, f"https://{lookup.known.domain}/")


def team_pages(lookup: SourceLookup, homes: list[WebPage]) -> list[WebPage]:
    return [page for url in filter(None, map(team_page, homes)) for page in site_page(lookup, url)]


def _search(lookup: SourceLookup, purpose: str, query: str, site: str = "") -> list[WebPage]:
    if not (source := lookup.first_on(*SEARCH_ENGINES)):
        return []
    engine = partial(SEARCH_ENGINES[source], query=query, site=site)
    pages = lookup.ask(source, purpose, (query, site), engine)
    return [replace(page, searched_for=lookup.known.subject.id) for page in pages]


def _has_name_and_employer(lookup: SourceLookup) -> bool:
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


def find_picture(lookup: SourceLookup) -> bool:
    """Fetches a photo or a logo from a page that is proved to be the record's own."""
    run, ref = lookup.run, lookup.known.subject.ref
    if (Photo, ref) in run.memo or not needs_photo(run.store, ref):
        lookup.note("The record has a picture, or the founder removed it.")
        return False
    for source, site, url in list(_candidates(lookup))[:_MOST_TRIES]:
        is_logo = source is sources.SITE
        recorder = request_recorder(run.store, "Fetch a logo" if is_logo else "Fetch a photo", ref)
        fetch = partial(
            fetch_picture, url, recorder, SiteReader(recorder).permit if is_logo else None
        )
        if png := lookup.attempt(source, fetch):
            run.memo[Photo, ref] = photo = Photo(png, site)
            run.writes.append(partial(store_photo, ref=ref, photo=photo))
            return True
    return False


def _candidates(lookup: SourceLookup) -> Iterator[tuple[Source, str, str]]:
    """GitHub comes last, since it draws a pattern for those who have no photo."""
    yield from _on_pages(lookup, PageOrigin.SITE)
    yield from _on_pages(lookup, PageOrigin.LINKEDIN)
    if sources.GRAVATAR in lookup.on:
        for address in lookup.known.addresses:
            yield sources.GRAVATAR, "gravatar.com", avatar_url(address)
    yield from _on_pages(lookup, PageOrigin.GITHUB)


def _on_pages(lookup: SourceLookup, origin: PageOrigin) -> Iterator[tuple[Source, str, str]]:
    subject = replace(lookup.known.subject, addresses=frozenset(lookup.known.addresses))
    source = next((each for each in _SOURCES[origin] if each in lookup.on), None)
    pages = (seen for seen in lookup.run.observations.values() if isinstance(seen, WebPage))
    theirs = (page for page in pages if page.origin is origin and may_use_picture(subject, page))
    if source and (page := next(theirs, None)):
        yield from ((source, page.host, url) for url in page.pictures)


def try_source(store: Store, source: Source) -> None:
    """The connection test: one real call, about no one in the CRM. Raises what went wrong."""
    call_source(store, source_state(store, source), f"Test {source.name}", None, _TRIALS[source])
