"""OAuth sign-in through the browser, shared by Google and Microsoft accounts."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from crm_desktop.accounts.provider import Offer, Part, Source, Visit
from crm_desktop.connectors.http import Service
from crm_desktop.connectors.oauth.api import Api
from crm_desktop.connectors.oauth.consent import ask_consent
from crm_desktop.connectors.oauth.tokens import Client, Grant, redeem
from crm_desktop.domain.addresses import normalise_address

AnApi = TypeVar("AnApi", bound=Api)
T = TypeVar("T")


def sign_in(
    kind: type[AnApi],
    root: str,
    client: Client,
    client_secret: str,
    visit: Visit,
    identify: Callable[[AnApi], T],
) -> tuple[T, str]:
    """Returns who signed in, and the secret to keep."""
    form = ask_consent(client, visit.open_browser, visit.cancelled)
    with Service(client.authority.name, visit.witness) as service:
        grant = redeem(service, client, form, client_secret)
    secrets = [grant.dump()]
    with closing(kind(root, client, grant, secrets.append, visit.witness, visit.cancelled)) as api:
        return identify(api), secrets[-1]


def open_api(kind: type[AnApi], root: str, client: Client, fetcher: Source) -> AnApi:
    access = fetcher.access
    grant = Grant.load(access.secret)
    return kind(root, client, grant, access.keep_secret, access.witness, fetcher.interrupted)


def offer(parts: list[Part], *addresses: str) -> Offer:
    return Offer(
        tuple(parts), tuple(dict.fromkeys(filter(None, map(normalise_address, addresses))))
    )
