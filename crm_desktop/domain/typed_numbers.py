"""Numbers as people type them in their locale: "1.234,5", "12 000", "50k"."""

import re
from decimal import Decimal

from crm_desktop.domain.amounts import split_amount
from crm_desktop.domain.values import BadValue, parse_number, quoted

_IGNORED = re.compile(r"[\s'’\u200e\u200f\u061c]")
_PLAIN_SIGNS = str.maketrans("−٫٬", "-.,")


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
