"""The Test of a source: one real call, about no one in the CRM."""

from functools import partial

from crm_desktop.connectors.web import github, gravatar
from crm_desktop.connectors.web.site import Site
from crm_desktop.host.sources.lookups import LINKEDIN_READERS, SEARCH_ENGINES
from crm_desktop.host.sources.requests import Call, call_source
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.sources import catalogue
from crm_desktop.services.features.sources.catalogue import Source
from crm_desktop.services.features.sources.settings import source_state

_PROFILE = "https://www.linkedin.com/in/williamhgates"
_TRIALS: dict[Source, Call[object]] = {
    catalogue.SITE: lambda witness, _: Site(witness).page("https://example.com/"),
    catalogue.GRAVATAR: partial(gravatar.profile, address="test@example.com"),
    catalogue.GITHUB: partial(github.account, login="octocat"),
    **{source: partial(search, query="example") for source, search in SEARCH_ENGINES.items()},
    **{source: partial(read, url=_PROFILE) for source, read in LINKEDIN_READERS.items()},
}


def try_source(store: Store, source: Source) -> None:
    """The connection test: one real call, about no one in the CRM. Raises what went wrong."""
    call_source(store, source_state(store, source), f"Test {source.name}", None, _TRIALS[source])
