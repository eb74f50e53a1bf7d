"""Tells a company's own domain from its page on a host that many share."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from crm_desktop.domain.addresses import company_name_from_domain, normalise_domain
from crm_desktop.domain.employers import employer_key, matches_domain, spells_domain
from crm_desktop.domain.text import words
from crm_desktop.domain.values import parse_domain, parse_url

# Under any ending, as yelp.com and yelp.co.uk.
_BRANDS = """
    airbnb alibaba aliexpress amazon angellist behance bitbucket calendly capterra crunchbase
    deliveroo doordash dribbble ebay etsy eventbrite facebook fiverr flickr foursquare github gitlab
    glassdoor gofundme google grubhub houzz indiegogo instagram kickstarter linkedin meetup nextdoor
    opentable patreon pinterest pitchbook producthunt reddit soundcloud spotify tiktok tripadvisor
    trustpilot twitter ubereats upwork vimeo wellfound whatsapp wikipedia xing ycombinator
    yellowpages yelp youtube zoominfo
"""
_HOSTS = """
    about.me angel.co apps.apple.com apps.microsoft.com apps.shopify.com beacons.ai bio.link bit.ly
    booking.com bsky.app campsite.bio discord.com discord.gg fb.com fb.me g.co g.page g2.com goo.gl
    huggingface.co indeed.com instagr.am itunes.apple.com ko-fi.com linkin.bio linktr.ee lnk.bio
    lnkd.in m.me maps.apple.com medium.com notion.so podcasts.apple.com t.co t.me taplink.cc
    threads.com threads.net tinyurl.com twitch.tv vk.com wa.me weibo.com x.com yell.com youtu.be
"""
_SHARED_HOST = re.compile(
    rf"(?:.+\.)?(?:(?:{'|'.join(_BRANDS.split())})(?:\.com?)?\.\w+"
    rf"|{'|'.join(map(re.escape, _HOSTS.split()))})"
)
_ACCOUNT_PATH = re.compile(
    r"/(?:[@~]\w|(?:apps?|biz|business(?:es)?|channel|compan(?:y|ies)|groups?|listings?|members?"
    r"|orgs?|people|profiles?|sellers?|shops?|stores?|u|users?|vendors?|view)/"
    r"(?!about|contact|index)[^/?]|profile\S*\?)"
)


def parse_website(text: str) -> str:
    """A bare domain; or the whole address if it has a path, for `split_websites` to judge."""
    domain = parse_domain(text)
    has_path = re.search(r"(?<![/:])/[^/]", text) and not re.search(r"\s", text.strip())
    return parse_url(text) if has_path else domain


def split_websites(name: str, sites: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The domains and the links of a company of this name."""
    domains, links = [], []
    for site in sites:
        host = (normalise_domain(site) or site) if "/" in site else site
        if _is_page(name, host, _path(site)):
            links.append(site if "/" in site else f"https://{site}")
        else:
            domains.append(host)
    return tuple(domains), tuple(links)


def name_from_page(url: str) -> str:
    """A guess, for a company of which nothing but a page is known."""
    parts = urlsplit(url)
    last = " ".join(words(unquote(f"{parts.path.rstrip('/').rpartition('/')[2]} {parts.query}")))
    return last.title() or company_name_from_domain(parts.hostname or url)


def _path(site: str) -> str:
    return unquote(site.partition("://")[2].partition("/")[2]).lower()


def _is_page(name: str, host: str, path: str) -> bool:
    if _SHARED_HOST.fullmatch(host):
        is_the_host = spells_domain(name, host) or (not path and matches_domain(name, host))
        return not is_the_host if name else bool(path)
    if not path or (name and matches_domain(name, host)):
        return False
    letters = "".join(words(path))
    is_named = any(len(part) > 3 and part in letters for part in employer_key(name).split())
    return is_named or bool(_ACCOUNT_PATH.match(f"/{path}"))
