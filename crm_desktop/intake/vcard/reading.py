"""Reads a file of vCards, one card at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from crm_desktop.domain.incoming import Incoming, LeftOut, Rejected
from crm_desktop.domain.values import BadValue
from crm_desktop.intake.components import begins_with, components
from crm_desktop.intake.files import File
from crm_desktop.intake.vcard.card import Card, bare_uid
from crm_desktop.intake.vcard.extras import LISTED_PROPERTIES, OWN_PROPERTIES
from crm_desktop.intake.vcard.records import read_card

PROPERTIES = frozenset(
    """VERSION UID KIND MEMBER FN N NICKNAME ORG TITLE ROLE EMAIL TEL ADR URL BDAY NOTE CATEGORIES
    SOCIALPROFILE X-SOCIALPROFILE X-ABLABEL X-ABSHOWAS X-ADDRESSBOOKSERVER-KIND
    X-ADDRESSBOOKSERVER-MEMBER X-CRM-COMPANY X-CRM-EMPLOYER X-CRM-FIELD
    X-CRM-LINK PRODID CLASS""".split()  # noqa: SIM905
).union(OWN_PROPERTIES.values(), LISTED_PROPERTIES)
_GROUP = re.compile(rb"KIND:(?i:group)")


def is_vcard(head: bytes) -> bool:
    return begins_with(head, "VCARD")


def read_vcards(path: File) -> Iterator[Incoming]:
    return read_cards(path.name, _cards(path), _groups_by_member(path))


def read_cards(
    name: str, cards: Iterable[Card], groups: Mapping[str, list[str]]
) -> Iterator[Incoming]:
    """Contacts and companies, and a `Rejected` or `LeftOut` for all that is not stored."""
    for card in cards:
        where = f"{name}, line {card.component.line}"
        try:
            card.component.require_whole()
            if card.kind == "location":
                yield LeftOut("cards of places", "not a person or a company")
            elif card.kind != "group":
                yield from read_card(card, where, groups.get(card.uid, []))
        except BadValue as fault:
            yield Rejected(where, str(fault))


def _cards(path: File) -> Iterator[Card]:
    with path.open("rb") as file:
        yield from map(Card, components(file, {"VCARD"}, PROPERTIES))


def _groups_by_member(path: File) -> dict[str, list[str]]:
    """A group can follow its members, so a file that has any is read twice."""
    with path.open("rb") as file:
        if not any(map(_GROUP.search, iter(lambda: file.read(1 << 20) + file.readline(100), b""))):
            return {}
    return groups_among(_cards(path))


def groups_among(cards: Iterable[Card]) -> dict[str, list[str]]:
    """The names of each member's groups."""
    groups = defaultdict(list)
    for card in cards:
        if card.kind == "group":
            name = card.text("FN")
            for member in card.texts("MEMBER") + card.texts("X-ADDRESSBOOKSERVER-MEMBER"):
                groups[bare_uid(member)].append(name)
    return groups
