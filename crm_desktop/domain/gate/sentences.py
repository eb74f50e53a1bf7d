"""Checks a quote that stands for a whole statement, such as a point of a meeting brief."""

import re

from crm_desktop.domain.gate.types import Refusal
from crm_desktop.domain.text import one_line, search_words

_FEWEST_WORDS = 2
_LONGEST_SENTENCE = 1000
_STEM = 4  # letters that "sign", "signed" and "signing" share
# A line break ends a sentence only where it is no soft wrap: before a capital, a bullet or a gap.
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"”')]*\s+(?![a-z])|(?<=[。！？])|\n(?![^\S\n]*[^\WA-Z])")


def whole_sentences(text: str, start: int, end: int) -> str:
    """Widens a span to the sentences that it touches, so that no "not" or "if" is cut off."""
    before = max(start - _LONGEST_SENTENCE, 0)
    ends = (gap.end() for gap in _SENTENCE_END.finditer(text, before, start + 1))
    first = max((at for at in ends if at <= start), default=before)
    after = _SENTENCE_END.search(text, end, end + _LONGEST_SENTENCE)
    return one_line(text[first : after.start() if after else end + _LONGEST_SENTENCE])


def quoted_sentences(text: str, start: int, quote: str) -> str:
    """The sentences of a quote that was found at `start`. It must be a few whole words."""
    end = start + len(quote.rstrip())
    sentences = whole_sentences(text, start, end)
    quoted = search_words(quote)
    if len(set(quoted).intersection(search_words(sentences))) < _FEWEST_WORDS:
        raise Refusal("Quote a whole sentence.")
    return sentences


def supports(quote: str, statement: str, names: str = "") -> bool:
    """Whether the quote, or else the names, hold all of its figures and half its longer words."""
    given = search_words(f"{quote} {names}")
    stems, said = {word[:_STEM] for word in given}, search_words(statement)
    figures = {word for word in said if word[0].isdigit()}
    telling = [word for word in said if len(word) >= _STEM] or said
    found = sum(word[:_STEM] in stems for word in telling)
    return figures.issubset(given) and found > 0 and 2 * found >= len(telling)
