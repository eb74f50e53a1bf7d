"""Chooses how the cells of a column become values."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple

from crm_desktop.domain import placeholders, values
from crm_desktop.domain.fields import Field, FieldType
from crm_desktop.domain.websites import parse_website
from crm_desktop.intake.tables import cells
from crm_desktop.intake.tables.dates import parse_day, parse_instant, parse_time
from crm_desktop.intake.tables.numbers import SIGNS, Amount, currency_of, parse_amount
from crm_desktop.intake.tables.plan import Column
from crm_desktop.intake.tables.systems import System
from crm_desktop.intake.tables.targets import CustomTarget, FieldTarget, Part

_TEXT_TYPES = (FieldType.TEXT, FieldType.LONG_TEXT, FieldType.SELECT, FieldType.TAG)
_SELDOM_REPEATED = (FieldType.EMAIL, FieldType.PHONE, FieldType.LINKEDIN, FieldType.LONG_TEXT)
_REMEMBERED = 1 << 13  # most columns repeat a few values
_HONORIFIC = re.compile(r"(?:mr|mrs|ms|miss|mx|dr|prof|sir|herr|frau|mme)\.?", re.IGNORECASE)
_UNIT_IN_HEADER = re.compile(r"[(\[ ]([A-Z]{3}|[$€£¥])[)\]]?$")
_JOINED = {"note": "\n\n", "body": "\n\n", "location": ", "}
_PLACEHOLDERS: dict[str, Callable[[str], bool]] = {
    **dict.fromkeys(
        ("name", "first_name", "middle_name", "last_name", "introduced_by_id"),
        placeholders.is_placeholder_name,
    ),
    **dict.fromkeys(
        ("title", "domain", "linkedin_url", "amount", "close_date"), placeholders.is_placeholder
    ),
    "employer": placeholders.is_placeholder_employer,
    "email": placeholders.is_placeholder_address,
    "former_emails": placeholders.is_placeholder_address,
    "phone": placeholders.is_placeholder_phone,
}


class Parser(NamedTuple):
    parse: Callable[[str], Any]  # gives None for a value that says nothing
    split: Callable[[str], list[str]] | None  # for a list
    is_placeholder: Callable[[str], bool]
    joiner: str | None  # between the values of several columns; without one, the first stands


def parser_for(
    column: Column, target: FieldTarget | CustomTarget, own: Part, system: System
) -> Parser:
    if isinstance(target, CustomTarget):
        label, wanted, choices = target.column
        is_open = wanted is FieldType.SELECT  # a new value is a new choice
        field = Field("", label, FieldType.TEXT if is_open else wanted, choices=choices)
    else:
        field = target.field
    parse = _by_key(field.key, column, system) or _by_type(field, column, system)
    return Parser(
        parse if field.type in _SELDOM_REPEATED else lru_cache(_REMEMBERED)(parse),
        _splitter(field, system),
        _placeholder_test(target, field, own, system),
        _JOINED.get(field.key),
    )


def _placeholder_test(
    target: FieldTarget | CustomTarget, field: Field, own: Part, system: System
) -> Callable[[str], bool]:
    if not system.is_literal and field.key in _PLACEHOLDERS:
        is_employer = target == FieldTarget(Part.COMPANIES, "name") and own is not Part.COMPANIES
        if field.key != "name" or target.part is not Part.DEALS:
            return _PLACEHOLDERS["employer" if is_employer else field.key]
    return (frozenset() if field.type in _TEXT_TYPES else cells.NO_TYPED_VALUE).__contains__


def _by_key(key: str, column: Column, system: System) -> Callable[[str], Any] | None:
    parsers: dict[str, Callable[[str], Any]] = {
        "id": partial(_source_id, system),
        "parent": partial(_source_id, system),
        "tags": lambda tag: (
            None if re.fullmatch(system.system_tags, tag) else values.parse_line(tag)
        ),
        "title": values.parse_line if system.is_literal else _job_title,
        "currency": currency_of,
        "probability": partial(_probability, column),
        "at_time": parse_time,
        "ends_at_time": parse_time,
        "done": cells.is_yes,
        "keep_in_touch_days": lambda text: values.parse_days(text.removesuffix(" days")),
    }
    return parsers.get(key)


def _by_type(field: Field, column: Column, system: System) -> Callable[[str], Any]:
    parsers: dict[FieldType, Callable[[str], Any]] = {
        FieldType.TEXT: values.parse_line,
        FieldType.EMAIL: values.parse_address,
        FieldType.DOMAIN: parse_website,
        FieldType.PHONE: cells.phone,
        FieldType.CHECKBOX: cells.yes_or_no,
        FieldType.DATE: partial(parse_day, order=column.date_order),
        FieldType.INSTANT: partial(parse_instant, order=column.date_order, zone=system.zone),
        FieldType.NUMBER: lambda text: parse_amount(text, column.decimal_mark).number,
        FieldType.MONEY: partial(_amount, column, _currency_in(column.header) or column.currency),
    }
    return parsers.get(field.type, field.parse)


def _splitter(field: Field, system: System) -> Callable[[str], list[str]] | None:
    if field.key == "id":
        return cells.split_list
    if not field.is_list:
        return None
    splitters = {FieldType.EMAIL: cells.split_addresses, FieldType.PHONE: cells.split_phones}
    at_commas = not system.is_literal and field.type is not FieldType.URL and field.key != "guests"
    return splitters.get(field.type, partial(cells.split_list, at_commas=at_commas))


def _source_id(system: System, text: str) -> str | None:
    issued = values.parse_line(cells.undamaged(text))[: system.id_length]
    return f"{system.key or 'sheet'}:{issued}" if issued.strip("0") else None


def _job_title(text: str) -> str | None:
    return None if len(text) < 6 and _HONORIFIC.fullmatch(text) else values.parse_line(text)


def _probability(column: Column, text: str) -> int:
    number = parse_amount(text.rstrip("% "), column.decimal_mark).number
    if 0 < number < 1 and "%" not in text:
        number *= Decimal(100)  # as a spreadsheet stores a percentage
    if not 0 <= number <= 100:
        raise cells.refusal(text, "a probability")
    return round(number)


def _amount(column: Column, currency: str | None, text: str) -> Amount:
    amount = parse_amount(text, column.decimal_mark)
    return amount if amount.currency else Amount(amount.number, currency)


def _currency_in(header: str) -> str | None:
    from babel.numbers import is_currency

    unit = found[1] if (found := _UNIT_IN_HEADER.search(header)) else ""
    return SIGNS.get(unit) or (unit if is_currency(unit) else None)
