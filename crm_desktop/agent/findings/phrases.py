"""Matches phrases in sentences, whatever their contractions, punctuation and filler words."""

import re
from functools import lru_cache

from crm_desktop.domain.text import fold

_TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z]+)?|[,?;:%]")
_FILLERS = frozenset(
    """
    really just very also definitely actually currently now already truly certainly absolutely
    officially formally finally still quite kindly please ultimately super genuinely honestly
    seriously particularly hereby
    """.split()  # noqa: SIM905
)
_CONTRACTIONS = {"re": "are", "ve": "have", "ll": "will", "d": "would", "m": "am"}
_SPELLINGS = {
    "won't": "will not",
    "can't": "can not",
    "cannot": "can not",
    "let's": "let us",
    "cheque": "check",
    "cheques": "checks",
    "licence": "license",
    "licences": "licenses",
    "enquiry": "inquiry",
    "enquire": "inquire",
    "pls": "",
    **{f"{word}'s": f"{word} is" for word in ("it", "that", "what", "here", "there", "he", "she")},
    **dict.fromkeys(_FILLERS, ""),
}
_GAP = r"(?: [^ ;?]+){0,4}? "


@lru_cache(maxsize=4096)
def normalised(sentence: str) -> str:
    """ "We're really keen, Al." gives " we are keen , al "."""
    return f" {' '.join(filter(None, map(_spelled_out, _TOKEN.findall(fold(sentence)))))} "


def _spelled_out(word: str) -> str:
    if word in _SPELLINGS or "'" not in word:
        return _SPELLINGS.get(word, word)
    stem, _, ending = word.partition("'")
    if ending == "t":
        return f"{stem[:-1]} not"
    return f"{stem} {_CONTRACTIONS.get(ending, ending)}"


def phrases(lines: str) -> re.Pattern[str]:
    """A pattern for whole words of `normalised` text.

    Each line is one regular expression, in which " ~ " stands for up to four words, and a
    leading "^" for the start of the sentence. A line that ends in a backslash goes on below.
    """
    lines = re.sub(r"\\\n *", "", lines)
    choices = "|".join(line.strip() for line in lines.strip().splitlines())
    choices = re.sub(r"\((?!\?)", "(?:", choices).replace("^", "(?<=^ )").replace(" ~ ", _GAP)
    # A literal space comes first because the engine skips ahead to it, which "\b" prevents.
    return re.compile(f" (?:{choices})(?= )")
