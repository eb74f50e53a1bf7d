"""The tools with which a model hands in what a conversation says."""

from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import Field

from crm_desktop.protocol.base import ShortText
from crm_desktop.protocol.research import Citation


class RecordCommitment(Citation):
    """Records a firm promise between the founder and someone else, made in a message.

    Quote the one whole sentence or list item. The app works out who owes whom, and by when.
    """


class RecordIntroduction(Citation):
    """Records who introduced someone to the founder, from one of the first messages with them.

    The introducer sent that message, or is named in the quote.
    """

    introducer: ShortText = Field(description="Their email address.")
    person: ShortText = Field(description="The email address of the one who was introduced.")


class RecordDealSignal(Citation):
    """Records what a message's writer does in a sale or a fundraising, quoting their own words."""

    topic: Literal[
        "inquiry",
        "interest",
        "purchasing",
        "offer",
        "proposal",
        "price",
        "raising",
        "investor",
        "investment",
        "terms",
        "meeting",
        "evaluation",
        "close_date",
        "won",
        "lost",
        "unrelated",
    ] = Field(
        description="inquiry: asks for a price, demo or trial. interest: has a need. purchasing: "
        "their budget or approval. offer: pitches. proposal: sends a quote or contract. price: the "
        "deal's price. raising: raises money. investor: speaks as one. investment: what this "
        "investor would put in. terms: a term sheet. unrelated: hiring, press or advice."
    )
    amount: Decimal | None = Field(default=None, description="For price and investment only.")
    currency: str | None = Field(default=None, pattern="^[A-Z]{3}$")
    close_on: date | None = Field(default=None, description="For close_date only.")
