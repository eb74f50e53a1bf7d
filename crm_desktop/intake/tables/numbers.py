"""Numbers and amounts, with either decimal mark and any currency sign."""

import re
from contextlib import suppress
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from crm_desktop.domain.amounts import split_amount
from crm_desktop.domain.money import parse_currency
from crm_desktop.domain.values import BadValue, parse_number
from crm_desktop.intake.tables.cells import refusal


class DecimalMark(StrEnum):
    POINT = "."
    COMMA = ","


class Amount(NamedTuple):
    number: Decimal
    currency: str | None
    is_sure: bool = False  # of its currency: "€" is, while "$" may be Canada's


SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "円": "JPY"}
SIGNS |= {"₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS", "zł": "PLN", "Kč": "CZK"}
SIGNS |= {"R$": "BRL", "A$": "AUD", "AU$": "AUD", "C$": "CAD", "CA$": "CAD", "S$": "SGD"}
SIGNS |= {"HK$": "HKD", "NZ$": "NZD", "MX$": "MXN", "CN¥": "CNY", "Fr.": "CHF", "Euro": "EUR"}

_UNIT = "|".join([*map(re.escape, sorted(SIGNS, key=len, reverse=True)), "[A-Z]{3}"])
_BEFORE = re.compile(rf"(?P<minus>\(?[-−–]|\()?\+? ?(?P<unit>{_UNIT})? ?\$?(?P<inner>[-−(])? ?")
_AFTER = re.compile(rf"(?:[.,][-–]*)? ?(?P<unit>{_UNIT})?(?P<minus>-)?\)?")
# Nobody prices a deal to a tenth of a cent.
_PLAINLY_THOUSANDS = {("USD", ","): DecimalMark.POINT, ("GBP", ","): DecimalMark.POINT}
_PLAINLY_THOUSANDS |= {("JPY", ","): DecimalMark.POINT, ("EUR", "."): DecimalMark.COMMA}


class _Cell(NamedTuple):
    readings: dict[str, Decimal]
    unit: str | None
    has_mark: bool


def parse_amount(text: str, mark: DecimalMark | None) -> Amount:
    """The mark settles only what can be read both ways, such as 1.234."""
    if not (cell := _read(text)):
        raise refusal(text, "a number")
    number = cell.readings[mark if mark and mark in cell.readings else next(iter(cell.readings))]
    currency = currency_of(cell.unit) if cell.unit else None
    return Amount(parse_number(f"{number:f}"), currency, cell.unit not in (None, "$", "¥"))


def possible_marks(text: str) -> tuple[DecimalMark, ...]:
    """One if the text proves a mark, both if it depends on it, else none."""
    cell = _read(text)
    return tuple(map(DecimalMark, cell.readings)) if cell and cell.has_mark else ()


def stated_currency(text: str) -> str | None:
    with suppress(BadValue):
        return currency_of(cell.unit) if (cell := _read(text)) and cell.unit else None
    return None


def currency_of(text: str) -> str:
    """From a sign, a code, or a code and its name as in "USD - U.S. Dollar"."""
    return SIGNS.get(text) or parse_currency(normalize("NFKC", text).partition(" ")[0].rstrip("."))


@lru_cache(maxsize=1 << 13)
def _read(text: str) -> _Cell | None:
    if not (written := split_amount(text)):
        return None
    before, after = _BEFORE.fullmatch(written.before), _AFTER.fullmatch(written.after)
    if not before or not after or not (readings := written.readings()):
        return None
    unit, digits = after["unit"] or before["unit"], written.digits
    plain = _PLAINLY_THOUSANDS.get((SIGNS.get(unit, unit), digits[-4:-3]))
    if plain and len(readings) == 2 and not written.multiple:
        readings = {plain: readings[plain]}
    if before["minus"] or before["inner"] or after["minus"]:
        readings = {mark: -size for mark, size in readings.items()}
    return _Cell(readings, unit, "." in digits or "," in digits)
