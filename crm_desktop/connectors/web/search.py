"""Web search, by Perplexity or by a SearXNG server."""

from pydantic import AliasChoices, Field

from crm_desktop.connectors.http import Service, Witness, bearer
from crm_desktop.connectors.web.json_replies import LARGEST, Reply, dated, read
from crm_desktop.domain.service_errors import NeedsPerson, Trouble
from crm_desktop.domain.web_pages import Origin, Page, host_of, profile_links, prose, statements

PERPLEXITY = "https://api.perplexity.ai"
MOST_RESULTS = 6
_LONGEST_SNIPPET = 1500


class _Result(Reply):
    url: str
    title: str = ""
    snippet: str = Field("", validation_alias=AliasChoices("snippet", "content"))
    date: str = Field("", validation_alias=AliasChoices("date", "publishedDate", "last_updated"))


class _Results(Reply):
    results: list[_Result]
    unresponsive_engines: tuple[object, ...] = ()


def perplexity(witness: Witness, key: str, query: str, site: str = "") -> list[Page]:
    asked = {"query": query, "max_results": MOST_RESULTS}
    body = asked | ({"search_domain_filter": [site]} if site else {})
    with Service("Perplexity", witness, seconds=20, headers=bearer(key)) as service:
        response = service.send("POST", f"{PERPLEXITY}/search", json=body, limit=LARGEST)
        return _pages(read(service, response, _Results))


def searxng(witness: Witness, server: str, query: str, site: str = "") -> list[Page]:
    """The founder chose the server, so it may well be on their own network."""
    asked = {"q": f"{query} site:{site}" if site else query, "format": "json"}
    with Service("SearXNG", witness, seconds=20) as service:
        response = service.send("GET", f"{server}/search", params=asked, limit=LARGEST)
        if response.status_code == 403:
            raise NeedsPerson("That SearXNG server gives no JSON. Add json to its search.formats.")
        found = read(service, response, _Results)
    if found.unresponsive_engines and not found.results:
        raise Trouble("SearXNG found nothing, but some of its search engines did not answer.")
    return _pages(found)


def _pages(found: _Results) -> list[Page]:
    on_web = (r for r in found.results if r.url.startswith(("http://", "https://")))
    return [
        Page(
            Origin.SEARCH,
            result.url,
            prose(result.title)[:200],
            dated(result.date),
            statements(profile_links([result.url])),
            prose(result.title[:200], result.snippet[:_LONGEST_SNIPPET]),
        )
        for result in on_web
        if host_of(result.url) and result.url.isprintable() and len(result.url) < 1000
    ][:MOST_RESULTS]
