"""People's names: how to show them, and when two spellings are one person."""

import re
from functools import lru_cache
from itertools import accumulate

from crm_desktop.domain.addresses import company_domain, is_role_address
from crm_desktop.domain.text import fold, is_cjk, one_line, plain_spelling, words
from crm_desktop.domain.titles import names_a_role
from crm_desktop.domain.vocabulary.names import (
    ABBREVIATED_HONORIFICS,
    CREDENTIALS,
    DOUBTFUL_FORMS,
    GIVEN_NAMES,
    HONORIFICS,
    LEGAL_FORMS,
    NICKNAMES,
    PARTICLES,
    SHARED_MAILBOX_WORDS,
)

GENERATIONS = frozenset({"jr", "sr", "ii", "iii", "iv"})  # what tells a son from his father

_LONGEST_NAME = 200
_ASIDE = re.compile(r"[(\[{<（][^)\]}>）]*[)\]}>）]?|(?<= )[\"“][^\"”]*[\"”](?= )")
_AFFILIATION = re.compile(
    r" (?:via|from|at|on behalf of|[-–—|@/•·]) .*|\|.*|/\w+/.*", re.IGNORECASE
)
_PARTS = re.compile(r"[|｜()（）\[\]【】•]|: | [-–—/·] ")
_DECORATION = re.compile(r"[^\w\s.,'’&@+\-\u0300-\u036f\u0900-\u0e7f・·]")
_PLAIN_NAME = re.compile(r"([A-Z][a-z]{1,20})(?: [A-Z][a-z]{1,20})?")
_NICKNAME_PAIRS = frozenset(
    (plain_spelling(formal), plain_spelling(short))
    for formal, *shorter in NICKNAMES
    for short in shorter
)


def display_name(header_name: str, address: str) -> str | None:
    """The name in a From or To header, tidied; None if it says no more than the address."""
    if _is_tidy(header_name):
        return header_name
    name = _persons_part(one_line(header_name[:_LONGEST_NAME]).strip("\"' "), address)
    if name == address.partition("@")[0] and not name.istitle():
        return None
    name = _AFFILIATION.sub("", one_line(_ASIDE.sub(" ", name)))
    name = bare_name(_given_name_first(_DECORATION.sub(" ", name).strip("' ")))
    if "@" in name or not any(letter.isalpha() for letter in name):
        return None
    return name


def personal_name(header_name: str, address: str) -> str | None:
    """As `display_name`, but None for "Acme Consulting" at ann@acme.example, who is Ann."""
    name = display_name(header_name, address)
    is_the_company = (
        name is not None
        and GIVEN_NAMES.intersection(words(address.partition("@")[0])[:1])
        and not GIVEN_NAMES.intersection(words(name)[:1])
        and _spells_domain(name, address)
        and not _spells_mailbox(name, address)
    )
    return None if is_the_company else name


def bare_name(name: str) -> str:
    """A name without honorifics and credentials, in ordinary case."""
    if _is_tidy(name):
        return name
    parts = name.split()
    while len(parts) > 1 and _is_honorific(parts[0]):
        del parts[0]
    while len(parts) > 2 and _is_suffix(parts[-1], name):
        del parts[-1]
    return " ".join(_in_ordinary_case(parts)).strip(", ")


def is_credential(text: str) -> bool:
    """Whether text is only letters that follow a name, such as "Ph.D." or "Jr."."""
    parts = fold(text).replace(".", "").replace("®", "").replace(",", " ").split()
    return bool(parts) and CREDENTIALS.issuperset(parts)


def name_from_address(address: str) -> str:
    """A guess at a name, for want of a better one."""
    mailbox = address.partition("@")[0].partition("+")[0]
    parts = re.findall(r"[^\W\d_]+(?:['’][^\W\d_]+)?", mailbox)
    return " ".join(map(_capitalised, parts)) or mailbox.strip() or address.strip() or "Unknown"


def same_person(a: str, b: str) -> bool:
    """Whether two spellings could name one person, given initials, nicknames and order."""
    fewer, more = sorted((name_parts(a), name_parts(b)), key=len)
    if not fewer:
        return False
    if len(fewer) == 1 and any(_is_same_name(fewer[0], part) for part in more):
        return len(fewer[0]) > 1
    if "".join(fewer) in ("".join(more[at:] + more[:at]) for at in range(len(more))):
        return True
    spelled_out = tuple(part for part in fewer if len(part) > 1)
    return _all_among(fewer, more) or _all_among(spelled_out, more) or _all_among(more, fewer)


def is_full_name(name: str) -> bool:
    """Two parts that are more than initials, or a name in a script that takes no spaces."""
    return sum(len(part) > 1 for part in name_parts(name)) > 1 or (len(name) > 1 and is_cjk(name))


def mentions(text: str, name: str) -> bool:
    """Whether prose names this person in full. A middle name may be there or not."""
    parts = [part for part in words(display_name(name, "") or "") if part not in GENERATIONS]
    if parts and is_cjk(parts[0]):
        return len(whole := "".join(parts)) > 1 and whole in "".join(words(text))
    if len(parts) < 2:
        return False
    given, *middle, family = map(re.escape, parts)
    between = "|".join([*middle, r"\w"])
    pattern = rf"\b(?:{given}(?: (?:{between})){{0,4}} {family}|{family} {given})\b"
    return re.search(pattern, " ".join(words(text))) is not None


