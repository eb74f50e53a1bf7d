"""Parses numbers and amounts, typed or imported: "1.234,50 €", "$12k", "2bn".

Only the likes of "1.234" are ambiguous. The caller decides those, by locale or by column.
"""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from crm_desktop.domain.text import one_line
from crm_desktop.domain.values import BadValue, parse_number, quoted

# What a sign means where no locale says otherwise.
SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "円": "JPY"}


SIGNS |= {"₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS", "zł": "PLN", "Kč": "CZK"}
SIGNS |= {"R$": "BRL", "A$": "AUD", "AU$": "AUD", "C$": "CAD", "CA$": "CAD", "S$": "SGD"}
SIGNS |= {"HK$": "HKD", "NZ$": "NZD", "MX$": "MXN", "CN¥": "CNY", "Fr.": "CHF", "Euro": "EUR"}
SIGNS |= {"euro": "EUR", "euros": "EUR", "Euros": "EUR", "元": "CNY", "RMB": "CNY", "원": "KRW"}
SIGNS |= {"руб": "RUB", "руб.": "RUB", "₴": "UAH", "грн": "UAH", "TL": "TRY", "Ft": "HUF"}
SIGNS |= {"lei": "RON", "₫": "VND", "฿": "THB", "₱": "PHP", "₦": "NGN", "NT$": "TWD", "Rp": "IDR"}

_IGNORED = re.compile(r"[\s'’\u200e\u200f\u061c]")
_PLAIN_SIGNS = str.maketrans("−٫٬", "-.,")
_LONGEST = 60
_MULTIPLES = {
    **dict.fromkeys(("k", "thousand", "tsd", "千"), 10**3),
    "万": 10**4,
    **dict.fromkeys(("m", "mm", "mn", "mio", "million"), 10**6),
    **dict.fromkeys(("億", "亿"), 10**8),
    **dict.fromkeys(("b", "bn", "mrd", "billion"), 10**9),
}
_AMOUNT = re.compile(
    r"(?P<before>\D*?)(?P<digits>(?:(?<!\w)[.,])?\d(?:[\d.,'’ ]*\d)?)(?P<power>[eE][-+]?\d\d?)?"
    rf"(?: ?(?P<multiple>(?ai:{'|'.join(_MULTIPLES)}))(?![A-Za-zÀ-я/])\.?)?(?P<after>\D*)"
)
# Grouped in threes, or in twos before the last three as in India.
_WRITTEN_WITH = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?P<group>[{group}'’ ])(?:(?:\d\d(?P=group))*|(?:\d{{3}}(?P=group))*)"
        rf"\d{{3}})(?:[{mark}](?P<decimals>\d+))?"
    )
    for mark, group in (".,", ",.")
}


class WrittenAmount(NamedTuple):
    before: str  # a sign or a currency, like `after`
    digits: str
    power: str  # as spreadsheets write large numbers: "E+11"
    multiple: str
    after: str

    def readings(self) -> dict[str, Decimal]:
        """Its value under each decimal mark that fits."""
        found = ((mark, form.fullmatch(self.digits)) for mark, form in _WRITTEN_WITH.items())
        return {mark: self._size(parts[1], parts["decimals"]) for mark, parts in found if parts}

    def _size(self, whole: str, decimals: str | None) -> Decimal:
        digits = "".join(filter(str.isdecimal, whole))
        number = Decimal(f"{digits}.{decimals or ''}{self.power}")
        return number * _MULTIPLES[self.multiple.lower()] if self.multiple else number


def split_amount(text: str) -> WrittenAmount | None:
    text = plain_text(text)
    found = _AMOUNT.fullmatch(text) if len(text) <= _LONGEST else None
    return WrittenAmount(*found.groups("")) if found else None


def plain_text(text: str) -> str:
    """Without direction marks, full-width forms or special spaces."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKC", text)
        text = "".join(c for c in letters if unicodedata.category(c) != "Cf")
    return one_line(text)


def write_number(number: Decimal | int, locale: str) -> str:
    from babel.numbers import format_decimal

    return format_decimal(number, locale=locale, decimal_quantization=False)


def read_number(text: str, locale: str) -> Decimal:
    from babel.numbers import get_decimal_symbol, get_group_symbol

    written = split_amount(_IGNORED.sub("", text).translate(_PLAIN_SIGNS))
    if not written or written.before not in ("", "+", "-") or written.power or written.after:
        raise BadValue(f"{quoted(text)} is not a number.")
    readings, point = written.readings(), get_decimal_symbol(locale)
    number = readings.get(point)
    if (mark := "," if point == "." else ".") in written.digits and mark != get_group_symbol(
        locale
    ):
        # Where the other mark does not group, it is decimal, unless it looks like thousands.
        number = None if point in readings else readings.get(mark)
    if number is None:
        example = write_number(Decimal("1234.5"), locale)
        raise BadValue(f"{quoted(text)} could be read in more than one way. Write it as {example}.")
    return parse_number(f"{written.before}{parse_number(str(number)).normalize():f}")
