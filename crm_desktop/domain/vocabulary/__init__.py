"""Word lists in many languages, for the rules that read names, titles and signatures.

Start at `Lexicon`, which matches a list against words. The modules hold only the lists.
"""

import re
from collections.abc import Sequence

from crm_desktop.domain.text import FIRST_CJK, fold, is_cjk


def terms(listing: str) -> frozenset[str]:
    """The folded entries of a list. White space parts entries; `_` joins the words of one."""
    return frozenset(entry.replace("_", " ") for entry in fold(listing).split())


class Lexicon:
    """Finds the entries of a list among folded words.

    `-leiter` also ends a compound, and `confidential-` also starts one. Chinese, Japanese and
    Korean entries match inside a word, as those scripts do not set words apart.
    """

    def __init__(self, listing: str) -> None:
        entries = terms(listing)
        self._words = frozenset(entry for entry in entries if " " not in entry)
        self._phrases: dict[str, list[str]] = {}
        for phrase in entries - self._words:
            self._phrases.setdefault(phrase.split()[0], []).append(f" {phrase} ")
        self._endings = tuple(entry[1:] for entry in entries if entry[0] == "-")
        self._stems = tuple(entry[:-1] for entry in entries if entry[-1] == "-")
        unspaced = sorted(entry for entry in entries if is_cjk(entry))
        self._unspaced = re.compile("|".join(unspaced) or "(?!)")
        # Most words are none of these, and a set says so faster than `endswith` does.
        self._last_letters = {ending[-3:] for ending in self._endings}
        self._first_letters = {stem[:3] for stem in self._stems}

    def occurs_in(self, words: Sequence[str]) -> bool:
        if not self._words.isdisjoint(words):
            return True
        for word in words:
            if word in self._phrases and self._has_phrase(word, f" {' '.join(words)} "):
                return True
            if word[-3:] in self._last_letters and word.endswith(self._endings):
                return True
            if word[:3] in self._first_letters and word.startswith(self._stems):
                return True
            if word[-1] >= FIRST_CJK and self._unspaced.search(word):
                return True
        return False

    def _has_phrase(self, first_word: str, text: str) -> bool:
        return any(phrase in text for phrase in self._phrases[first_word])
