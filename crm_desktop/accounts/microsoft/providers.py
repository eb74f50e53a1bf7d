"""The two Microsoft accounts. Each has its own read-only scope, and they can share a client."""

from dataclasses import replace

from crm_desktop.accounts.provider import OF_CALENDARS, Provider, Question, lazily

MICROSOFT_MAIL = Provider(
    key="microsoft-mail",
    title="Microsoft 365 Mail",
    summary="With your own client ID",
    questions=(
        Question("client_id", "Application (client) ID", "00000000-0000-0000-0000-000000000000"),
        Question("tenant", "Directory (tenant) ID", "Only for a single-tenant app", optional=True),
    ),
    sign_in=lazily("microsoft.sign_in:sign_in_to_mail"),
    open=lazily("microsoft.mail:GraphMailSource"),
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
    sign_in=lazily("microsoft.sign_in:sign_in_to_calendar"),
    open=lazily("microsoft.calendar:GraphCalendarSource"),
    **OF_CALENDARS,
)
