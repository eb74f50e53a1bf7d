"""Amounts in ISO 4217 currencies, each with its own number of decimals.

Where no locale is given, it is the user's.
"""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from crm_desktop.domain.amounts import SIGNS, WrittenAmount, plain_text, split_amount
from crm_desktop.domain.text import counted
from crm_desktop.domain.values import BadValue, quoted

if TYPE_CHECKING:
    from babel import Locale


_LARGEST = 10**15
_SOLE_OWNERS = {"€": "EUR", "£": "GBP"}  # Beside a code, "$" and "¥" may be anyone's.

_desktop_locale: str | None = None


class Money(NamedTuple):
    amount: Decimal
    currency: str


class PublishedRate(NamedTuple):
    """A published exchange rate."""

    rate: Decimal
    day: date


def use_locale(name: str) -> None:
    """Windows and macOS keep the user's locale out of the environment, so the window tells it."""
    global _desktop_locale
    _desktop_locale = name


def local_currency(locale: str | None = None) -> str:
    from babel.numbers import get_territory_currencies

    return next(iter(get_territory_currencies(_locale(locale).territory or "US")), "USD")


def currency_names(locale: str | None = None) -> dict[str, str]:
    """The currencies in use somewhere today, by code."""
    from babel.core import get_global
    from babel.numbers import get_currency_name, get_territory_currencies

    territories = get_global("territory_currencies")
    codes = {code for territory in territories for code in get_territory_currencies(territory)}
    return {code: get_currency_name(code, locale=_locale(locale)) for code in sorted(codes)}


def parse_currency(text: str) -> str:
    from babel.numbers import is_currency

    if not is_currency(code := text.strip().upper()):
        raise BadValue(f"“{text.strip()[:20]}” is not a currency code, such as USD or EUR.")
    return code


def rounded(amount: Decimal, currency: str) -> Money:
    return Money(amount.quantize(Decimal(1).scaleb(-_decimals(currency)), ROUND_HALF_UP), currency)


def format_money(money: Money, locale: str | None = None) -> str:
    return _formatted(money, _locale(locale))


@lru_cache(1000)  # A screen asks again at every paint.
def _formatted(money: Money, babel_locale: "Locale") -> str:
    from babel.numbers import format_currency, get_group_symbol

    text = format_currency(*rounded(*money), locale=babel_locale)
    if get_group_symbol(babel_locale) == "'":  # Babel takes a pair of these for quotation marks.
        whole = f"{abs(int(rounded(*money).amount)):,}".replace(",", "'")
        text = re.sub(r"\d[\d']*", whole, text, count=1)
    return _spaced(text)


def short_money(money: Money, locale: str | None = None) -> str:
    """Formats an amount exactly, but without decimals that are all zero."""
    amount, currency = rounded(*money)
    text = format_money(money, locale)
    zeros = rf"(?<=\d)[.,]0{{{_decimals(currency)}}}(?![.,]?\d)"
    return text if amount % 1 or not _decimals(currency) else re.sub(zeros, "", text)


def compact_money(money: Money, locale: str | None = None) -> str:
    """Formats an amount roughly, for a chart: "$1.2M"."""
    from babel.numbers import format_compact_currency

    return _spaced(format_compact_currency(*money, locale=_locale(locale), fraction_digits=1))


def _spaced(text: str) -> str:
    """CLDR parts a symbol that ends in a letter from the digits, which Babel leaves out."""
    return re.sub(r"(?<=[A-Za-z])(?=\d)", "\N{NO-BREAK SPACE}", text)


def format_rate(rate: Decimal, locale: str | None = None) -> str:
    from babel.numbers import format_decimal

    return format_decimal(rate, "0.############", _locale(locale))


def parse_rate(text: str) -> Decimal:
    """Rates have no thousands separators, so a point and a comma mean the same."""
    number = text.strip().replace(",", ".")
    if not re.fullmatch(r"\d{1,9}(\.\d{1,12})?|\.\d{1,12}", number) or not Decimal(number):
        raise BadValue(f"{quoted(text)} is not a rate above zero, such as 1.08.")
    return Decimal(number)


