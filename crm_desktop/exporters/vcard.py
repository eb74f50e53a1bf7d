"""Writes contacts as vCard 3.0, the version that Apple, Google and Outlook all read.

By hand, since a library's object for each property costs many times the rest of an export.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, TextIO

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.profile_links import linkedin_url
from crm_desktop.domain.values import LONGEST_LINE
from crm_desktop.importers.content_lines import escaped
from crm_desktop.importers.vcard.custom_fields import (
    ADDRESS,
    BIRTHDAY,
    DEPARTMENT,
    FAX,
    NICKNAME,
    OWN_PROPERTIES,
    PLACES,
    WEBSITE,
)

_WIDTH = 75  # bytes
# At most a line's bytes, and never part of a character.
_FOLD = re.compile(rb".{1,%d}(?![\x80-\xbf])" % (_WIDTH - 1), re.DOTALL)
_NUMBER = re.compile(r"(?i)(?:(?<=address)|(?<=fax)) \d+$")
_PLAIN = {"title": "TITLE", **OWN_PROPERTIES}
# These custom fields are also written where an address book shows them.
_SHOWN = {
    BIRTHDAY[:2]: "BDAY:{}",
    ADDRESS[:2]: "ADR:;;{};;;;",
    WEBSITE[:2]: "URL:{}",
    NICKNAME[:2]: "NICKNAME:{}",
    FAX[:2]: "TEL;TYPE=FAX:{}",
    **{(f"{p.title()} address", ADDRESS.type): f"ADR;TYPE={p.upper()}:;;{{}};;;;" for p in PLACES},
    **{(f"{p.title()} fax", FAX.type): f"TEL;TYPE={p.upper()},FAX:{{}}" for p in PLACES},
}
# Labels that vCard has a type for. Any other is written as Apple and Google write their own.
_LABEL_TYPES = {
    name: name.upper() for name in (*PLACES, "cell", "main", "other", "pager", "iphone")
}

_LABEL_TYPES |= {"mobile": "CELL", "car": "CAR", "text": "TEXT", "video": "VIDEO", "fax": "FAX"}
_TYPES: dict[type, FieldType] = {
    bool: FieldType.CHECKBOX,
    date: FieldType.DATE,
    **dict.fromkeys((Decimal, int, float), FieldType.NUMBER),
}


def write_vcards(
    items: Iterable[Mapping[str, Any]], out: TextIO, columns: Iterable[CustomColumn] = ()
) -> None:
    """`out` is UTF-8 with `newline=""`. A custom field not in `columns` is typed by its value."""
    by_label = {column.label: column for column in columns}
    for item in items:
        lines = [
            line if len(line) <= _WIDTH and line.isascii() else _folded(line)
            for line in _lines(item, by_label)
        ]
        out.write("\r\n".join(lines) + "\r\n")


def _lines(item: Mapping[str, Any], columns: Mapping[str, CustomColumn]) -> Iterator[str]:
    yield from ("BEGIN:VCARD", "VERSION:3.0", f"UID:crm:{item['id']}")
    name = escaped(item.get("name") or "")
    given, _, family = name.rpartition(" ")
    yield f"FN:{name}"
    yield f"N:{family};{given};;;" if given else f"N:;{name};;;"
    yield from _organisation(item)
    if item.get("private"):
        yield "CLASS:PRIVATE"
    labels = item.get("labels") or {}
    for place, address in enumerate(item.get("emails") or ()):
        yield from _labelled("EMAIL", "INTERNET", place, address, labels.get(address, ""))
    for place, phone in enumerate(item.get("phones") or ()):
        yield from _labelled("TEL", "VOICE", place, phone, labels.get(phone, ""))
    yield from _links(item)
    if tags := item.get("tags"):
        yield f"CATEGORIES:{','.join(map(escaped, tags))}"
    for key, property_name in _PLAIN.items():
        if value := item.get(key):
            yield f"{property_name}:{escaped(str(value))}"
    for label, value in (item.get("custom") or {}).items():
        if value is not None:
            yield from _custom(columns.get(label) or CustomColumn(label, _type_of(value)), value)
    yield "END:VCARD"


def _links(item: Mapping[str, Any]) -> Iterator[str]:
    if profile := item.get("linkedin_url"):
        yield from (f"item1.URL:{escaped(profile)}", "item1.X-ABLabel:LinkedIn")
    for link in item.get("links") or ():
        yield f"X-CRM-LINK:{escaped(link)}"
        if not linkedin_url(link):  # which would be read as the contact's own profile
            yield f"URL:{escaped(link)}"


def _labelled(name: str, usual: str, place: int, value: str, label: str) -> Iterator[str]:
    types = [_LABEL_TYPES.get(each, "") for each in label.split(", ") if each]
    own = f"{usual}{'' if place else ',PREF'}:{escaped(value)}"
    if all(types):
        yield f"{name};TYPE={','.join([*types, own])}"
    else:
        group = f"{name.lower()}{place + 1}"
        yield from (f"{group}.{name};TYPE={own}", f"{group}.X-ABLabel:{escaped(label)}")


def _organisation(item: Mapping[str, Any]) -> Iterator[str]:
    company, employer = escaped(item.get("company") or ""), escaped(item.get("employer") or "")
    if department := (item.get("custom") or {}).get(DEPARTMENT.label):
        yield f"ORG:{company or employer};{escaped(str(department))}"
    elif company or employer:
        yield f"ORG:{company or employer}"
    if company != employer:
        yield from (f"X-CRM-COMPANY:{company}", f"X-CRM-EMPLOYER:{employer}")


def _custom(column: CustomColumn, value: object) -> Iterator[str]:
    text = escaped(str(value))
    pieces = (escaped(column.label), column.type, text, *map(escaped, column.choices))
    yield f"X-CRM-FIELD:{';'.join(pieces)}"
    if shown := _SHOWN.get((_NUMBER.sub("", column.label), column.type)):
        yield shown.format(text)


def _type_of(value: object) -> FieldType:
    if isinstance(value, str) and ("\n" in value or len(value) > LONGEST_LINE):
        return FieldType.LONG_TEXT
    return _TYPES.get(type(value), FieldType.TEXT)


def _folded(line: str) -> str:
    return b"\r\n ".join(_FOLD.findall(line.encode(errors="replace"))).decode()
