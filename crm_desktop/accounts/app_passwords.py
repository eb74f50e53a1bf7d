"""How to get an app password from Google, Fastmail and Apple, for both mail and calendars."""

from typing import NamedTuple

from crm_desktop.accounts.provider import Answers, SignInField
from crm_desktop.domain.values import parse_address


class AppPasswordIssuer(NamedTuple):
    example: str  # of an address
    steps: tuple[str, ...]  # "{access}" stands for what the password must allow
    link: tuple[str, str]

    def questions(self, caption: str = "Email address") -> tuple[SignInField, ...]:
        password = SignInField("password", "App password", secret=True)
        return SignInField("user", caption, self.example), password

    def steps_for(self, access: str) -> tuple[str, ...]:
        return tuple(step.format(access=access) for step in self.steps)


def credentials(answers: Answers) -> tuple[str, str]:
    """An app password is shown in groups, and is often pasted with the spaces."""
    return parse_address(answers["user"]), "".join(answers["password"].split())


GOOGLE = AppPasswordIssuer(
    "you@gmail.com",
    (
        "Turn on 2-Step Verification for your Google account, if it is off.",
        "Open App passwords, and create one called CRM Desktop.",
        "Paste its 16 letters below. If the page is not available, ask your Workspace admin.",
    ),
    ("Open App passwords", "https://myaccount.google.com/apppasswords"),
)
FASTMAIL = AppPasswordIssuer(
    "you@fastmail.com",
    (
        "In Settings › Privacy & Security, choose Manage app passwords and access.",
        "Create an app password with access to {access}, and paste it below.",
    ),
    ("Open Fastmail settings", "https://app.fastmail.com/settings/security"),
)
APPLE = AppPasswordIssuer(
    "you@icloud.com",
    (
        "In your Apple Account, choose Sign-In and Security › App-Specific Passwords.",
        "Generate one called CRM Desktop, and paste it below.",
    ),
    ("Open your Apple Account", "https://account.apple.com"),
)
