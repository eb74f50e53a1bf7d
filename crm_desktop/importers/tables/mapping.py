"""Where each column belongs, going by its header and by what it holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.spreadsheet import read_typed_header
from crm_desktop.domain.text import fold, one_line, words
from crm_desktop.importers.tables.headers import NOUNS, QUALIFIED_AMOUNT, key, keys, meaning
from crm_desktop.importers.tables.profile import Content
from crm_desktop.importers.tables.systems import PLAIN, System
from crm_desktop.importers.tables.targets import (
    FIELDS,
    CustomTarget,
    Dropped,
    FieldTarget,
    Part,
    RowKind,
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
    FieldTarget(Part.CONTACTS, name) for name in ("name", "first_name", "last_name", "title")
)
_COMPANY, _WEBSITE = FieldTarget(Part.COMPANIES, "name"), FieldTarget(Part.COMPANIES, "domain")
_NAME_KEYS = {"name", "first_name", "last_name"}
_WAYS_TO_REACH = {
    Content.ADDRESSES: FieldTarget(Part.CONTACTS, "email"),
    Content.PHONES: FieldTarget(Part.CONTACTS, "phone"),
    Content.PROFILES: FieldTarget(Part.CONTACTS, "linkedin_url"),
    Content.CONTACT_DETAILS: FieldTarget(Part.CONTACTS, "email"),  # each finds its own field
}
_DIGITS = Content.DIGITS, Content.LONG_DIGITS
_NEVER_A_NAME = {*_WAYS_TO_REACH, *_DIGITS, Content.DATES, Content.TIMES, Content.URLS}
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
    header: Sequence[str], kind: RowKind, system: System, contents: Sequence[Content]
) -> list[Target]:
    """Custom fields are all text here; their values will tell more."""
    parts = parts_of(kind)
    targets = [_target(name, parts, system) for name in header]
    if not system.is_literal:
        displaced = [at for at, target in enumerate(targets) if _belies(contents[at], target, kind)]
        for at in displaced:
            is_site = targets[at] == _COMPANY and contents[at] is Content.URLS
            targets[at] = _WEBSITE if is_site else custom(header[at], kind.part, system)
        if Part.CONTACTS in parts:
            _number_people(header, targets, displaced)
            _place_by_content(header, targets, contents, kind, displaced)
        _settle_times(targets, contents)
    _settle_titles(header, targets)
    _settle_names(header, targets)
    _settle_repeats(header, targets, contents, kind, system)
    _label_apart(targets)
    return targets


def custom(header: str, part: Part, system: System) -> CustomTarget:
    label = re.sub(system.prefix, "", header, count=1)
    if label.endswith("__c"):
        label = label.removesuffix("__c").replace("_", " ")
    if not system.is_literal:
        label = label.removesuffix(" - Value").strip("* ")
    return CustomTarget(
        part, CustomColumn(one_line(label or header)[:LONGEST_LABEL], FieldType.TEXT)
    )


def _target(header: str, parts: tuple[Part, ...], system: System) -> Target:
    name, about = header, parts[0]
    if system.is_literal and (stated := read_typed_header(header)):
        return CustomTarget(about, stated)
    if prefix := re.match(system.prefix, header):
        name = header[prefix.end() :]
        if prefix.groups():
            about = next(part for part, noun in NOUNS.items() if re.fullmatch(noun, key(prefix[1])))
    if about not in parts:
        return Dropped.BOOKKEEPING
    target = _declared(name, (about, *(part for part in parts if part is not about)), system)
    if isinstance(target, FieldTarget) and about is not parts[0] and target.part is not about:
        # The company of a deal's contact need not be the deal's.
        is_employer = about is Part.CONTACTS and target == _COMPANY
        return FieldTarget(about, "employer") if is_employer else Dropped.BOOKKEEPING
    return target or custom(header, about, system)


def _declared(header: str, parts: tuple[Part, ...], system: System) -> Target | None:
    if header.endswith("__c"):
        return None
    texts = keys(header)[:1] if system.is_literal else keys(header)
    for pattern, names in system.columns.items():
        if any(re.fullmatch(pattern, text) for text in texts):
            for name in names.split():
                target = target_named(name if "." in name else f"{parts[0]}.{name}")
                if target.part in parts and target.key in FIELDS[target.part]:
                    return target
    worded = None if system.is_literal else meaning(header, parts)
    if not worded and any(re.fullmatch(system.bookkeeping, text) for text in texts):
        return Dropped.BOOKKEEPING
    return worded


def _settle_titles(header: Sequence[str], targets: list[Target]) -> None:
    """Beside a job title, "Title" is Mr or Dr."""
    titles = [at for at, target in enumerate(targets) if target == _TITLE]
    vague = [at for at in titles if key(header[at]) in ("title", "titre")]
    if len(vague) < len(titles):
        for at in vague:
            targets[at] = CustomTarget(Part.CONTACTS, CustomColumn("Salutation", FieldType.TEXT))


def _settle_names(header: Sequence[str], targets: list[Target]) -> None:
    """ "Name" is a surname beside "Vorname", and a first name beside "Surname"."""
    if _NAME in targets and (_FIRST in targets) != (_LAST in targets):
        at = targets.index(_NAME)
        if key(header[at]) in ("name", "naam", "namn", "navn"):
            targets[at] = _LAST if _FIRST in targets else _FIRST


def _belies(content: Content, target: Target, kind: RowKind) -> bool:
    """Whether a column's values show that it is not what its header suggests."""
    if not isinstance(target, FieldTarget) or target.part not in (Part.CONTACTS, Part.COMPANIES):
        return False
    if target in _WAYS_TO_REACH.values():
        is_another_way = _WAYS_TO_REACH.get(content, target) != target
        is_another_way &= content is not Content.CONTACT_DETAILS
        return is_another_way or content in (Content.DATES, Content.TICKS)
    if target == _NAME and content is Content.ADDRESSES:
        return False  # a person can go by their address
    if target.part is kind.part is Part.COMPANIES and content in (Content.URLS, *_DIGITS):
        return False
    return target.key in (*_NAME_KEYS, "employer", "title") and content in _NEVER_A_NAME


