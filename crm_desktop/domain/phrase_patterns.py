"""Regular expressions that find a phrase in stored text, whatever its case, accents or marks.

The index of words knows no order, so Postgres checks a phrase against the text itself.
"""

import re
from collections import defaultdict
from functools import cache

from crm_desktop.domain.text import search_words, without_variants, words

_MARKS = "[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]*"
# Spelt out, since what \W means depends on the server's locale.
_GAP = "[^0-9A-Za-z\u00c0-\u036f\u0370-\u1fff\u3040-\ud7ff]"
_LETTER = re.compile("ss|ae|oe|th|.")
_FIRST_UNSPACED = "\u0e00"


def phrase_pattern(phrase: str) -> str:
    """Whole words in this order, with only spaces or punctuation between them."""
    parts = words(without_variants(phrase))
    before = f"(?:^|{_GAP})" if parts[0] < _FIRST_UNSPACED else ""
    after = f"(?:$|{_GAP})" if parts[-1][-1] < _FIRST_UNSPACED else ""
    return before + f"{_GAP}+".join(map(_any_spelling, parts)) + after


def fragment_pattern(text: str) -> str:
    """These letters anywhere, with or without gaps: "term sheet" is in "AcmeTermSheet.pdf"."""
    return f"{_GAP}*".join(map(_any_spelling, words(without_variants(text))))


def _any_spelling(word: str) -> str:
    return "".join(map(_any_form, _LETTER.findall(word)))


def _any_form(letters: str) -> str:
    if len(letters) > 1:  # which one letter may stand for, as "ß" does
        return f"(?:[{_forms()[letters]}]|{''.join(map(_any_form, letters))})"
    return f"[{_forms().get(letters, letters)}]{_MARKS}"


@cache
def _forms() -> dict[str, str]:
    """The characters that fold to each letter."""
    forms: dict[str, str] = defaultdict(str)
    for character in map(chr, (*range(0x30, 0x700), *range(0x1E00, 0x2000))):
        if character.isalnum() and len(folded := search_words(character)) == 1:
            forms[folded[0]] += character
    return dict(forms)
