"""Maps each column to a field, by its header and by its content."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.spreadsheet import read_typed_header
from crm_desktop.domain.text import fold, one_line, words
from crm_desktop.importers.tables.headers import (
    NOUNS,
    QUALIFIED_AMOUNT,
    header_key,
    header_keys,
    header_target,
)
from crm_desktop.importers.tables.profile import ColumnContent
from crm_desktop.importers.tables.systems import PLAIN, ExternalSystem
from crm_desktop.importers.tables.targets import (
    FIELDS,
    CustomTarget,
    DroppedColumn,
    FieldTarget,
    RowKind,
    RowPart,
    Target,
    parts_of,
    target_named,
)

LONGEST_LABEL = 60

# Other fields hold one value, so a second column for one of them is kept as a custom field.
_REPEATABLE = {
    "id",
    "note",
    "body",
    "location",
    "closed_at",
    "close_reason",
    "type",
    "addressee",
    "done",
}
_NAME, _FIRST, _LAST, _TITLE = (
    FieldTarget(RowPart.CONTACTS, name) for name in ("name", "first_name", "last_name", "title")
)
_COMPANY, _WEBSITE = (
    FieldTarget(RowPart.COMPANIES, "name"),
    FieldTarget(RowPart.COMPANIES, "domain"),
)
_NAME_KEYS = {"name", "first_name", "last_name"}
_CONTACT_TARGETS = {
    ColumnContent.ADDRESSES: FieldTarget(RowPart.CONTACTS, "email"),
    ColumnContent.PHONES: FieldTarget(RowPart.CONTACTS, "phone"),
    ColumnContent.PROFILES: FieldTarget(RowPart.CONTACTS, "linkedin_url"),
    ColumnContent.CONTACT_DETAILS: FieldTarget(
        RowPart.CONTACTS, "email"
    ),  # each finds its own field
}
_DIGITS = ColumnContent.DIGITS, ColumnContent.LONG_DIGITS
_NEVER_A_NAME = {
    *_CONTACT_TARGETS,
    *_DIGITS,
    ColumnContent.DATES,
    ColumnContent.TIMES,
    ColumnContent.URLS,
}
# Headers that say that an address or a number is someone else's, or no way to reach anyone.
_NOT_THEIRS = re.compile(
    "owner|assist|asist|secretar|manager|boss|spouse|partner|parent|emergency|refer|introduc|agent"
    r"|assign|sender|\b(?:by|von|par|por|rep|from|cc|id|ssn|vat|iban|tax|zip|order|account)\b"
    "|besitzer|proprieta|propieta|responsa|betreuer|vorgesetzt|fax|telecop|pager|telex"
    "|факс|担当|秘書|负责|助理|传真|傳真|ファックス|"
    "ポケットベル|寻呼|팩스"
)
_NAMES_A_PHONE = re.compile(
    r"phone|\btel(?:\b|e?[fp])|mobil|whatsapp|\bgsm|\bcel|\bcontact$|電話|电话|手机|телефон"
    "|전화|연락처|τηλεφων|هاتف|טלפון|dien thoai|โทร"
)
_NAMES_A_CHANNEL = re.compile(f"mail|corre|メール|邮|почт|{_NAMES_A_PHONE.pattern}")
_ANOTHER = re.compile(r"\d+|^(?:second(?:ary)?|alternate|additional|other|billing|technical)\b")


def map_header(
    header: Sequence[str], kind: RowKind, system: ExternalSystem, contents: Sequence[ColumnContent]
) -> list[Target]:
    """A target for each column. Custom fields are all text here; their types are inferred later."""
    parts = parts_of(kind)
    targets = [_target(name, parts, system) for name in header]
    if not system.is_literal:
        displaced = [
            at for at, target in enumerate(targets) if _contradicts(contents[at], target, kind)
        ]
        for at in displaced:
            is_site = targets[at] == _COMPANY and contents[at] is ColumnContent.URLS
            targets[at] = _WEBSITE if is_site else custom_target(header[at], kind.part, system)
        if RowPart.CONTACTS in parts:
            _number_people(header, targets, displaced)
            _map_by_content(header, targets, contents, kind, displaced)
        _resolve_times(targets, contents)
    _resolve_titles(header, targets)
    _resolve_names(header, targets)
    _resolve_repeats(header, targets, contents, kind, system)
    _make_labels_unique(targets)
    return targets


def custom_target(header: str, part: RowPart, system: ExternalSystem) -> CustomTarget:
    label = re.sub(system.prefix, "", header, count=1)
    if label.endswith("__c"):
        label = label.removesuffix("__c").replace("_", " ")
    if not system.is_literal:
        label = label.removesuffix(" - Value").strip("* ")
    return CustomTarget(
        part, CustomColumn(one_line(label or header)[:LONGEST_LABEL], FieldType.TEXT)
    )


def _target(header: str, parts: tuple[RowPart, ...], system: ExternalSystem) -> Target:
    name, about = header, parts[0]
    if system.is_literal and (stated := read_typed_header(header)):
        return CustomTarget(about, stated)
    if prefix := re.match(system.prefix, header):
        name = header[prefix.end() :]
        if prefix.groups():
            about = next(
                part for part, noun in NOUNS.items() if re.fullmatch(noun, header_key(prefix[1]))
            )
    if about not in parts:
        return DroppedColumn.BOOKKEEPING
    target = _known_target(name, (about, *(part for part in parts if part is not about)), system)
    if isinstance(target, FieldTarget) and about is not parts[0] and target.part is not about:
        # The company of a deal's contact need not be the deal's.
        is_employer = about is RowPart.CONTACTS and target == _COMPANY
        return FieldTarget(about, "employer") if is_employer else DroppedColumn.BOOKKEEPING
    return target or custom_target(header, about, system)


def _known_target(header: str, parts: tuple[RowPart, ...], system: ExternalSystem) -> Target | None:
    if header.endswith("__c"):
        return None
    texts = header_keys(header)[:1] if system.is_literal else header_keys(header)
    for pattern, names in system.columns.items():
        if any(re.fullmatch(pattern, text) for text in texts):
            for name in names.split():
                target = target_named(name if "." in name else f"{parts[0]}.{name}")
                if target.part in parts and target.key in FIELDS[target.part]:
                    return target
    worded = None if system.is_literal else header_target(header, parts)
    if not worded and any(re.fullmatch(system.bookkeeping, text) for text in texts):
        return DroppedColumn.BOOKKEEPING
    return worded


def _resolve_titles(header: Sequence[str], targets: list[Target]) -> None:
    """Makes "Title" a salutation, as in Mr or Dr, if another column is the job title."""
    titles = [at for at, target in enumerate(targets) if target == _TITLE]
    vague = [at for at in titles if header_key(header[at]) in ("title", "titre")]
    if len(vague) < len(titles):
        for at in vague:
            targets[at] = CustomTarget(RowPart.CONTACTS, CustomColumn("Salutation", FieldType.TEXT))


def _resolve_names(header: Sequence[str], targets: list[Target]) -> None:
    """Makes "Name" a surname beside "Vorname", and a first name beside "Surname"."""
    if _NAME in targets and (_FIRST in targets) != (_LAST in targets):
        at = targets.index(_NAME)
        if header_key(header[at]) in ("name", "naam", "namn", "navn"):
            targets[at] = _LAST if _FIRST in targets else _FIRST


def _contradicts(content: ColumnContent, target: Target, kind: RowKind) -> bool:
    """Whether a column's values show that it is not what its header suggests."""
    if not isinstance(target, FieldTarget) or target.part not in (
        RowPart.CONTACTS,
        RowPart.COMPANIES,
    ):
        return False
    if target in _CONTACT_TARGETS.values():
        is_another_way = _CONTACT_TARGETS.get(content, target) != target
        is_another_way &= content is not ColumnContent.CONTACT_DETAILS
        return is_another_way or content in (ColumnContent.DATES, ColumnContent.TICKS)
    if target == _NAME and content is ColumnContent.ADDRESSES:
        return False  # a person can go by their address
    if target.part is kind.part is RowPart.COMPANIES and content in (ColumnContent.URLS, *_DIGITS):
        return False
    return target.key in (*_NAME_KEYS, "employer", "title") and content in _NEVER_A_NAME