def _number_people(header: Sequence[str], targets: list[Target], displaced: list[int]) -> None:
    """ "Contact 2 Email" is another person's, while "Email 2" alone is a second address."""
    groups: dict[str, dict[int, FieldTarget]] = {}
    for at, target in enumerate(targets):
        name = fold(header[at])
        mark = found[0] if (found := _ANOTHER.search(name)) else ""
        if isinstance(target, CustomTarget) and mark and at not in displaced:
            target = meaning(name.replace(mark, ""), (Part.CONTACTS,)) or target
        if isinstance(target, FieldTarget) and target.part is Part.CONTACTS:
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
    has_noun = any(re.search(NOUNS[Part.CONTACTS], key(header[at])) for at in group)
    has_name = any(target.key in _NAME_KEYS for target in group.values())
    return has_name and (has_noun or (mark.isdigit() and len(group) > 1))


def _place_by_content(
    header: Sequence[str],
    targets: list[Target],
    contents: Sequence[Content],
    kind: RowKind,
    displaced: list[int],
) -> None:
    """A column of addresses, phones or profiles is that, whatever it is called."""
    if kind is not RowKind.CONTACTS and _NAME not in targets:
        return
    for at, (target, content) in enumerate(zip(targets, contents, strict=True)):
        name = " ".join(words(header[at]))
        is_homeless = isinstance(target, CustomTarget) and target.part is kind.part
        if not is_homeless or _NOT_THEIRS.search(name) or header[at].endswith("__c"):
            continue
        is_meant = at in displaced or bool(_NAMES_A_CHANNEL.search(name))
        if content is Content.LONG_DIGITS and _NAMES_A_PHONE.search(name):
            content = Content.PHONES
        if (way := _WAYS_TO_REACH.get(content)) and (is_meant or way not in targets):
            targets[at] = way


def _settle_times(targets: list[Target], contents: Sequence[Content]) -> None:
    for at, target in enumerate(targets):
        is_time = contents[at] is Content.TIMES
        if is_time and isinstance(target, FieldTarget) and target.key in ("at", "ends_at"):
            targets[at] = replace(target, key=f"{target.key}_time")


def _settle_repeats(
    header: Sequence[str],
    targets: list[Target],
    contents: Sequence[Content],
    kind: RowKind,
    system: System,
) -> None:
    """Of two columns for one field, the first keeps it, unless it is empty or vaguely named."""

    def weakness(at: int) -> tuple[bool, bool]:
        is_vague = key(header[at]) in ("account", "contact", "role", "business")
        is_vague |= bool(re.match(QUALIFIED_AMOUNT, key(header[at])))
        return contents[at] is Content.ADDRESSES, is_vague

    taken: set[Target] = set()
    for at in sorted(range(len(targets)), key=weakness):
        if not isinstance(target := targets[at], FieldTarget) or contents[at] is Content.NOTHING:
            continue
        # Other CRMs name a link twice: "Deal - Organization" and "Organization - Name".
        is_link = target.key == "name" and system is not PLAIN
        repeatable = target.field.is_list or target.key in _REPEATABLE or is_link
        if target in taken and (system.is_literal or not repeatable):
            part = kind.part if system is PLAIN else target.part
            is_address = target == _NAME and contents[at] is Content.ADDRESSES
            targets[at] = (
                _WAYS_TO_REACH[contents[at]] if is_address else custom(header[at], part, system)
            )
        taken.add(target)


def _label_apart(targets: list[Target]) -> None:
    """Labels that were cut, or that differ in case alone, would share one custom field."""
    seen: Counter[tuple[Part, str]] = Counter()
    for at, target in enumerate(targets):
        if isinstance(target, CustomTarget):
            seen[same := (target.part, fold(target.column.label).strip())] += 1
            if seen[same] > 1:
                label = f"{target.column.label[: LONGEST_LABEL - 6]} ({seen[same]})"
                targets[at] = replace(target, column=target.column._replace(label=label))
