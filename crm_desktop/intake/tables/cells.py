"""What one cell says: nothing, yes or no, or a list of addresses, phones or tags."""

import re
from collections.abc import Sequence

from crm_desktop.domain.addresses import normalise_address
from crm_desktop.domain.phones import tidy_phone
from crm_desktop.domain.text import fold, one_line
from crm_desktop.domain.values import BadValue, parse_phone, quoted

MOST_IN_LIST = 1000

NO_VALUE = frozenset(
    r"""- -- --- – — n/a N/A N/a n.a. #N/A #NV #REF! #VALUE! #NAME? #DIV/0! NULL null NaN nan \N
    (blank) <NA> 0/0/00 0.0.00 00/00/0000 0000-00-00""".split()  # noqa: SIM905
)
# As text these may be meant: NA is also North America.
NO_TYPED_VALUE = frozenset("? ?? . NA na None none Null nil unknown Unknown tbd TBD TBC".split())  # noqa: SIM905

_YES = {"yes", "y", "true", "1", "x", "✓", "✔", "ja", "wahr", "oui", "vrai", "si", "sim", "on"}
_YES |= {"verdadero", "vero", "waar", "done", "completed", "complete", "erledigt", "checked"}
_NO = {"no", "n", "false", "0", "nein", "falsch", "non", "faux", "nao", "falso", "nee", "off"}
_NO |= {"onwaar", "unchecked"}
_YES |= {"ein", "はい", "是", "да"}
_NO |= {"aus", "いいえ", "否", "нет"}
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")
_EXCHANGE_PATH = ("/o=", "/O=")  # what Outlook exports in place of a colleague's address
_WORD = re.compile(r"""[^\s,;|<>()\[\]"]+""")
_TWO_PHONES = 15  # characters at the least
_BETWEEN_PHONES = re.compile(
    r":::|;(?!\d{1,6}\b(?![-. ]\d)|ext=)|[|\r\n]| or |[,/](?= *[+(]?(?:\W{0,2}\d){9})"
)


def refusal(text: str, wanted: str) -> BadValue:
    return BadValue(f"{quoted(text)} is not {wanted}.")


def join_list(items: Sequence[str]) -> str:
    """A list as one cell of this CRM's export, which `split_list` takes apart."""
    if any(";" in item for item in items):
        return " ".join(f"{item} :::" for item in items)
    return "; ".join(items)


def split_list(cell: str, *, at_commas: bool = True) -> list[str]:
    """Cuts at the clearest separator that the cell has."""
    separators = (":::", ";", "\n", "|", ",") if at_commas else (":::", ";")
    separator = next((mark for mark in separators if mark in cell), ";")
    return [item for part in cell.split(separator) if (item := part.strip())]


def split_addresses(cell: str) -> list[str]:
    if cell.startswith(_EXCHANGE_PATH):
        return []
    if cell.count("@") == 1 and _WORD.fullmatch(cell):
        return [cell]
    written = [word for word in _WORD.findall(cell.replace(":::", ";")) if "@" in word]
    # In "ann lee@example.com", the address is not lee@example.com.
    if len(written) == 1 and " " in cell and not re.search(r"[<(\[,;:]", cell):
        return [cell]
    return written or [cell]


def split_phones(cell: str) -> list[str]:
    if len(cell) < _TWO_PHONES:
        return [cell]
    return [phone for part in _BETWEEN_PHONES.split(cell) if (phone := part.strip())]


def name_and_address(cell: str) -> tuple[str | None, str | None]:
    """From "Ann Lee <ann@example.com>", "Ann Lee (ann@example.com)", or either part alone."""
    if "@" in cell:
        name, address = re.split(r"[<(](?=[^<(]*$)|^(?!.*[<(])", one_line(cell), maxsplit=1)
        if found := normalise_address(address.rstrip(")>")):
            return None if "@" in name else name.strip(' "') or None, found
    return cell, None


def undamaged(cell: str) -> str:
    """The digits of an id or a phone, which a spreadsheet may have taken for a number."""
    if _SCIENTIFIC.fullmatch(cell):
        raise BadValue(f"a spreadsheet has cut it down to {cell}.")
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(cell)) else cell


def phone(text: str) -> str:
    whole = undamaged(text) if "." in text or "," in text else text
    return tidy_phone(whole) or parse_phone(undamaged(text))  # which says why not


def yes_or_no(cell: str) -> bool:
    if (answer := fold(cell)) not in _YES and answer not in _NO:
        raise refusal(cell, "yes or no")
    return answer in _YES


def is_yes(cell: str) -> bool:
    return fold(cell) in _YES
