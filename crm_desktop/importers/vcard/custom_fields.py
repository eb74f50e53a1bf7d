"""The parts of a card that have no built-in field, as custom columns."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from crm_desktop.domain.fields import CUSTOM_TYPES, FieldType, column_fields
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.profile_links import link_key, linkedin_url
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import words
from crm_desktop.importers.content_lines import ContentProperty
from crm_desktop.importers.vcard.card import VCard

BIRTHDAY = CustomColumn("Birthday", FieldType.DATE)
# A date field needs a year, and an invented one would be a false fact.
BIRTHDAY_AS_TEXT = CustomColumn("Birthday (no year)", FieldType.TEXT)
ADDRESS = CustomColumn("Address", FieldType.TEXT)
FAX = CustomColumn("Fax", FieldType.PHONE)
WEBSITE = CustomColumn("Website", FieldType.URL)
NICKNAME = CustomColumn("Nickname", FieldType.TEXT)
DEPARTMENT = CustomColumn("Department", FieldType.TEXT)
COMPANY_PHONE = CustomColumn("Phone", FieldType.PHONE)
COMPANY_EMAIL = CustomColumn("Email", FieldType.EMAIL)

PLACES = ("home", "work")  # the labels that give an address or a fax a field of its own
_MESSAGING = ("IMPP", *(f"X-{n}" for n in ("SKYPE", "SKYPE-USERNAME", "JABBER", "TWITTER", "SIP")))
_PROFILES = ("X-SOCIALPROFILE", "SOCIALPROFILE")
# Each of these fields lists several properties' values, with their labels.
_LISTED = {
    "Anniversary": ("ANNIVERSARY", "X-ANNIVERSARY", "X-MS-ANNIVERSARY", "X-EVOLUTION-ANNIVERSARY"),
    "Other dates": ("X-ABDATE",),
    "Related people": ("RELATED", "X-ABRELATEDNAMES"),
    "Spouse": ("X-SPOUSE", "X-MS-SPOUSE", "X-EVOLUTION-SPOUSE"),
    "Assistant": ("X-ASSISTANT", "X-MS-ASSISTANT", "X-EVOLUTION-ASSISTANT"),
    "Manager": ("X-MANAGER", "X-MS-MANAGER", "X-EVOLUTION-MANAGER"),
    "Maiden name": ("X-MAIDENNAME",),
    "Messaging": _MESSAGING,
}
LISTED_PROPERTIES = [name for names in _LISTED.values() for name in names]
_LISTED_OR_PROFILES = {*LISTED_PROPERTIES, *_PROFILES}

_WEB_ADDRESS = re.compile(r"(?i)https?://|www\.")
# Apple writes 1604 for an unknown year.
_YEARLESS = re.compile(r"(?:--|1604-?|0000-?)(\d\d)-?(\d\d)")
_LEAP_YEAR = 2000

# A contact's single values that vCard has no property for.
OWN_PROPERTIES = {
    field.key: f"X-CRM-{field.key.upper().replace('_', '-')}"
    for field in column_fields(RecordKind.CONTACT)
    if field.key not in ("name", "title", "employer", "linkedin_url")
}


def custom_values(card: VCard) -> Iterator[tuple[CustomColumn, str]]:
    """The card's custom field values.

    On this CRM's own card, a standard property counts only if an address book has changed it.
    """
    own = {column.label: (column, text) for column, text in _own_fields(card)}
    yield from own.values()
    for column, text in _standard_fields(card):
        if text and (column.label not in own or words(own[column.label][1]) != words(text)):
            yield column, text


def links(card: VCard) -> list[str]:
    """Every web page on the card, in one spelling each."""
    profiles = (url for name in _PROFILES for url in card.texts(name) if _is_page(url))
    urls = (*card.texts("X-CRM-LINK"), *card.texts("URL"), *profiles)
    by_key: dict[str, str] = {}
    for url in urls:
        by_key.setdefault(link_key(url), url)
    return list(by_key.values())


def numbered(values: Iterable[tuple[CustomColumn, str]]) -> Iterator[tuple[CustomColumn, str]]:
    """A field holds one value, so a second goes to "Fax 2"."""
    seen: dict[CustomColumn, int] = {}
    for column, text in dict.fromkeys(values):
        number = seen[column] = seen.get(column, 0) + 1
        yield column._replace(label=f"{column.label} {number}") if number > 1 else column, text


def _standard_fields(card: VCard) -> Iterator[tuple[CustomColumn, str]]:
    yield _birthday(card)
    yield from numbered(
        (_column_for_place(ADDRESS, card, found), _joined(found.pieces(";")))
        for found in card.ranked("ADR")
    )
    yield from numbered((_column_for_place(FAX, card, found), found.text) for found in card.faxes)
    if not card.is_ours:
        yield WEBSITE, next((url for url in card.texts("URL") if not linkedin_url(url)), "")
        yield from _names(card)
    yield NICKNAME, _joined([name for each in card.texts("NICKNAME") for name in each.split(",")])
    first, *others = [found.pieces(";") for found in card.ranked("ORG")] or [[]]
    yield DEPARTMENT, _joined(first[1:])
    yield _text("Other organisations", map(_joined, others))
    roles = list(dict.fromkeys(card.texts("TITLE") + card.texts("ROLE")))
    yield _text("Role", roles if card.is_company else roles[1:])
    if not card.component.lines.keys().isdisjoint(_LISTED_OR_PROFILES):
        yield from _listed(card)


def _listed(card: VCard) -> Iterator[tuple[CustomColumn, str]]:
    for label, names in _LISTED.items():
        found = [each for name in names for each in card.ranked(name)]
        if names is _MESSAGING:
            found += [each for n in _PROFILES for each in card.ranked(n) if not _is_page(each.text)]
        if found:
            yield _text(label, (_with_label(card, each) for each in found))


def _names(card: VCard) -> Iterator[tuple[CustomColumn, str]]:
    """Fields for the salutation, suffix and other names that the displayed name leaves out."""
    name = card.company_name if card.is_company else card.name
    parts = [[*found.pieces(";"), "", "", "", ""] for found in card.ranked("N")]
    is_plain = all(f"{p[1]} {p[0]}" == name and not any(p[2:]) for p in parts)
    if is_plain and card.texts("FN") == [name]:
        return
    shown = set(words(name))
    for label, at in (("Salutation", 3), ("Name suffix", 4)):
        yield _text(label, (p[at] for p in parts if not shown.issuperset(words(p[at]))))
    spelled = [" ".join(filter(None, (p[1], p[2], p[0]))) for p in parts]
    others = []
    stand_ins = card.texts("EMAIL") + card.texts("TEL")
    for name in (*card.texts("FN"), *spelled):
        if name not in stand_ins and not _is_within(name, shown):
            others.append(name)
            shown.update(words(name))
    yield _text("Other names", others)


def _is_within(name: str, shown: set[str]) -> bool:
    """Whether the displayed name has all these words, even in a script without spaces."""
    return all(word in shown or any(word in each for each in shown) for word in words(name))


def _is_page(url: str) -> bool:
    return bool(_WEB_ADDRESS.match(url) or linkedin_url(url))


def _column_for_place(column: CustomColumn, card: VCard, found: ContentProperty) -> CustomColumn:
    place = next((place for place in PLACES if place in words(card.label(found))), None)
    return column._replace(label=f"{place.title()} {column.label.lower()}") if place else column


def _with_label(card: VCard, found: ContentProperty) -> str:
    text = _YEARLESS.sub(r"--\1-\2", found.text) if _YEARLESS.fullmatch(found.text) else found.text
    label = found.parameter("X-SERVICE-TYPE") or card.label(found)
    return f"{text} ({label})" if label else text


def _text(label: str, values: Iterable[str]) -> tuple[CustomColumn, str]:
    return CustomColumn(label, FieldType.TEXT), "; ".join(dict.fromkeys(filter(None, values)))


def _own_fields(card: VCard) -> Iterator[tuple[CustomColumn, str]]:
    for found in card.component.all("X-CRM-FIELD"):
        if len(pieces := found.pieces(";")) >= 3 and pieces[0]:
            label, kind, value, *choices = pieces
            field_type = FieldType(kind) if kind in CUSTOM_TYPES else FieldType.TEXT
            yield CustomColumn(label, field_type, tuple(choices)), value


def _birthday(card: VCard) -> tuple[CustomColumn, str]:
    day = re.sub(r"(?<=\d)[T ]\d\d:?\d\d.*", "", card.text("BDAY"))
    # Apple may also give a real-looking year, and say that it is to be left out.
    if (found := card.component.first("BDAY")) and (year := found.parameter("X-APPLE-OMIT-YEAR")):
        day = day.replace(year, "1604", 1)
    if not (yearless := _YEARLESS.fullmatch(day)):
        return BIRTHDAY, day
    try:
        known = date(_LEAP_YEAR, int(yearless[1]), int(yearless[2]))
    except ValueError:
        return BIRTHDAY, day
    return BIRTHDAY_AS_TEXT, f"{known.day} {known:%B}"


def _joined(parts: list[str]) -> str:
    lines = (line.strip(" ,") for part in parts for line in part.splitlines())
    return ", ".join(filter(None, lines))
