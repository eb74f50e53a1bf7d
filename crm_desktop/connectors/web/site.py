"""Reads a company's own site, as far as its robots.txt allows: text, JSON-LD, links and logos."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urljoin, urlsplit

from protego import Protego
from selectolax.lexbor import LexborHTMLParser

from crm_desktop.connectors.http import RequestLogger, retry_after
from crm_desktop.connectors.web.json_replies import parse_source_date
from crm_desktop.connectors.web.safe_fetch import FetchForbidden, fetch
from crm_desktop.domain.html_depth import flatten_deep_html
from crm_desktop.domain.service_errors import RateLimited, ServiceError
from crm_desktop.domain.web_pages import (
    PageOrigin,
    WebPage,
    host_of,
    profile_links,
    prose,
    statements,
)

MOST_LINKS = 40

_INVISIBLE = "script, style, noscript, template, svg, iframe, select, [hidden]"
_BLOCKS = "p,div,li,td,th,dt,dd,br,h1,h2,h3,h4,h5,h6,section,article,header,footer,nav,figcaption"
_ORGANISATION = re.compile("Organization|Corporation|Business|Service$|Store$")
_SUMMARY = "meta[name=description i], meta[property='og:description']"
_OWN_ACCOUNTS = "footer a, header a, nav a, [class*=social] a, [class*=footer] a"
_ICONS = "apple-touch-icon", "icon"
_HOME = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?)?(/home|/index\.\w+)?/?", re.IGNORECASE)
_TEAM = re.compile(r"team|people|leadership|management|founders|staff", re.IGNORECASE)
_ABOUT = re.compile(r"about|company|contact|imprint|impressum", re.IGNORECASE)
_BREAK = "\ue000"  # Line ends in markup mean nothing, so a private character marks the real ones.

ROBOT = "crm-desktop"
LARGEST_PAGE = 2_000_000
_LARGEST_ROBOTS_TXT = 1_000_000
_HTML = ("text/html", "application/xhtml+xml")


def read_page(url: str, markup: str | bytes) -> WebPage:
    tree = _parsed(markup)
    owner = next((each for each in _json_ld_objects(tree) if _is_owner(each, url)), {})
    title = prose(node.text())[:200] if (node := tree.css_first("title")) else ""
    stated = statements(_stated_fields(tree, url, owner))
    logos, links = _logos(tree, url, owner), _own_links(tree, url)
    return WebPage(
        PageOrigin.SITE,
        url,
        title,
        parse_source_date(),
        stated,
        _visible_text(tree),
        pictures=logos,
        links=links,
    )


def _parsed(markup: str | bytes) -> LexborHTMLParser:
    if isinstance(markup, str):
        return LexborHTMLParser(flatten_deep_html(markup))
    # Latin-1 gives every byte back as it was, for the parser to decode.
    return LexborHTMLParser(
        flatten_deep_html(markup.decode("latin-1")).encode("latin-1"), encoding=True
    )


def _stated_fields(
    tree: LexborHTMLParser, url: str, owner: dict[str, Any]
) -> Iterator[tuple[str, str]]:
    description, accounts = _text(owner.get("description")), _texts(owner.get("sameAs"))
    if _HOME.fullmatch(urlsplit(url).path):  # Other pages describe themselves, and link to staff.
        description = description or _first(tree, _SUMMARY, "content")
        accounts += _link_urls(tree, url, _OWN_ACCOUNTS)
    yield "description", description
    yield "industry", _text(owner.get("industry"))
    yield "location", _location(owner.get("address") or owner.get("location"))
    yield from (link for link in profile_links(accounts) if link[0] == "links")


def _logos(tree: LexborHTMLParser, url: str, owner: dict[str, Any]) -> tuple[str, ...]:
    """Square ones first, since that is how they are shown."""
    found = [each for rel in _ICONS for each in _link_urls(tree, url, f"link[rel~={rel}]")]
    found += (
        _absolute_url(url, each) for each in (*_texts(owner.get("logo"), "url"), "/favicon.ico")
    )
    return tuple(each for each in found if each and not urlsplit(each).path.endswith(".svg"))


def team_page(home: WebPage) -> str | None:
    """The link that most likely lists the staff."""
    return next((link for link in home.links if _rank(link)[0] < 2), None)


def _own_links(tree: LexborHTMLParser, url: str) -> tuple[str, ...]:
    found = dict.fromkeys(_link_urls(tree, url, "a"))
    own = (each for each in found if host_of(each) == host_of(url) and each != url)
    return tuple(sorted((each for each in own if len(each) < 300), key=_rank))[:MOST_LINKS]


def _rank(link: str) -> tuple[int, int]:
    path = urlsplit(link).path
    return 0 if _TEAM.search(path) else 1 if _ABOUT.search(path) else 2, len(path)


def _visible_text(tree: LexborHTMLParser) -> str:
    for node in reversed(tree.css(_INVISIBLE)):
        node.decompose()
    for node in tree.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    text = tree.body.text() if tree.body else ""
    return prose(" ".join(text.split()).replace(_BREAK, "\n"))


def _json_ld_objects(tree: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    for script in tree.css("script[type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            for top in _as_list(json.loads(script.text())):
                if isinstance(top, dict):
                    things = [top, *_as_list(top.get("@graph"))]
                    yield from (each for each in things if isinstance(each, dict))


def _is_owner(thing: dict[str, Any], url: str) -> bool:
    """Whether this JSON-LD object is the site's own organisation, and not a customer or partner."""
    is_organisation = any(map(_ORGANISATION.search, _texts(thing.get("@type"))))
    return is_organisation and host_of(_text(thing.get("url")) or url) in ("", host_of(url))


