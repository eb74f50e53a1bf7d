"""Gravatar's profiles and avatars, which are found by a hash of the address."""

from hashlib import sha256

from crm_desktop.connectors.http import HttpService, RequestLogger, bearer
from crm_desktop.connectors.web.json_replies import (
    LARGEST_JSON,
    JsonReply,
    parse_reply,
    parse_source_date,
)
from crm_desktop.domain.web_pages import PageOrigin, WebPage, profile_links, prose, statements

API = "https://api.gravatar.com/v3"


class _Account(JsonReply):
    url: str = ""
    is_hidden: bool = False


class _Profile(JsonReply):
    display_name: str = ""
    job_title: str = ""
    company: str = ""
    location: str = ""
    description: str = ""
    last_profile_edit: str = ""
    verified_accounts: tuple[_Account, ...] = ()


def avatar_url(address: str) -> str:
    """It answers 404 for someone who has no picture."""
    return f"https://gravatar.com/avatar/{_hash(address)}?d=404&s=256"


def profile(log_request: RequestLogger, key: str, address: str) -> list[WebPage]:
    with HttpService("Gravatar", log_request, seconds=15, headers=bearer(key)) as gravatar:
        response = gravatar.send("GET", f"{API}/profiles/{_hash(address)}", limit=LARGEST_JSON)
        if response.status_code == 404:
            return []
        found = parse_reply(gravatar, response, _Profile)
    fields = {
        "name": found.display_name,
        "email": address,
        "title": found.job_title,
        "employer": found.company,
        "location": found.location,
    }
    links = profile_links(each.url for each in found.verified_accounts if not each.is_hidden)
    page = WebPage(
        PageOrigin.GRAVATAR,
        f"https://gravatar.com/{_hash(address)}",
        "Gravatar profile",
        parse_source_date(found.last_profile_edit),
        statements([*fields.items(), *links]),
        prose(found.description),
        frozenset({address}),
    )
    return [page]


def _hash(address: str) -> str:
    return sha256(address.strip().lower().encode()).hexdigest()
