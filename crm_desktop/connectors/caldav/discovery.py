"""From a server's address to the founder's calendars (RFC 6764)."""

from contextlib import suppress
from typing import NamedTuple

import httpx

from crm_desktop.connectors.caldav.dav import Dav, Declined, Resource
from crm_desktop.domain.trouble import Trouble

_OF_A_CALENDAR = "d:resourcetype", "d:displayname", "c:supported-calendar-component-set"
_PRINCIPAL, _HOME = "d:current-user-principal", "c:calendar-home-set"
_ADDRESSES, _OWNER = "c:calendar-user-address-set", "d:owner"


class Home(NamedTuple):
    places: list[httpx.URL]  # each holds calendars, or is one
    addresses: list[str]
    principal: httpx.URL | None = None


class Calendar(NamedTuple):
    url: httpx.URL
    name: str


def find_home(dav: Dav) -> Home:
    for start in (dav.url, dav.url.join("/.well-known/caldav")):
        with suppress(Declined):
            for found in dav.find(start, 0, _PRINCIPAL, *_OF_A_CALENDAR):
                if _holds_events(found):
                    return Home([found.url], [])
                for principal in _links(found, _PRINCIPAL):
                    if home := _home_of(dav, principal):
                        return home
    raise Trouble(f"No CalDAV server answers at {dav.url}. Check the address with your provider.")


def calendars_in(dav: Dav, home: Home) -> list[Calendar]:
    """Not those that others have shared, which servers list among one's own."""
    return [
        Calendar(each.url, each.text("d:displayname") or each.url.path.strip("/").split("/")[-1])
        for place in home.places
        for each in dav.find(place, 1, _OWNER, *_OF_A_CALENDAR)
        if _holds_events(each) and _is_owned_by(home.principal, each)
    ]


def _home_of(dav: Dav, principal: httpx.URL) -> Home | None:
    for found in dav.find(principal, 0, _HOME, _ADDRESSES):
        if places := _links(found, _HOME):
            addresses = [link.text or "" for link in found.all(f"{_ADDRESSES}/d:href")]
            return Home(places, addresses, principal)
    return None


def _is_owned_by(principal: httpx.URL | None, calendar: Resource) -> bool:
    """A server may spell one principal's path in several ways, but always ends it alike."""
    owners = {_last_segment(url) for url in _links(calendar, _OWNER)}
    return not principal or not owners or _last_segment(principal) in owners


def _last_segment(url: httpx.URL) -> str:
    return url.path.rstrip("/").removesuffix("/principal").rpartition("/")[2].lower()


def _links(resource: Resource, name: str) -> list[httpx.URL]:
    links = resource.all(f"{name}/d:href")
    return [resource.url.join(link.text.strip()) for link in links if link.text]


def _holds_events(resource: Resource) -> bool:
    kinds = {each.get("name") for each in resource.all("c:supported-calendar-component-set/*")}
    return bool(resource.all("d:resourcetype/c:calendar")) and (not kinds or "VEVENT" in kinds)
