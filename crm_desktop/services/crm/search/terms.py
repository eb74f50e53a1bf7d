"""What a search text asks of the index of records."""

import re
import string

from sqlalchemy import ColumnElement, Connection, and_, exists, or_, select, text

from crm_desktop.db.tables.search import search_entries
from crm_desktop.domain.phones import EXTENSION, digits, without_extension
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import without_variants, words

LONGEST_FORGIVEN = 24
_MOST_WORDS = 12
_LONGEST_TEXT = 300
_NUMBER = re.compile(rf"(?:tel:)?[(+\s]*\d(?:\W*\d){{2,}}\W*(?:{EXTENSION}\W*\d+)?", re.IGNORECASE)
_ABROAD = re.compile(r"(?:tel:)?[(\s]*(?:\+|00|011[\s-])")
_SHORTEST_NUMBER = 3
_TELLING_DIGITS = 8
_SHORTEST_UNFINISHED = 5
_STARTS = text("""
    SELECT start, word = start AS whole FROM unnest(string_to_array(:starts, ' ')) AS start,
    LATERAL (SELECT word FROM search_words WHERE word >= start ORDER BY word LIMIT 1) AS next
    WHERE starts_with(word, start)
""")

# Each term as it was typed, and what else it may have been meant as.
Spellings = dict[str, list[str]]


def search_terms(typed: str) -> list[str]:
    typed = without_variants(typed[:_LONGEST_TEXT]).strip()
    if _NUMBER.fullmatch(typed) and (number := _number_term(typed)):
        return [number]
    return list(dict.fromkeys(words(typed)))[:_MOST_WORDS]


def matching(typed: str) -> ColumnElement[bool] | None:
    terms = search_terms(typed)
    return holding_all(as_typed(terms)) if terms else None


def matching_forgivingly(
    connection: Connection, typed: str, kind: RecordKind | None = None
) -> ColumnElement[bool] | None:
    """As `matching`; but if that finds nothing (of this kind), each word may hold one typo."""
    exact = matching(typed)
    if exact is None:
        return None
    found = exists().where(exact)
    if kind:
        found = found.where(search_entries.c.kind == kind.value)
    if connection.scalar(select(found)):
        return exact
    return holding_all(with_slips(connection, search_terms(typed)))


def holding_all(spellings: Spellings) -> ColumnElement[bool]:
    return and_(
        *(or_(_has_term(term), *map(_starts_a_word, meant)) for term, meant in spellings.items())
    )


def as_typed(terms: list[str]) -> Spellings:
    return {term: [] for term in terms}


def with_slips(connection: Connection, terms: list[str]) -> Spellings:
    """The terms that start no known word are taken for the mistyped ones; failing those, all."""
    misses = {term: near_misses(term) for term in terms}
    asked = " ".join(set(terms).union(*misses.values()))
    is_whole = {row.start: row.whole for row in connection.execute(_STARTS, {"starts": asked})}
    spellings = as_typed(terms)
    for term in [term for term in terms if term not in is_whole] or terms:
        starts = sorted(misses[term] & is_whole.keys())
        unfinished = starts if len(term) >= _SHORTEST_UNFINISHED else []
        spellings[term] = [start for start in starts if is_whole[start]] or unfinished
    return spellings


def near_misses(term: str) -> set[str]:
    """Every word that is one typo away: a letter left out, added, changed or swapped."""
    if not 3 <= len(term) <= LONGEST_FORGIVEN or not term.isalpha():
        return set()
    letters = string.ascii_lowercase if term.isascii() else _alphabet_around(term)
    cuts = [(term[:at], term[at:]) for at in range(len(term) + 1)]
    return {
        *(head + tail[1:] for head, tail in cuts),
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1),
        *(
            head + letter + rest
            for head, tail in cuts
            for letter in letters
            for rest in (tail, tail[1:])
        ),
    } - {term}


def _has_term(term: str) -> ColumnElement[bool]:
    """One or two letters match the start of a word; more, or an ideograph, match anywhere."""
    anywhere = len(term) > 2 or term[0] > "\u0e00"
    return search_entries.c.terms.like(f"%{term}%") if anywhere else _starts_a_word(term)


def _starts_a_word(term: str) -> ColumnElement[bool]:
    return search_entries.c.terms.like(f"% {term}%")


def _number_term(typed: str) -> str:
    """The digits that a number, or a part of one, has whether or not it states its country."""
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    number = national = digits(without_extension(typed))
    if abroad := _ABROAD.match(typed):
        national = number.removeprefix(digits(abroad[0]))
        code = next(
            (n for n in (1, 2, 3) if int(national[:n] or 0) in COUNTRY_CODE_TO_REGION_CODE), 0
        )
        national = national[code:]
    national = national.lstrip("0")
    return (national if len(national) >= _SHORTEST_NUMBER else number)[-_TELLING_DIGITS:]


def _alphabet_around(term: str) -> str:
    """The small letters near those of the term, which for an alphabet is all of them."""
    middle = ord(max(term))
    return "".join(
        c for c in map(chr, range(middle - 32, middle + 32)) if c.isalpha() and not c.isupper()
    )
