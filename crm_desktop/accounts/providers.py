"""Every kind of account, in the order offered: those that need the least set-up come first."""

from urllib.parse import urlsplit

from crm_desktop import CrmError
from crm_desktop.accounts.calendars.providers import (
    FASTMAIL_CALENDAR,
    ICLOUD_CALENDAR,
    OTHER_CALDAV,
    SUBSCRIPTION,
)
from crm_desktop.accounts.google.providers import GOOGLE_CALENDAR, GOOGLE_MAIL
from crm_desktop.accounts.imap.providers import FASTMAIL, GMAIL, ICLOUD, OTHER_IMAP
from crm_desktop.accounts.microsoft.providers import MICROSOFT_CALENDAR, MICROSOFT_MAIL
from crm_desktop.accounts.provider import Answers, Provider
from crm_desktop.connectors.oauth.tokens import Grant
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import Account, list_accounts
from crm_desktop.services.features.accounts.connecting import secret_of

PROVIDERS: tuple[Provider, ...] = (
    GMAIL,
    FASTMAIL,
    ICLOUD,
    OTHER_IMAP,
    MICROSOFT_MAIL,
    GOOGLE_MAIL,
    SUBSCRIPTION,
    FASTMAIL_CALENDAR,
    ICLOUD_CALENDAR,
    OTHER_CALDAV,
    MICROSOFT_CALENDAR,
    GOOGLE_CALENDAR,
)


def find_provider(key: str) -> Provider | None:
    """A newer version, on another device, may have connected a kind that this one lacks."""
    return next((provider for provider in PROVIDERS if provider.key == key), None)


def provider_of(key: str) -> Provider:
    if provider := find_provider(key):
        return provider
    raise CrmError("This kind of account needs a newer version of CRM Desktop.")


def noun_of(key: str) -> str:
    return provider.noun if (provider := find_provider(key)) else "item"


def read_url(url: str) -> tuple[Provider, Answers]:
    """No error repeats the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise CrmError("That is not a URL such as imaps://user@host.") from None
    if parts.password is not None:
        raise CrmError(
            "Leave the password out of the URL, where other programs can read it. "
            "You will be asked for it, or name its variable with --password-env."
        )
    for provider in PROVIDERS:
        read = provider.from_url if parts.scheme in provider.schemes else None
        if read and (answers := read(url)):
            return provider, answers
    schemes = dict.fromkeys(f"{scheme}://" for each in PROVIDERS for scheme in each.schemes)
    raise CrmError(f"The URL must start with one of {', '.join(schemes)}.")


def known_client(store: Store, provider: Provider, again: Account | None) -> Answers:
    """From that account, or else from the latest one with the same authority."""
    for account in [again] if again else reversed(list_accounts(store)):
        if (its := find_provider(account.provider)) and its.authority == provider.authority:
            grant = Grant.load(secret_of(account) or "")
            return {**account.settings, "client_secret": grant.client_secret}
    return {}