def _number_people(header: Sequence[str], targets: list[Target], displaced: list[int]) -> None:
    """Numbers a row's people: "Contact 2 Email" is another's, but "Email 2" a second address."""
    groups: dict[str, dict[int, FieldTarget]] = {}
    for at, target in enumerate(targets):
        name = fold(header[at])
        mark = found[0] if (found := _ANOTHER.search(name)) else ""
        if isinstance(target, CustomTarget) and mark and at not in displaced:
            target = header_target(name.replace(mark, ""), (RowPart.CONTACTS,)) or target
        if isinstance(target, FieldTarget) and target.part is RowPart.CONTACTS:
            groups.setdefault(mark, {})[at] = target
    named = [m for m, group in groups.items() if any(t.key in _NAME_KEYS for t in group.values())]
    if not named:
        return
    others = (
        group
        for mark, group in groups.items()
        if mark not in ("", "1", named[0]) and _is_a_person(mark, group, header)
    )
    for person, group in enumerate(others, 2):
        for at, target in group.items():
            targets[at] = replace(target, person=person)


def _is_a_person(mark: str, group: dict[int, FieldTarget], header: Sequence[str]) -> bool:
    has_noun = any(re.search(NOUNS[RowPart.CONTACTS], header_key(header[at])) for at in group)
    has_name = any(target.key in _NAME_KEYS for target in group.values())
    return has_name and (has_noun or (mark.isdigit() and len(group) > 1))