def _location(address: Any) -> str:
    first = next(iter(_as_list(address)), None)
    if not isinstance(first, dict):
        return _text(first)
    parts = (_text(first.get(f"address{part}")) for part in ("Locality", "Region", "Country"))
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _texts(value: Any, key: str = "name") -> list[str]:
    values = (each.get(key) if isinstance(each, dict) else each for each in _as_list(value))
    return [each for each in values if isinstance(each, str)]


def _text(value: Any, key: str = "name") -> str:
    return next(iter(_texts(value, key)), "")


def _first(tree: LexborHTMLParser, selector: str, attribute: str) -> str:
    return next(filter(None, (node.attributes.get(attribute) for node in tree.css(selector))), "")


def _link_urls(tree: LexborHTMLParser, url: str, selector: str) -> list[str]:
    targets = filter(None, (node.attributes.get("href") for node in tree.css(selector)))
    return [address for target in targets if (address := _absolute_url(url, target))]


def _absolute_url(url: str, target: str) -> str:
    with suppress(ValueError):
        if (address := urldefrag(urljoin(url, target.strip())).url).startswith("http"):
            return address if address.isprintable() else ""
    return ""


class SiteReader:
    def __init__(self, log_request: RequestLogger) -> None:
        self._log_request = log_request
        self._rules: dict[str, Protego] = {}

    def page(self, url: str) -> WebPage:
        response = fetch(
            url, self._log_request, limit=LARGEST_PAGE, types=_HTML, permit=self.permit
        )
        if response.status_code == 429:
            raise RateLimited(f"{host_of(url)} asks for fewer requests.", retry_after(response))
        if not response.is_success:
            raise ServiceError(f"{host_of(url)} did not give the page ({response.status_code}).")
        return read_page(
            str(response.url), response.text if response.charset_encoding else response.content
        )

    def permit(self, url: str) -> None:
        address = urljoin(url, "/robots.txt")
        if address not in self._rules:
            self._rules[address] = self._read_rules(address)
        if not self._rules[address].can_fetch(url, ROBOT):
            raise FetchForbidden(f"The robots.txt of {host_of(url)} asks robots to stay out.")

    def _read_rules(self, address: str) -> Protego:
        """By RFC 9309, a missing file allows everything, and a failing server nothing."""
        response = fetch(address, self._log_request, limit=_LARGEST_ROBOTS_TXT)
        if response.is_server_error or response.status_code == 429:
            raise FetchForbidden(
                f"{host_of(address)} did not give its robots.txt, so it was not read."
            )
        return Protego.parse(response.text.lstrip("\ufeff") if response.is_success else "")
