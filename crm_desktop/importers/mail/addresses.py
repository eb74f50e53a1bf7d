"""Parses address headers, including malformed ones."""

import re
from functools import lru_cache

from fast_mail_parser import parse_email

from crm_desktop.domain.addresses import normalise_address
from crm_desktop.domain.mail import Party
from crm_desktop.domain.text import one_line
from crm_desktop.importers.mail.mime import Headers

MAX_NAME = 200
MAX_RECIPIENTS = 500  # in each of To, Cc and Bcc
_MAX_HEADER = 100_000
_MAX_CACHED_HEADER = 300

_QUOTED = r'"(?:[^"\\]|\\.){0,400}"'
_COMMENT = r"\((?:[^()\\]|\\.|\([^()]{0,200}\)){0,200}\)"
_ENTRY = re.compile(rf'(?:[^,;"(>]+|{_QUOTED}|{_COMMENT}|["(])+>?|>')
_COMMENTS = re.compile(_COMMENT)
_GROUP_NAME = re.compile(rf'^(?:[^"<@(:]|{_COMMENT})*:')
_ESCAPE = re.compile(r"\\(.)")


def parties(header: str) -> tuple[Party, ...]:
    """Each address once, with its name. What is not an address is dropped."""
    if len(header) <= _MAX_CACHED_HEADER:
        return _cached_parties(header)
    return _parties(header[:_MAX_HEADER])


def sender_of(headers: Headers, head: bytes) -> Party | None:
    header = headers.get("from", "")
    found = parties(header)
    if len(found) > 1 or header.count("<") > 1:
        # Once decoded, a display name can pose as an address. The undecoded header tells.
        true = parse_email(head, mode="metadata").from_
        if true and (address := normalise_address(true.address)):
            return Party(address, tidy_name(true.display_name or ""))
    found = found or parties(headers.get("sender", ""))
    return found[0] if found else None


def _parties(header: str) -> tuple[Party, ...]:
    found: dict[str, Party] = {}
    surname = ""  # "Lee, Ann <ann@x>" is one person, although its comma should be quoted
    for entry in _ENTRY.findall(header):
        for party in _entry_parties(entry, surname):
            found.setdefault(party.address, party)
        surname = "" if "@" in entry or ":" in entry or "<" in entry else entry.strip()
    return tuple(found.values())[:MAX_RECIPIENTS]


_cached_parties = lru_cache(maxsize=1 << 15)(_parties)


def _entry_parties(entry: str, surname: str) -> list[Party]:
    if entry.endswith(">"):
        name, _, addresses = entry[:-1].rpartition("<")
        name = f"{surname},{name}" if surname and name.strip() else name
        addresses = addresses.rpartition(":")[2]  # after "mailto:" or an obsolete route
    else:
        comment = _COMMENTS.search(entry)
        name, addresses = comment[0][1:-1] if comment else "", _GROUP_NAME.sub("", entry)
    if "(" in addresses:
        addresses = _COMMENTS.sub("", addresses)
    name = tidy_name(_GROUP_NAME.sub("", name) if ":" in name else name)
    return [
        Party(address, name) for address in map(normalise_address, addresses.split()) if address
    ]


def tidy_name(name: str) -> str:
    name = name.strip()
    if name.startswith('"') and name.endswith('"'):
        name = _ESCAPE.sub(r"\1", name[1:-1]) if "\\" in name else name[1:-1]
    if name.startswith("'") and name.endswith("'"):
        name = name[1:-1]
    return one_line(name[:MAX_NAME])
