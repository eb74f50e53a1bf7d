"""Reads a file of vCards, one card at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from crm_desktop.domain.addresses import company_domain, normalise_domain
from crm_desktop.domain.fields import BUILT_IN, Field, FieldType
from crm_desktop.domain.incoming import (
    CustomColumn,
    Incoming,
    IncomingRecord,
    RecordMention,
    RejectedRow,
    SkippedValues,
)
from crm_desktop.domain.phones import phone_key, without_extension
from crm_desktop.domain.placeholders import (
    is_placeholder,
    is_placeholder_address,
    is_placeholder_employer,
    is_placeholder_name,
    is_placeholder_phone,
)
from crm_desktop.domain.profile_links import link_key, linkedin_url
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.values import BadValue
from crm_desktop.domain.websites import split_websites
from crm_desktop.importers.content_lines import ContentProperty, begins_with, components
from crm_desktop.importers.vcard.card import VCard, bare_uid
from crm_desktop.importers.vcard.custom_fields import (
    COMPANY_EMAIL,
    COMPANY_PHONE,
    LISTED_PROPERTIES,
    OWN_PROPERTIES,
    WEBSITE,
    custom_values,
    links,
    numbered,
)
from crm_desktop.services.features.importing.files import ImportFile

_FIELDS = {kind: {field.key: field for field in fields} for kind, fields in BUILT_IN.items()}
_NOTE = Field("note", "Note", FieldType.LONG_TEXT)
_COMPANY = Field("company", "Company")
_OTHER_PHONE = CustomColumn("Other extension", FieldType.PHONE)
_LONGEST_LABEL = 60
_IDENTIFYING = {"name", "email", "phone", "linkedin_url", "domain"}
# A page deeper in a site may be a profile on somebody else's.
_HOME_PAGE = re.compile(r"(?:https?://)?[^/]+/?")

PROPERTIES = frozenset(
    """VERSION UID KIND MEMBER FN N NICKNAME ORG TITLE ROLE EMAIL TEL ADR URL BDAY NOTE CATEGORIES
    SOCIALPROFILE X-SOCIALPROFILE X-ABLABEL X-ABSHOWAS X-ADDRESSBOOKSERVER-KIND
    X-ADDRESSBOOKSERVER-MEMBER X-CRM-COMPANY X-CRM-EMPLOYER X-CRM-FIELD
    X-CRM-LINK PRODID CLASS""".split()  # noqa: SIM905
).union(OWN_PROPERTIES.values(), LISTED_PROPERTIES)
_GROUP = re.compile(rb"KIND:(?i:group)")


def is_vcard(head: bytes) -> bool:
    return begins_with(head, "VCARD")


def read_vcards(path: ImportFile) -> Iterator[Incoming]:
    return read_cards(path.name, _cards(path), _groups_by_member(path))


def read_cards(
    name: str, cards: Iterable[VCard], groups: Mapping[str, list[str]]
) -> Iterator[Incoming]:
    """Contacts and companies, and a `Rejected` or `LeftOut` for all that is not stored."""
    for card in cards:
        where = f"{name}, line {card.component.line}"
        try:
            card.component.require_whole()
            if card.kind == "location":
                yield SkippedValues("cards of places", "not a person or a company")
            elif card.kind != "group":
                yield from read_card(card, where, groups.get(card.uid, []))
        except BadValue as fault:
            yield RejectedRow(where, str(fault))


def groups_among(cards: Iterable[VCard]) -> dict[str, list[str]]:
    """The names of each member's groups."""
    groups = defaultdict(list)
    for card in cards:
        if card.kind == "group":
            name = card.text("FN")
            for member in card.texts("MEMBER") + card.texts("X-ADDRESSBOOKSERVER-MEMBER"):
                groups[bare_uid(member)].append(name)
    return groups


class _RecordDraft:
    def __init__(self, record: IncomingRecord, card: VCard) -> None:
        self.record, self._card = record, card
        self.faults: list[str] = []
        self.left_out: list[SkippedValues] = []

    def unless_placeholder(
        self, name: str, text: str, is_filler: Callable[[str], bool] = is_placeholder
    ) -> str:
        """The text, or "" for a placeholder, which is counted as left out."""
        if text and not self._card.is_ours and is_filler(text):
            self.left_out.append(SkippedValues(name, "placeholder"))
            return ""
        return text

    def put_labelled(
        self, key: str, name: str, found: list[ContentProperty], is_filler: Callable[[str], bool]
    ) -> None:
        labels: dict[str, str] = {}
        for each in found:
            text = self.unless_placeholder(name, each.text, is_filler)
            if value := self.parse(_FIELDS[self.record.kind][key], text):
                labels[value] = labels.get(value) or self._card.label(each)[:_LONGEST_LABEL]
        if labels:
            self.record.values[key] = tuple(labels)
            self.record.labels |= {value: label for value, label in labels.items() if label}

    def parse(self, field: Field, text: str) -> Any:
        try:
            return field.parse(text) if text.strip() else None
        except BadValue as fault:
            self.faults.append(f"{field.label}: {fault}")
            return None

    def put(self, key: str, *texts: str) -> None:
        field = _FIELDS[self.record.kind][key]
        parsed = (self.parse(field, text) for text in texts if text)
        if values := tuple(dict.fromkeys(value for value in parsed if value not in (None, ""))):
            self.record.values[key] = values if field.is_list else values[0]

    def put_custom(self, column: CustomColumn, text: str) -> None:
        if text:
            field = Field("", column.label, column.type, choices=column.choices)
            if (value := self.parse(field, text)) is not None:
                self.record.custom[column] = value


