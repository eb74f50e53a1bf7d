"""Every kind of account, in the order offered: those that need the least set-up come first."""

from dataclasses import replace
from urllib.parse import urlsplit

from crm_desktop import CrmError
from crm_desktop.accounts.calendars.providers import (
    FASTMAIL_CALENDAR,
    ICLOUD_CALENDAR,
    OTHER_CALDAV,
    SUBSCRIPTION,
)
from crm_desktop.accounts.imap.providers import FASTMAIL, GMAIL, ICLOUD, OTHER_IMAP
from crm_desktop.accounts.provider import (
    CALENDAR_DEFAULTS,
    AccountProvider,
    Answers,
    SignInField,
    lazily,
)
from crm_desktop.connectors.oauth.tokens import OAuthGrant
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import Account, list_accounts
from crm_desktop.services.features.accounts.connecting import secret_of

MICROSOFT_MAIL = AccountProvider(
    key="microsoft-mail",
    title="Microsoft 365 Mail",
    summary="With your own client ID",
    questions=(
        SignInField("client_id", "Application (client) ID", "00000000-0000-0000-0000-000000000000"),
        SignInField(
            "tenant", "Directory (tenant) ID", "Only for a single-tenant app", optional=True
        ),
    ),
    sign_in=lazily("crm_desktop.accounts.microsoft.sign_in.sign_in_to_mail"),
    open=lazily("crm_desktop.accounts.microsoft.mail.GraphMailFetcher"),
    steps=(
        "In Microsoft Entra, choose App registrations › New registration.",
        "Allow any organisation and personal accounts. As the redirect URI, choose Public client "
        "and type http://localhost.",
        "Register it, and paste its ID below. It needs no secret.",
    ),
    link=("Open Microsoft Entra", "https://entra.microsoft.com"),
    action="Sign in with Microsoft",
    authority="Microsoft",
)
MICROSOFT_CALENDAR = replace(
    MICROSOFT_MAIL,
    key="microsoft-calendar",
    title="Microsoft 365 Calendar",
    sign_in=lazily("crm_desktop.accounts.microsoft.sign_in.sign_in_to_calendar"),
    open=lazily("crm_desktop.accounts.microsoft.calendar.GraphCalendarFetcher"),
    **CALENDAR_DEFAULTS,
)


def _google_steps(api: str) -> tuple[str, ...]:
    return (
        f"In Google Cloud, create a project and enable the {api}.",
        "Under Audience, choose Internal. Without Workspace, choose External and publish the app.",
        "Under Clients, create a Desktop app, and paste its ID and secret below.",
    )


GOOGLE_MAIL = AccountProvider(
    key="google-mail",
    title="Gmail by sign-in",
    summary="With your own client ID",
    questions=(
        SignInField("client_id", "Client ID", "….apps.googleusercontent.com"),
        SignInField("client_secret", "Client secret", secret=True),
    ),
    sign_in=lazily("crm_desktop.accounts.google.sign_in.sign_in_to_mail"),
    open=lazily("crm_desktop.accounts.google.mail.GmailFetcher"),
    steps=_google_steps("Gmail API"),
    link=("Open Google Cloud", "https://console.cloud.google.com/auth/clients"),
    parts_caption="Labels",
    action="Sign in with Google",
    authority="Google",
)
GOOGLE_CALENDAR = replace(
    GOOGLE_MAIL,
    key="google-calendar",
    title="Google Calendar",
    sign_in=lazily("crm_desktop.accounts.google.sign_in.sign_in_to_calendar"),
    open=lazily("crm_desktop.accounts.google.calendar.GoogleCalendarFetcher"),
    steps=_google_steps("Google Calendar API"),
    **CALENDAR_DEFAULTS,
)

PROVIDERS: tuple[AccountProvider, ...] = (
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


def find_provider(key: str) -> AccountProvider | None:
    """A newer version, on another device, may have connected a kind that this one lacks."""
    return next((provider for provider in PROVIDERS if provider.key == key), None)


def provider_of(key: str) -> AccountProvider:
    if provider := find_provider(key):
        return provider
    raise CrmError("This kind of account needs a newer version of CRM Desktop.")


def noun_of(key: str) -> str:
    return provider.noun if (provider := find_provider(key)) else "item"


def read_url(url: str) -> tuple[AccountProvider, Answers]:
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


def known_client(store: Store, provider: AccountProvider, again: Account | None) -> Answers:
    """The OAuth client to prefill: that account's, or the latest with the same authority."""
    for account in [again] if again else reversed(list_accounts(store)):
        if (its := find_provider(account.provider)) and its.authority == provider.authority:
            grant = OAuthGrant.load(secret_of(account) or "")
            return {**account.settings, "client_secret": grant.client_secret}
    return {}