def _map_by_content(
    header: Sequence[str],
    targets: list[Target],
    contents: Sequence[ColumnContent],
    kind: RowKind,
    displaced: list[int],
) -> None:
    """Maps a column of addresses, phones or profiles to that field, whatever its header."""
    if kind is not RowKind.CONTACTS and _NAME not in targets:
        return
    for at, (target, content) in enumerate(zip(targets, contents, strict=True)):
        name = " ".join(words(header[at]))
        is_unmapped = isinstance(target, CustomTarget) and target.part is kind.part
        if not is_unmapped or _NOT_THEIRS.search(name) or header[at].endswith("__c"):
            continue
        is_meant = at in displaced or bool(_NAMES_A_CHANNEL.search(name))
        if content is ColumnContent.LONG_DIGITS and _NAMES_A_PHONE.search(name):
            content = ColumnContent.PHONES
        if (way := _CONTACT_TARGETS.get(content)) and (is_meant or way not in targets):
            targets[at] = way


def _resolve_times(targets: list[Target], contents: Sequence[ColumnContent]) -> None:
    for at, target in enumerate(targets):
        is_time = contents[at] is ColumnContent.TIMES
        if is_time and isinstance(target, FieldTarget) and target.key in ("at", "ends_at"):
            targets[at] = replace(target, key=f"{target.key}_time")


def _resolve_repeats(
    header: Sequence[str],
    targets: list[Target],
    contents: Sequence[ColumnContent],
    kind: RowKind,
    system: ExternalSystem,
) -> None:
    """Of two columns for one field, the first keeps it, unless it is empty or vaguely named."""

    def weakness(at: int) -> tuple[bool, bool]:
        is_vague = header_key(header[at]) in ("account", "contact", "role", "business")
        is_vague |= bool(re.match(QUALIFIED_AMOUNT, header_key(header[at])))
        return contents[at] is ColumnContent.ADDRESSES, is_vague

    taken: set[Target] = set()
    for at in sorted(range(len(targets)), key=weakness):
        if (
            not isinstance(target := targets[at], FieldTarget)
            or contents[at] is ColumnContent.NOTHING
        ):
            continue
        # Other CRMs name a link twice: "Deal - Organization" and "Organization - Name".
        is_link = target.key == "name" and system is not PLAIN
        repeatable = target.field.is_list or target.key in _REPEATABLE or is_link
        if target in taken and (system.is_literal or not repeatable):
            part = kind.part if system is PLAIN else target.part
            is_address = target == _NAME and contents[at] is ColumnContent.ADDRESSES
            targets[at] = (
                _CONTACT_TARGETS[contents[at]]
                if is_address
                else custom_target(header[at], part, system)
            )
        taken.add(target)


def _make_labels_unique(targets: list[Target]) -> None:
    """Numbers labels that were cut or differ only in case, which would share one custom field."""
    seen: Counter[tuple[RowPart, str]] = Counter()
    for at, target in enumerate(targets):
        if isinstance(target, CustomTarget):
            seen[same := (target.part, fold(target.column.label).strip())] += 1
            if seen[same] > 1:
                label = f"{target.column.label[: LONGEST_LABEL - 6]} ({seen[same]})"
                targets[at] = replace(target, column=target.column._replace(label=label))