def read_card(card: VCard, where: str, groups: Iterable[str]) -> list[Incoming]:
    kind = RecordKind.COMPANY if card.is_company else RecordKind.CONTACT
    draft = _RecordDraft(IncomingRecord(kind, where, card.source_id), card)
    for column, text in custom_values(card):
        draft.put_custom(column, draft.unless_placeholder(column.label, text))
    (_fill_company if kind is RecordKind.COMPANY else _fill_contact)(draft, card)
    draft.put("tags", *card.tags, *groups)
    if card.text("CLASS").upper() in ("PRIVATE", "CONFIDENTIAL"):
        draft.record.values["private"] = True
    draft.record.note = draft.parse(_NOTE, "\n\n".join(card.texts("NOTE")))
    if _IDENTIFYING.isdisjoint(draft.record.values):
        raise BadValue(" ".join(["The card has no name, address or phone.", *draft.faults[:3]]))
    faults = (RejectedRow(where, fault, kept=True) for fault in draft.faults)
    return [draft.record, *faults, *draft.left_out, *_not_stored(card)]


def _not_stored(card: VCard) -> Iterator[SkippedValues]:
    for name in card.component.unread:
        yield SkippedValues(name or "lines without a name", "no field for it")
    if more := len(card.texts("BDAY")[1:]):
        yield SkippedValues("BDAY", "more than one", more)
    if card.is_ours:
        return
    unlabelled = ("URL", "ADR", *(("EMAIL", "TEL") if card.is_company else ()))
    if labels := card.count_custom_labels(*unlabelled):
        yield SkippedValues("X-ABLABEL", "no field for it", labels)


def _fill_contact(draft: _RecordDraft, card: VCard) -> None:
    draft.put("name", draft.unless_placeholder("FN", card.name, is_placeholder_name))
    draft.put_labelled("email", "EMAIL", card.ranked("EMAIL"), is_placeholder_address)
    draft.put_labelled("phone", "TEL", card.phones, is_placeholder_phone)
    _keep_other_extensions(draft)
    draft.put(
        "title",
        draft.unless_placeholder("TITLE", next(iter(card.texts("TITLE") + card.texts("ROLE")), "")),
    )
    profiles = (*card.texts("URL"), *card.texts("X-SOCIALPROFILE"), *card.texts("SOCIALPROFILE"))
    draft.put("linkedin_url", *filter(None, map(linkedin_url, profiles)))
    _put_links(draft, card)
    company = employer = draft.unless_placeholder(
        "ORG", card.pieces("ORG", 1)[0], is_placeholder_employer
    )
    if "X-CRM-COMPANY" in card.component.lines:
        company, employer = card.text("X-CRM-COMPANY"), card.text("X-CRM-EMPLOYER")
    draft.put("employer", employer)
    if name := draft.parse(_COMPANY, company):
        draft.record.values["company_id"] = RecordMention(RecordKind.COMPANY, name=name)
    for key, name in OWN_PROPERTIES.items():
        draft.put(key, card.text(name))


def _keep_other_extensions(draft: _RecordDraft) -> None:
    """Moves further extensions of a number to custom fields: a contact has each number once."""
    first: dict[str, str] = {}
    others = [
        (_OTHER_PHONE, phone)
        for phone in draft.record.values.get("phone", ())
        if first.setdefault(phone_key(phone), phone) != phone and without_extension(phone) != phone
    ]
    for column, phone in numbered(others):
        draft.put_custom(column, phone)
        draft.record.values["phone"] = tuple(p for p in draft.record.values["phone"] if p != phone)


def _put_links(draft: _RecordDraft, card: VCard) -> None:
    """Adds the links that have no field of their own."""
    listed = card.texts("X-CRM-LINK")
    site = link_key(draft.record.custom.get(WEBSITE, ""))
    first_url = next((url for url in card.texts("URL") if not linkedin_url(url)), None)
    profile = draft.record.values.get("linkedin_url", "")
    others = (
        draft.unless_placeholder("URL", url)
        for url in links(card)
        if url in listed
        or (
            link_key(url) != site
            and linkedin_url(url) != profile
            and (card.is_ours or url != first_url)
        )
    )
    draft.put("links", *others)


def _fill_company(draft: _RecordDraft, card: VCard) -> None:
    draft.put("name", draft.unless_placeholder("ORG", card.company_name, is_placeholder_employer))
    phones = (
        draft.unless_placeholder("TEL", phone.text, is_placeholder_phone) for phone in card.phones
    )
    emails = (
        draft.unless_placeholder("EMAIL", each, is_placeholder_address)
        for each in card.texts("EMAIL")
    )
    for field, texts in ((COMPANY_PHONE, phones), (COMPANY_EMAIL, emails)):
        for column, text in numbered((field, text) for text in texts if text):
            draft.put_custom(column, text)
    _put_links(draft, card)
    site = draft.record.custom.get(WEBSITE, "")
    address = draft.record.custom.get(COMPANY_EMAIL)
    sites = [site] if _HOME_PAGE.fullmatch(site) and normalise_domain(site) else []
    domain = next(iter(split_websites(card.company_name, sites)[0]), None)
    draft.put("domain", domain or (address and company_domain(address)) or "")


def _cards(path: ImportFile) -> Iterator[VCard]:
    with path.open("rb") as file:
        yield from map(VCard, components(file, {"VCARD"}, PROPERTIES))


def _groups_by_member(path: ImportFile) -> dict[str, list[str]]:
    """A group can follow its members, so a file that has any is read twice."""
    with path.open("rb") as file:
        if not any(map(_GROUP.search, iter(lambda: file.read(1 << 20) + file.readline(100), b""))):
            return {}
    return groups_among(_cards(path))
