"""Which commands fit what was typed, and whether they or the records come first."""

from collections.abc import Sequence

from crm_desktop.domain.text import words
from crm_desktop.services.search.terms import near_misses
from crm_desktop.ui.palette.choices import Choice

_MOST_LEADING = 4
_SHORTEST_FORGIVEN = 4


def in_order(typed: str, commands: Sequence[Choice], records: Sequence[Choice]) -> list[Choice]:
    """A name comes before a command that merely starts alike: "mark" is Mark, not "Mark as won"."""
    if not (terms := words(typed)):
        return []
    fitting = [each for each in commands if _starts_words(terms, each.found_by)]
    if not fitting:
        return [*records, *_mistyped(terms, commands)]
    named = [each for each in fitting if _is_name_of(terms, each.found_by)]
    if records and not named and _starts_words(terms, records[0].title):
        return [*records, *fitting[:_MOST_LEADING]]
    leading = (named or fitting)[0].group
    fitting.sort(key=lambda each: (each.group != leading, each not in named))
    return [*fitting[: _MOST_LEADING if records else None], *records]


def is_spelt_out(typed: str, command: Choice) -> bool:
    """Whether whole words of it were typed, from the first on: "purge", but not "pur"."""
    terms = words(typed)
    return bool(terms) and words(command.found_by)[: len(terms)] == terms


def is_near_miss(typed: str, record: Choice) -> bool:
    """Whether it was found by forgiving a typo, as Archie is by "archive"."""
    terms = words(typed)
    is_close = any(near_misses(term).intersection(words(record.title)) for term in terms)
    return is_close and not _starts_words(terms, f"{record.title} {record.detail}")


def _starts_words(terms: list[str], title: str) -> bool:
    held = words(title)
    return all(any(word.startswith(term) for word in held) for term in terms)


def _is_name_of(terms: list[str], title: str) -> bool:
    return words(title) in (terms, ["go", "to", *terms])


def _mistyped(terms: list[str], commands: Sequence[Choice]) -> list[Choice]:
    meant = [near_misses(term) if len(term) >= _SHORTEST_FORGIVEN else set() for term in terms]
    return [
        each
        for each in commands
        if all(
            _starts_words([term], each.found_by) or near.intersection(words(each.found_by))
            for term, near in zip(terms, meant, strict=True)
        )
    ]
