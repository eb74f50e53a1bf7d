"""Detects what the rows of a table are, by its headers and then by its name."""

import re
from collections.abc import Sequence

from crm_desktop.domain.text import words
from crm_desktop.importers.tables.headers import NOUNS, header_target
from crm_desktop.importers.tables.systems import ExternalSystem, has_column
from crm_desktop.importers.tables.targets import RowKind, RowPart

_NAMES = {
    RowKind.NOTES: "notes|notizen|notas",
    RowKind.TASKS: "tasks?|todos?|aufgaben|taches|tareas",
    RowKind.CALLS: "calls|anrufe|appels|llamadas",
    RowKind.MEETINGS: "meetings|calendar|kalender|calendrier|calendario",
    RowKind.ACTIVITIES: "activities|interactions|aktivitaten|activites|actividades",
    RowKind.DEALS: f"{NOUNS[RowPart.DEALS]}s?|pipeline",
    RowKind.CONTACTS: f"{NOUNS[RowPart.CONTACTS]}[se]?|leads|connections",
    RowKind.COMPANIES: f"{NOUNS[RowPart.COMPANIES]}s?",
}
_PERSON_FIELDS = {"name", "first_name", "last_name", "email", "linkedin_url"}


def kind_of(header: Sequence[str], sheet_name: str, system: ExternalSystem) -> RowKind | None:
    unprefixed = [re.sub(system.prefix, "", name) for name in header]
    for kind, sign in system.kinds.items():
        if has_column([*header, *unprefixed], sign):
            return kind
    named = _by_name(sheet_name)
    return _activity_kind(unprefixed, named) or _record_kind(unprefixed, named)


def _by_name(name: str) -> RowKind | None:
    for word in reversed(words(name)):
        for kind, pattern in _NAMES.items():
            if re.fullmatch(pattern, word):
                return kind
    return None


def _field_keys(header: Sequence[str], part: RowPart) -> set[str]:
    return {target.key for name in header if (target := header_target(name, (part,)))}


def _activity_kind(header: Sequence[str], named: RowKind | None) -> RowKind | None:
    found = _field_keys(header, RowPart.ACTIVITIES)
    if named and named.part is RowPart.ACTIVITIES and found & {"subject", "body"}:
        return named
    if _field_keys(header, RowPart.DEALS) & {"stage_id", "amount"}:
        return None
    if {"subject", "at"} <= found and found & {"ends_at", "all_day"} and "due_on" not in found:
        return RowKind.ACTIVITIES if "type" in found else RowKind.MEETINGS
    if has_column(header, "subject|task(?:name|title)?|betreff|aufgabe") and found & {
        "due_on",
        "at",
    }:
        if "type" in found:
            return RowKind.ACTIVITIES
        return RowKind.TASKS if "due_on" in found else RowKind.NOTES
    is_log = {"body", "at"} <= found and "subject" not in found and len(header) <= 4
    return RowKind.NOTES if is_log and has_column(header, "note|body|content") else None


def _record_kind(header: Sequence[str], named: RowKind | None) -> RowKind | None:
    person, company, deal = (
        _field_keys(header, RowPart(part)) for part in NOUNS if part.record_kind
    )
    names_deal = has_column(
        header, f"{NOUNS[RowPart.DEALS]}(?:name|title|名称)?|nom.*{NOUNS[RowPart.DEALS]}"
    )
    names_person = bool(person & {"first_name", "middle_name"}) and "last_name" in person
    deal_columns = len(deal & {"stage_id", "amount", "close_date", "pipeline"})
    says_contacts = named is RowKind.CONTACTS and bool(person & _PERSON_FIELDS)
    if names_deal and (deal_columns or not names_person) and not says_contacts:
        return RowKind.DEALS
    if names_person:
        return RowKind.CONTACTS
    # A file called "pipeline" may list the people in it.
    lists_people = {"name", "email"} <= person and not deal_columns
    # A file called "contacts" may hold a table of companies too.
    if named is RowKind.CONTACTS and not says_contacts and company & {"domain", "industry"}:
        named = None
    if named and named.part.record_kind and not (lists_people and named is RowKind.DEALS):
        return named
    if deal_columns >= 2 or ("amount" in deal and not person & {"email", "phone"}):
        return RowKind.DEALS
    has_name = bool(person & {"name", "first_name", "last_name"})
    names_company = has_column(header, f"(?:nom.*)?{NOUNS[RowPart.COMPANIES]}(?:name|naam)?")
    if has_name and (names_company or person & {"title", "employer"}):
        return RowKind.CONTACTS
    if company & {"domain", "industry"} and not (has_name and "email" in person):
        return RowKind.COMPANIES
    if person & {"email", "linkedin_url"} or (has_name and "phone" in person):
        return RowKind.CONTACTS
    if len(person & {"name", "first_name", "last_name"}) > 1:
        return RowKind.CONTACTS
    return RowKind.COMPANIES if names_company else None
