"""Text helpers: folding case and accents, splitting into words, excerpts and plurals."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, filterfalse

_ACCENTS = re.compile("[\u0300-\u036f]+")
# Letters with a stroke, and ligatures, have no decomposition.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
_SPECIAL_LETTER = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")
_UNSPACED = "\u0e00-\u0e7f\u3041-\u30fa\u30fc\u3400-\u9fff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# Indic vowel signs are not \w, yet they are part of a word.
_WORD = re.compile(r"[\w\u0900-\u0963\u0966-\u0dff\u0e00-\u0e7f]+")
FIRST_CJK = "\u3040"  # Kana, ideographs and Hangul all sort after this.
_ASCII_WORDS = bytes(b if b > 127 or chr(b).isalnum() else ord(" ") for b in range(256)).lower()
JAPANESE_ESCAPE = "\x1b$"  # as in ISO-2022-JP that was not decoded
_ENCODED = re.compile(r"=\?[^?\s]{1,40}\?[BbQq]\?")
# Vowel points, cantillation, hamza above or below a letter, and the tatweel that stretches a word.
_OPTIONAL_MARKS = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed]+"
)
ARABIC_OR_HEBREW = "[\u0591-\u06ff\ufb1d-\ufdff\ufe70-\ufefc]"
_ARABIC_OR_HEBREW_RUN = re.compile(f"{ARABIC_OR_HEBREW}+")
_NEEDS_MORE_THAN_WORDS = re.compile(f"[{_UNSPACED}{ARABIC_OR_HEBREW[1:]}")
# Letters and digits that people type for one another, and what stands for each.
LETTER_VARIANTS = "أإآٱؤئىیےةۀہکךםןףץ٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "ااااوييييهههكכמנפצ01234567890123456789"
_PLAIN_VARIANTS = str.maketrans(*LETTER_VARIANTS) | str.maketrans({"װ": "וו", "ױ": "וי", "ײ": "יי"})

_CYRILLIC = str.maketrans(
    dict(zip("абвгдезиіклмнопрстуфхыэє", "abvgdeziiklmnoprstufhiee", strict=True))
    | {"ж": "zh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "yu", "я": "ya"}
    | {"ь": "", "ъ": ""}
)
_VARIANTS = {"ae": "a", "oe": "o", "ue": "u", "kh": "h", "ph": "f", "x": "ks", "y": "i"}
_VARIANT = re.compile("|".join(_VARIANTS))
_DOUBLED = re.compile(r"([a-z])\1+")


def is_cjk(text: str) -> bool:
    """Whether it starts in Chinese, Japanese or Korean, where names and words take no spaces."""
    return text >= FIRST_CJK


def fold(text: str) -> str:
    """Lower case without accents, so that "Müller" and "MULLER" compare equal."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    bare = _SPECIAL_LETTER.sub(lambda letter: _PLAIN_LETTERS[letter[0]], bare)
    return unicodedata.normalize("NFC", bare)


def words(text: str) -> list[str]:
    """The folded runs of letters and digits."""
    # Every imported message passes through here, and nearly all of its words are ASCII.
    rough = _rough_words(text)
    if text.isascii():
        return rough
    return [
        word
        for part in rough
        for word in ((part,) if part.isascii() else _WORD.findall(fold(part)))
    ]


def _rough_words(text: str) -> list[str]:
    """A fast split into words, which leaves non-ASCII characters as they are."""
    return text.encode(errors="ignore").translate(_ASCII_WORDS).decode().split()


def without_variants(text: str) -> str:
    """Arabic and Hebrew as they are searched. Names are compared with their variants kept."""
    return text if text.isascii() else _ARABIC_OR_HEBREW_RUN.sub(_plain_run, text)


def _plain_run(run: re.Match[str]) -> str:
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", run[0]))
    return bare.translate(_PLAIN_VARIANTS)


def search_words(text: str) -> list[str]:
    """As `words`, without variants, and with unspaced scripts cut into overlapping pairs."""
    if text.isascii():
        return words(text)
    if _NEEDS_MORE_THAN_WORDS.search(text):
        text = _UNSPACED_RUN.sub(_pairs, without_variants(text))
    return words(text)


def distinct_search_words(text: str) -> set[str]:
    """`set(search_words(text))`, at a fraction of the cost for a long text."""
    found = set(_rough_words(text))
    if not text.isascii() and (foreign := list(filterfalse(str.isascii, found))):
        found.difference_update(foreign)
        found.update(search_words(" ".join(foreign)))
    return found


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(run[0][at : at + 2] for at in range(len(run[0])))} "


def holds_phrase(text: str, phrase: str) -> bool:
    """In whole words, however punctuated: "C.T.O." holds "CTO", and "Director" does not."""
    parts = words(_UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text))
    edges = set(accumulate(map(len, parts), initial=0))
    letters, wanted = "".join(parts), "".join(words(phrase))
    return any(letters.startswith(wanted, at) and at + len(wanted) in edges for at in edges)


def storable(text: str) -> str:
    """Text without NUL and lone surrogates (undecodable bytes), which Postgres refuses."""
    text = text.replace("\0", "")
    return text if text.isascii() else text.encode(errors="replace").decode()


def is_garbled(text: str) -> bool:
    """Whether decoding went wrong: it left replacement marks, escapes or encoded words."""
    return (
        "\ufffd" in text
        or JAPANESE_ESCAPE in text
        or ("=?" in text and bool(_ENCODED.search(text)))
    )


def one_line(text: str) -> str:
    """Text as a single-line field stores it."""
    return " ".join(storable(text).split())


def excerpt(text: str, around: str = "", length: int = 140) -> str:
    """One line of a text, starting shortly before a folded word if it holds it."""
    line = one_line(text if around else text[: 8 * length])
    start = fold(without_variants(line)).find(around)
    for marks in _OPTIONAL_MARKS.finditer(line):  # which that position did not count
        start += len(marks[0]) if marks.start() <= start else 0
    start = max(0, start - length // 4)
    start = line.rfind(" ", 0, start) + 1
    shown = line[start : start + length]
    return f"{'…' if start else ''}{shown}{'…' if start + length < len(line) else ''}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def in_sentence(label: str) -> str:
    """A label in mid-sentence: "Title" becomes "title", while "LinkedIn" stays as it is."""
    return label.lower() if label[1:].islower() else label


def in_latin_letters(word: str) -> str:
    """A folded word, with Cyrillic transliterated."""
    return word.translate(_CYRILLIC) or word


@lru_cache(maxsize=16384)
def plain_spelling(word: str) -> str:
    """One spelling for a folded word and its variants: Mueller and Muller, Юрий and Yuri."""
    evened = _VARIANT.sub(lambda found: _VARIANTS[found[0]], in_latin_letters(word))
    return _DOUBLED.sub(r"\1", evened)
