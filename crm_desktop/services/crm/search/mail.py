"""How a text's words are stored for Postgres to search, and how they are asked for."""

from collections.abc import Iterable
from itertools import islice

from crm_desktop.domain.quoting import own_spans
from crm_desktop.domain.text import (
    distinct_search_words,
)

# Postgres refuses far longer words; these are links and encoded data, which no one searches for.
_LONGEST_WORD = 64
# Before a word that a message only quotes or forwards.
QUOTED = "~"
_MOST_QUOTED_WORDS = 30_000

_SHORTEST_PREFIX = 3


def searchable(subject: str, body: str) -> str:
    """A tsvector's text."""
    own, quoted, position = [subject], [], 0
    for start, end in own_spans(body):
        own.append(body[start:end])
        quoted.append(body[position:start])
        position = end
    found = distinct_search_words("\n".join(own))
    only_quoted = distinct_search_words("\n".join([*quoted, body[position:]])) - found
    marked = islice(_indexed(only_quoted), _MOST_QUOTED_WORDS)
    return f" {QUOTED}".join([" ".join(_indexed(found)), *marked])


def _indexed(words: set[str]) -> Iterable[str]:
    if max(map(len, words), default=0) > _LONGEST_WORD:
        return [word for word in words if len(word) <= _LONGEST_WORD]
    return words


def tsquery(terms: list[str], *, quoted_too: bool = False) -> str:
    def is_open(term: str) -> bool:
        if term == terms[-1]:
            return len(term) >= _SHORTEST_PREFIX or not term.isascii()
        return len(term) == 1 and not term.isascii()  # an ideograph is stored with the next one

    def either(term: str) -> str:
        ending = ":*" if is_open(term) else ""
        own = f"'{term}'{ending}"
        return f"({own} | '{QUOTED}{term}'{ending})" if quoted_too else own

    return " & ".join(map(either, terms))
