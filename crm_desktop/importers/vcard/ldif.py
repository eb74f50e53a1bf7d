"""Reads an LDIF address book, as Thunderbird and directories export it, by making vCards of it."""

import re
from collections.abc import Iterator
from io import BytesIO

from crm_desktop.domain.incoming import Incoming, RejectedRow
from crm_desktop.importers.content_lines import ContentComponent, escaped
from crm_desktop.importers.decoding import decode
from crm_desktop.importers.vcard.card import VCard
from crm_desktop.importers.vcard.reading import groups_among, read_cards
from crm_desktop.services.features.importing.files import ImportFile, name_of

_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:[# ].*\n|\r?\n|version: ?1\r?\n)*+dn::? ?\S*[=\w]", re.I)
_ENTRY = re.compile(r"(?:.+\n?)+")
_SINGLE = {
    "displayname": "FN",
    "cn": "FN",
    "mail": "EMAIL",
    "mozillasecondemail": "EMAIL",
    "telephonenumber": "TEL;TYPE=WORK",
    "homephone": "TEL;TYPE=HOME",
    "mobile": "TEL;TYPE=CELL",
    "pager": "TEL;TYPE=PAGER",
    "facsimiletelephonenumber": "TEL;TYPE=FAX",
    "title": "TITLE",
    "description": "NOTE",
    "mozillanickname": "NICKNAME",
    "mozillaworkurl": "URL",
    "mozillahomeurl": "URL",
    "labeleduri": "URL",
    "member": "MEMBER",
    "uniquemember": "MEMBER",
    **{f"mozillacustom{number}": "NOTE" for number in range(1, 5)},
}
_ADDRESSES = {
    "ADR;TYPE=WORK": "postofficebox street postaladdress mozillaworkstreet2 l st postalcode c",
    "ADR;TYPE=HOME": "mozillahomestreet mozillahomestreet2 homepostaladdress "
    "mozillahomelocalityname mozillahomestate mozillahomepostalcode mozillahomecountryname",
}
_GROUPS = {"groupofnames", "groupofuniquenames"}
_FOLDERS = {"organizationalunit", "domain", "dcobject"}


def is_ldif(head: bytes) -> bool:
    return bool(_START.match(head))


def read_ldif(file: ImportFile) -> Iterator[Incoming]:
    from ldif import LDIFParser

    with file.open("rb") as stream:
        text = decode(stream.read()).replace("\r\n", "\n")
    cards, line, end = [], 1, 0
    for block in _ENTRY.finditer(text):  # one at a time, so that each fails alone
        line, end = line + text.count("\n", end, block.start()), block.start()
        try:
            entries = list(LDIFParser(BytesIO(block[0].encode()), strict=False).parse())
        except ValueError:
            yield RejectedRow(f"{name_of(file)}, line {line}", "The entry is not valid LDIF.")
        else:
            cards += [_card(line, dn, attributes) for dn, attributes in entries if dn]
    yield from read_cards(name_of(file), cards, groups_among(cards))


def _card(line: int, dn: str, attributes: dict[str, list[str | bytes]]) -> VCard:
    card = ContentComponent("VCARD", line, is_closed=True)
    values: dict[str, list[str]] = {}
    for name, stated in attributes.items():
        values.setdefault(name.lower(), []).extend(v for v in stated if isinstance(v, str) and v)
        card.unread += [name for value in stated if isinstance(value, bytes)]

    def add(head: str, *parts: str) -> None:
        card.add(head.partition(";")[0], f"{head}:{';'.join(map(escaped, parts))}".encode())

    def take(name: str) -> str:
        return values[name].pop(0) if values.get(name) else ""

    add("UID", dn)
    classes = {each.lower() for each in values.pop("objectclass", ())}
    if classes & (_GROUPS | _FOLDERS):
        add("KIND", "group")
    for name, head in _SINGLE.items():
        for value in values.pop(name, ()):
            add(head, value)
    add("N", take("sn"), take("givenname"))
    add("ORG", take("o") or take("company"), take("ou"), take("department"))
    for head, names in _ADDRESSES.items():
        add(head, *map(take, names.split()))
    if values.get("birthmonth") and values.get("birthday"):
        add("BDAY", f"{take('birthyear') or '-'}-{take('birthmonth'):0>2}-{take('birthday'):0>2}")
    card.unread += [name for name, rest in values.items() for _ in rest]
    return VCard(card)
