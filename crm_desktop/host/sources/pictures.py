"""Finds a photo or a logo, among the places that are proved to be the record's own."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from crm_desktop.connectors.web.gravatar import avatar_url
from crm_desktop.connectors.web.pictures import fetch_picture
from crm_desktop.connectors.web.site import Site
from crm_desktop.domain.gate.subject_match import may_picture
from crm_desktop.domain.web_pages import Origin, Page
from crm_desktop.host.sources.lookups import LINKEDIN_READERS
from crm_desktop.host.sources.requests import Inquiry
from crm_desktop.services.core.request_log import witness
from crm_desktop.services.features.sources import catalogue as sources
from crm_desktop.services.features.sources.catalogue import Source
from crm_desktop.services.features.sources.stored_results import (
    Photo,
    needs_photo,
    store_photo,
)

_MOST_TRIES = 5
_SOURCES = {
    Origin.SITE: (sources.SITE,),
    Origin.LINKEDIN: tuple(LINKEDIN_READERS),
    Origin.GITHUB: (sources.GITHUB,),
}


def find_picture(lookup: Inquiry) -> bool:
    """Fetches a photo or a logo from a page that is proved to be the record's own."""
    run, ref = lookup.run, lookup.known.subject.ref
    if (Photo, ref) in run.memo or not needs_photo(run.store, ref):
        lookup.note("The record has a picture, or the founder removed it.")
        return False
    for source, site, url in list(_candidates(lookup))[:_MOST_TRIES]:
        is_logo = source is sources.SITE
        recorder = witness(run.store, "Fetch a logo" if is_logo else "Fetch a photo", ref)
        fetch = partial(fetch_picture, url, recorder, Site(recorder).permit if is_logo else None)
        if png := lookup.attempt(source, fetch):
            run.memo[Photo, ref] = photo = Photo(png, site)
            run.writes.append(partial(store_photo, ref=ref, photo=photo))
            return True
    return False


def _candidates(lookup: Inquiry) -> Iterator[tuple[Source, str, str]]:
    """GitHub comes last, since it draws a pattern for those who have no photo."""
    yield from _on_pages(lookup, Origin.SITE)
    yield from _on_pages(lookup, Origin.LINKEDIN)
    if sources.GRAVATAR in lookup.on:
        for address in lookup.known.addresses:
            yield sources.GRAVATAR, "gravatar.com", avatar_url(address)
    yield from _on_pages(lookup, Origin.GITHUB)


def _on_pages(lookup: Inquiry, origin: Origin) -> Iterator[tuple[Source, str, str]]:
    subject = replace(lookup.known.subject, addresses=frozenset(lookup.known.addresses))
    source = next((each for each in _SOURCES[origin] if each in lookup.on), None)
    pages = (seen for seen in lookup.run.observations.values() if isinstance(seen, Page))
    theirs = (page for page in pages if page.origin is origin and may_picture(subject, page))
    if source and (page := next(theirs, None)):
        yield from ((source, page.host, url) for url in page.pictures)