def parse_money(text: str, currency: str, locale: str | None = None) -> Money:
    """Reads "1.234,50 €", "$12k" or "JPY 5000": in the given currency, unless it names another."""
    babel_locale = _locale(locale)
    if not (written := split_amount(text)) or written.power:
        raise BadValue(f"{quoted(text)} is not an amount, such as 1200, 12k or EUR 950.")
    marker = (written.before + written.after).strip()
    if set(marker) & set("-−("):
        raise BadValue("An amount cannot be negative.")
    if not written.before and (symbol := written.multiple + marker) in _symbols(babel_locale):
        marker, written = symbol, written._replace(multiple="")  # In Myanmar, "K" is the kyat.
    currency = _currency_of(marker, currency, babel_locale) if marker else currency
    has_thousandths = bool(written.multiple) or _decimals(currency) >= 3
    return exact_money(_number(written, babel_locale, has_thousandths), currency)


def exact_money(amount: Decimal, currency: str) -> Money:
    """Raises `BadValue` for an amount that the currency cannot hold exactly."""
    if not 0 <= amount < _LARGEST:
        raise BadValue(f"An amount is at least 0, and below {_LARGEST:,}.")
    if (money := rounded(amount, currency)).amount != amount:
        raise BadValue(f"{currency} has {_decimals(currency) or 'no'} decimals.")
    return money


def _number(written: WrittenAmount, babel_locale: "Locale", has_thousandths: bool) -> Decimal:
    """Only the likes of "1.234" can be read both ways, and there the locale decides."""
    from babel.numbers import get_decimal_symbol, get_group_symbol

    if not (readings := written.readings()):
        raise BadValue(f"The separators in “{written.digits}” do not mark thousands or decimals.")
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    head, mark, tail = re.split("([.,])", written.digits)
    if mark == get_group_symbol(babel_locale):
        return readings["." if mark == "," else ","]
    if mark == get_decimal_symbol(babel_locale) and has_thousandths:
        return readings[mark]
    raise BadValue(
        f"“{head}{mark}{tail}” could mean thousands or decimals. "
        f"Write {head}{tail}, or {head}{get_decimal_symbol(babel_locale)}{tail[:2]}."
    )


def _currency_of(marker: str, expected: str, babel_locale: "Locale") -> str:
    codes = _symbols(babel_locale).get(marker) or _symbols(_known_locale("en_US")).get(marker) or []
    if expected in codes:
        return expected
    if len(codes) == 1:
        return codes[0]
    if not codes and marker in SIGNS:
        return SIGNS[marker]
    if code := re.fullmatch(r"([$€£¥]?) ?([A-Za-z]{3})", marker):
        named = parse_currency(code[2])
        if named == _SOLE_OWNERS.get(code[1], named):
            return named
    raise BadValue(f"“{marker}” does not name one currency. Use its code, such as USD or SEK.")


@cache
def _symbols(babel_locale: "Locale") -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for code, symbol in babel_locale.currency_symbols.items():
        codes.setdefault(plain_text(symbol), []).append(code)
    return codes


@cache
def _decimals(currency: str) -> int:
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency)


def _locale(name: str | None) -> "Locale":
    from babel import default_locale

    return _known_locale(name or _desktop_locale or default_locale("LC_MONETARY") or "")


@cache
def _known_locale(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    with suppress(UnknownLocaleError, ValueError):
        if (babel_locale := Locale.parse(name.replace("-", "_"))).variant != "POSIX":
            return babel_locale
    return Locale("en", "US")


class DealSubtotal(NamedTuple):
    """The subtotal of deals that are summed in the same way."""

    deals: int
    worth: Decimal | None  # in the reporting currency; none if they lack an amount or a rate
    unrated_in: str | None  # their currency, if it is the rate that they lack

    def weighted(self, probability: int) -> "DealSubtotal":
        return self._replace(worth=self.worth and self.worth * probability / 100)


@dataclass(frozen=True)
class DealTotal:
    count: int
    worth: Money
    unrated: tuple[tuple[str, int], ...] = ()
    unpriced: int = 0

    @classmethod
    def of(cls, parts: Iterable[DealSubtotal], currency: str) -> "DealTotal":
        count, worth, left_out = 0, Decimal(0), Counter[str | None]()
        for part in parts:
            count += part.deals
            if part.worth is None:
                left_out[part.unrated_in] += part.deals
            else:
                worth += part.worth
        unrated = sorted((code, deals) for code, deals in left_out.items() if code)
        return cls(count, rounded(worth, currency), tuple(unrated), left_out[None])

    @property
    def left_out(self) -> list[str]:
        """The lines that go with the sum wherever it is shown."""
        lines = []
        if self.unrated:
            deals = counted(sum(count for _, count in self.unrated), "deal")
            codes = ", ".join(code for code, _ in self.unrated)
            lines.append(f"+ {deals} in {codes} without a rate")
        if self.unpriced:
            lines.append(f"+ {counted(self.unpriced, 'deal')} without an amount")
        return lines