@lru_cache(maxsize=4096)
def name_parts(name: str) -> tuple[str, ...]:
    """The words that tell a name from others, in a spelling that evens out transliteration."""
    parts = words(display_name(name, "") or "")[:8]
    inner = {part for part in parts[1:-1] if part in PARTICLES}
    return tuple(plain_spelling(part) for part in parts if part not in inner | GENERATIONS)


def _persons_part(name: str, address: str) -> str:
    """Of "Acme | Ann Lee" or "Acme (Ann Lee)", the part that the address shows to be the person."""
    parts = [part for part in map(str.strip, _PARTS.split(name)) if part]
    if len(parts) < 2 or not address or _spells_mailbox(parts[0], address):
        return name
    others = [part for part in parts[1:] if "@" not in part and not _spells_domain(part, address)]
    person = next((part for part in others if _spells_mailbox(part, address)), None)
    if person and not is_role_address(address):
        return person
    named = (part for part in others if GIVEN_NAMES.intersection(words(part)[:1]))
    return next(named, name) if _spells_domain(parts[0], address) else name


def _spells_mailbox(name: str, address: str) -> bool:
    parts, mailbox = words(name), words(address.partition("@")[0].partition("+")[0])
    whole = "".join(mailbox)
    initials = "".join(part[0] for part in parts)
    return (len(parts) > 1 and whole == initials) or any(
        (len(part) > 2 and part in whole) or any(_is_same_name(part, each) for each in mailbox)
        for part in parts
    )


def _spells_domain(name: str, address: str) -> bool:
    """Whether the name's first words are the company's domain."""
    label = "".join(words((company_domain(address) or "").partition(".")[0]))
    return label in accumulate(words(name))


def _is_tidy(name: str) -> bool:
    """Most names are two plain words, and need none of the rules."""
    plain = _PLAIN_NAME.fullmatch(name)
    return plain is not None and plain[1].lower() not in HONORIFICS


def nicknames_of(part: str) -> set[str]:
    """Of a formal name its short ones, and of a short one the formal."""
    return {each for pair in _NICKNAME_PAIRS if part in pair for each in pair} - {part}


def short_forms(given: str) -> set[str]:
    """Its initial, and what it may be clipped to."""
    starts = (given[:end] for end in range(1, len(given)))
    return {start for start in starts if _stands_for(start, given, (start, given))}


def _is_same_name(a: str, b: str) -> bool:
    return a == b or (a, b) in _NICKNAME_PAIRS or (b, a) in _NICKNAME_PAIRS


def _all_among(some: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """Whether each part has its own counterpart, and one of them is the very same word."""
    shared = {part for part in some if len(part) > 1 and part in others}
    if len(some) < 2 or not shared:
        return False
    unmatched = [other for other in others if other not in shared]
    for part in (part for part in some if part not in shared):
        given = (some[0], others[0])
        match = next((other for other in unmatched if _stands_for(part, other, given)), None)
        if match is None:
            return False
        unmatched.remove(match)
    return True


def _stands_for(a: str, b: str, given_names: tuple[str, str]) -> bool:
    short, long = sorted((a, b), key=len)
    # Only given names are clipped, and "Paul" is not a clipped "Paula".
    is_clipped = (a, b) == given_names and len(short) > 2 and len(long) - len(short) > 2
    return _is_same_name(a, b) or (long.startswith(short) and (len(short) == 1 or is_clipped))


def _given_name_first(name: str) -> str:
    first, *others = (part.strip() for part in name.split(","))
    if not others or fold(others[-1]).replace(".", "") in LEGAL_FORMS - DOUBTFUL_FORMS:
        return name
    generation = [part for part in others if fold(part).strip(".") in GENERATIONS]
    if " " in first or len(others) > 1:
        others = [part for part in others if not (is_credential(part) and not part[1:].islower())]
        others = [part for part in others if part not in generation and not names_a_role(part)]
    if others and not SHARED_MAILBOX_WORDS.isdisjoint(words(name)):
        return name
    return " ".join([*others[:1], first, *generation])


def _is_honorific(part: str) -> bool:
    pieces = words(part)
    known = HONORIFICS | ABBREVIATED_HONORIFICS if "." in part else HONORIFICS
    return bool(pieces) and known.issuperset(pieces)


def _is_suffix(part: str, name: str) -> bool:
    """Credentials are told from surnames such as Ma and Ba by their capitals."""
    is_generation = fold(part).strip(".") in GENERATIONS
    is_shouted = name.isupper() and len(part) < 3
    return not is_generation and not part[1:].islower() and not is_shouted and is_credential(part)


def _in_ordinary_case(parts: list[str]) -> list[str]:
    name = " ".join(parts)
    if name.islower() or (name.isupper() and (len(parts) > 1 or len(name) > 4)):
        return [
            part.lower()
            if 0 < at < len(parts) - 1 and fold(part) in PARTICLES
            else _capitalised(part)
            for at, part in enumerate(parts)
        ]
    # The French and the Japanese write the family name in capitals; shorter words are acronyms.
    return [_capitalised(part) if part.isupper() and len(part) > 3 else part for part in parts]


def _capitalised(word: str) -> str:
    if word.upper() in ("II", "III", "IV"):
        return word.upper()
    return re.sub(r"\bMc(\w)", lambda found: f"Mc{found[1].upper()}", word.title())
