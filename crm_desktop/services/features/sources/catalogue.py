"""Every outside source, with exactly what it is sent."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal


@dataclass(frozen=True)
class Source:
    key: str
    name: str
    gives: str
    sends: str
    secret: Literal["none", "optional", "required"] = "none"
    needs_address: bool = False
    price: Decimal = Decimal(0)  # US dollars a call, as reckoned against the budget

    @property
    def secret_name(self) -> str:
        return f"source-{self.key}"


SITE = Source(
    "site",
    "Company websites",
    "Description, industry, location, logo, social links and the team page.",
    "Asks a company's own domain for robots.txt and a few pages, and its logo's host for the "
    "logo. They see your IP address, and no names.",
)
GRAVATAR = Source(
    "gravatar",
    "Gravatar",
    "Photo, title, employer and links.",
    "Sends gravatar.com a SHA-256 hash of up to three of a contact's addresses, from which it "
    "can tell whom you know.",
    "optional",
)
GITHUB = Source(
    "github",
    "GitHub",
    "Account, photo, employer and links.",
    "Sends api.github.com up to three of a contact's addresses, their name, and the handles "
    "that it finds or that are on the record.",
    "optional",
)
PERPLEXITY = Source(
    "perplexity",
    "Perplexity search",
    "Pages that mention a person or a company, and LinkedIn addresses.",
    "Sends api.perplexity.ai a person's name and employer, or a company's name and domain.",
    "required",
    price=Decimal("0.005"),
)
SEARXNG = Source(
    "searxng",
    "SearXNG search",
    "The same from a server of your choice. If both are on, this one is used.",
    "Sends that server, and through it its search engines, a person's name and employer, or a "
    "company's name and domain.",
    needs_address=True,
)
CONTEXT = Source(
    "context",
    "Context.dev",
    "LinkedIn profiles, photos and work history.",
    "Sends api.context.dev a LinkedIn address, or else a person's name with their employer's "
    "name and domain. A photo is fetched from the host that it names.",
    "required",
    price=Decimal("0.03"),
)
RAPIDAPI = Source(
    "rapidapi",
    "LinkdAPI on RapidAPI",
    "The same from an unofficial service. If both are on, Context.dev is used.",
    "Sends rapidapi.com the handle in a LinkedIn address. A photo is fetched from the host that "
    "it names.",
    "required",
    price=Decimal("0.02"),
)

SOURCES = (SITE, GRAVATAR, GITHUB, PERPLEXITY, SEARXNG, CONTEXT, RAPIDAPI)
