"""Gravatar's profiles and avatars, which are found by a hash of the address."""

from hashlib import sha256

from crm_desktop.connectors.http import Service, Witness, bearer
from crm_desktop.connectors.web.json_replies import LARGEST, Reply, dated, read
from crm_desktop.domain.web_pages import Origin, Page, profile_links, prose, statements

API = "https://api.gravatar.com/v3"


class _Account(Reply):
    url: str = ""
    is_hidden: bool = False


class _Profile(Reply):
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


def profile(witness: Witness, key: str, address: str) -> list[Page]:
    with Service("Gravatar", witness, seconds=15, headers=bearer(key)) as gravatar:
        response = gravatar.send("GET", f"{API}/profiles/{_hash(address)}", limit=LARGEST)
        if response.status_code == 404:
            return []
        found = read(gravatar, response, _Profile)
    fields = {
        "name": found.display_name,
        "email": address,
        "title": found.job_title,
        "employer": found.company,
        "location": found.location,
    }
    links = profile_links(each.url for each in found.verified_accounts if not each.is_hidden)
    page = Page(
        Origin.GRAVATAR,
        f"https://gravatar.com/{_hash(address)}",
        "Gravatar profile",
        dated(found.last_profile_edit),
        statements([*fields.items(), *links]),
        prose(found.description),
        frozenset({address}),
    )
    return [page]


def _hash(address: str) -> str:
    return sha256(address.strip().lower().encode()).hexdigest()
