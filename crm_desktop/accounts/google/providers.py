"""The two Google accounts. Each asks for its own read-only scope, and they can share a client."""

from dataclasses import replace

from crm_desktop.accounts.provider import OF_CALENDARS, Provider, Question, lazily


def _steps(api: str) -> tuple[str, ...]:
    return (
        f"In Google Cloud, create a project and enable the {api}.",
        "Under Audience, choose Internal. Without Workspace, choose External and publish the app.",
        "Under Clients, create a Desktop app, and paste its ID and secret below.",
    )


GOOGLE_MAIL = Provider(
    key="google-mail",
    title="Gmail by sign-in",
    summary="With your own client ID",
    questions=(
        Question("client_id", "Client ID", "….apps.googleusercontent.com"),
        Question("client_secret", "Client secret", secret=True),
    ),
    sign_in=lazily("google.sign_in:sign_in_to_mail"),
    open=lazily("google.mail:GmailSource"),
    steps=_steps("Gmail API"),
    link=("Open Google Cloud", "https://console.cloud.google.com/auth/clients"),
    parts_caption="Labels",
    action="Sign in with Google",
    authority="Google",
)
GOOGLE_CALENDAR = replace(
    GOOGLE_MAIL,
    key="google-calendar",
    title="Google Calendar",
    sign_in=lazily("google.sign_in:sign_in_to_calendar"),
    open=lazily("google.calendar:GoogleCalendarSource"),
    steps=_steps("Google Calendar API"),
    **OF_CALENDARS,
)
