"""What a spreadsheet's number format adds to a number: a currency, a percent sign or zeros.

Rounding and scaling are not applied, since the stored number is the more exact.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache, partial
from locale import windows_locale

from crm_desktop.intake.tables.numbers import SIGNS, possible_marks

Formatter = Callable[[float], str]

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.DOTALL | re.IGNORECASE)
_CURRENCY = re.compile(r"\[\$([^-\]]+)(?:-([\w-]+))?\]")
_CONDITION = re.compile(r"\[(<=?|>=?)(\d+)\]")
_SCALE = re.compile(r"(?<=[^\w\s])\s*(?:[kKmMB]|MM|bn)$|^(?:[kKM]|Mio\.?) ?(?=[€$£])")
_DIGITS = ("0", "#", "?")
_LOCAL_SIGNS = re.compile(r"kr\.?|R|Rp|RM|Rs\.?|Ft|lei|лв\.?|руб\.?|р\.|грн\.?|[\u20a0-\u20bf฿元]")


def plain_number(value: float) -> str:
    text = f"{Decimal(f'{value:.15g}'):f}"
    # Stored as a number, 1.234 is not in doubt, and 1.2340 says so.
    return f"{text}0" if len(possible_marks(text)) > 1 else text


@lru_cache(maxsize=1024)
def formatter(code: str) -> Formatter | None:
    """None if the format adds nothing to what the number means."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    first = sections[0]
    if not any(token in _DIGITS or token.lower() == "general" for token in first):
        return None
    if currency := _currency(first):
        return lambda value: f"{plain_number(value)} {currency}"
    if "%" in first:
        return lambda value: f"{plain_number(value * 100)}%"
    return partial(_masked, sections) if any(map(_is_mask, sections[:2])) else None


def _literal(token: str) -> str:
    if token[0] in "[_*" or token in (*_DIGITS, ".", ",") or token.lower() == "general":
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


def _currency(tokens: list[str]) -> str | None:
    from babel.numbers import is_currency

    if stated := next(filter(None, map(_CURRENCY.fullmatch, tokens)), None):
        sign = stated[1].strip()
        return _currency_of_locale(sign, stated[2] or "") or SIGNS.get(sign, sign)
    sign = "".join(map(_literal, tokens)).strip(" \xa0()-+").replace("￥", "¥")
    sign = sign if is_currency(sign) else _SCALE.sub("", sign)
    if sign in SIGNS:
        return sign if sign in ("$", "¥") else SIGNS[sign]  # which several countries use
    return sign if is_currency(sign) or _LOCAL_SIGNS.fullmatch(sign) else None


def _currency_of_locale(sign: str, locale: str) -> str | None:
    """In [$$-C09] the locale is Australia's, and so is the dollar."""
    from babel.numbers import get_territory_currencies, is_currency

    if is_currency(sign) or (sign in SIGNS and sign not in ("$", "¥")):
        return None
    with suppress(ValueError):
        locale = windows_locale.get(int(locale, 16) & 0xFFFF, "")
    territory = re.split("[-_]", locale)[-1].upper()
    currency = next(iter(get_territory_currencies(territory)), None)
    if sign in SIGNS and currency and not _is_written_with(sign, currency):
        return None
    return currency


def _is_written_with(sign: str, currency: str) -> bool:
    dollars_and_pesos = currency.endswith("D") or currency in ("MXN", "ARS", "CLP", "COP", "UYU")
    return dollars_and_pesos if sign == "$" else currency in ("JPY", "CNY")


def _is_mask(tokens: list[str]) -> bool:
    """As for a phone, a postcode or an id: whole numbers with zeros or text among the digits."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places or not {".", ",", "/", "E"}.isdisjoint(tokens):
        return False
    before = "".join(map(_literal, tokens[: places[-1]])).strip()
    return "0" in tokens[: places[-1]] or before not in ("", "(", "-")


def _masked(sections: list[list[str]], value: float) -> str:
    if value < 0 or not float(value).is_integer():
        return plain_number(value)
    tokens = next((each for each in sections if _applies(each, value)), sections[0])
    digits, shown = list(f"{value:.0f}"), []
    first = next((at for at, token in enumerate(tokens) if token in _DIGITS), None)
    if first is None:
        return plain_number(value)
    for at, token in reversed(list(enumerate(tokens))):
        if token not in _DIGITS:
            shown.append(_literal(token))
        elif digits:
            shown.append("".join(digits) if at == first else digits.pop())
        elif token == "0":
            shown.append("0")
    return "".join(reversed(shown)).strip()


def _applies(tokens: list[str], value: float) -> bool:
    if not (condition := next(filter(None, map(_CONDITION.fullmatch, tokens)), None)):
        return True
    sign, bound = condition[1], int(condition[2])
    return "=" in sign if value == bound else (value < bound) == ("<" in sign)
