"""Takes apart a cell that mixes addresses, phones and profiles, or labels them."""

import re
from collections.abc import Callable

from crm_desktop.domain.addresses import normalise_address
from crm_desktop.domain.phones import EXTENSION, digits, tidy_phone
from crm_desktop.domain.profile_links import linkedin_url
from crm_desktop.domain.text import words
from crm_desktop.importers.tables.headers import is_contact_label

_LONGEST = 500
_WHOLE_NUMBER = 9  # digits, below which a number among other things may be anything
_DETAIL = re.compile(
    r"""(?P<linkedin_url>(?:https?://)?(?:\w+\.)?linkedin\.com/[^\s,;|()]+)"""
    r"""|(?P<email>(?<![^\s,;:|/<(\["])[^\s,;:|/<>()\[\]"@]+@[^\s,;|/<>()\[\]"]+)"""
    rf"|(?P<phone>\(?\+?\d(?:\)?(?: ?[-.] ?|[ /])?(?:\(\d+\)|\d))+(?: ?{EXTENSION}\.? ?\d+)?)",
    re.IGNORECASE,
)
_PARSERS: dict[str, Callable[[str], object]] = {
    "linkedin_url": linkedin_url,
    "email": normalise_address,
    "phone": tidy_phone,
}


def contact_details(cell: str, expected: str = "") -> list[tuple[str, str]]:
    """Each as its field's key and its text; none if the cell says more, as "Fax" or "old" does."""
    if len(cell) > _LONGEST:
        return []
    found = [(str(detail.lastgroup), detail[0]) for detail in _DETAIL.finditer(cell)]
    for key, text in found:
        is_short = key == "phone" != expected and len(digits(text)) < _WHOLE_NUMBER
        if is_short or not _PARSERS[key](text):
            return []
    return found if all(map(is_contact_label, words(_DETAIL.sub(" ", cell)))) else []


def mentions_phone(cell: str) -> bool:
    phones = (detail["phone"] for detail in _DETAIL.finditer(cell[:_LONGEST]))
    return any(phone and tidy_phone(phone) for phone in phones)
