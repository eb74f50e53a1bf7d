"""A message as the readers of findings take it, and the sentences that its sender wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise

from crm_desktop.domain.mail import MailParty, without_reply_prefix
from crm_desktop.domain.quoting import Span, own_spans
from crm_desktop.domain.signature import find_signature

_MOST_CHARACTERS = 20_000  # of the sender's own text; more is a report or a log
_SHORTEST_WRAPPED_LINE = 55
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_BULLET = re.compile(r"(?:[-*•–—·▪◦]|\(?\d{1,2}[.)]|\(?[a-z]\)|\[[ x]?\])\s+")
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]++[\"”’')]*(?=\s)|[。！？]")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|vs|approx|incl|cf|[a-z]\.[a-z])|(?-i:\b[A-HJ-Z]))\.$", re.I
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:no|nr|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ext|mon|tues?|wed|thu|thurs|fri)\."
    r"\s+\d",
    re.I,
)
_CONTINUATION = re.compile(r"(?<=\.\.\.)\s+[a-z]|(?<=etc\.|Inc\.|Ltd\.|orp\.)\s+[a-z(]")
# From such a line on, nothing is prose: a signature's delimiter, or a patch.
_END_OF_PROSE = re.compile(r"^(?:-- $|diff --git |--- a/|Signed-off-by: )", re.MULTILINE)
_DISCLAIMER = re.compile(
    r"intended (?:recipient|(?:only|solely) for)|privileged (?:and|or|information)"
    r"|received this \S+ (?:\S+ )?in error|to unsubscribe|all rights reserved"
    r"|you (?:are receiving|received) this (?:e-?mail|message) because"
)


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    thread_id: str
    sender: MailParty
    to: tuple[MailParty, ...]
    cc: tuple[MailParty, ...]
    bcc: tuple[MailParty, ...]
    from_founder: bool
    sent_at: datetime  # with the sender's own UTC offset, so that `.date()` is their day
    subject: str
    text: str  # the whole plain body, quoted parts included
    attachments: tuple[str, ...] = ()  # file names
    auto_reply: bool = False

    @property
    def recipients(self) -> tuple[MailParty, ...]:
        return self.to + self.cc + self.bcc

    @property
    def is_reply(self) -> bool:
        return without_reply_prefix(self.subject) != self.subject


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int  # `message.text[start:end]` is the verbatim quote
    end: int
    text: str  # the same on one line, with plain apostrophes
    paragraph: int  # counts from 0
    is_list_item: bool  # its bullet or number is not part of it


@lru_cache(maxsize=256)  # every reader, and then the host's check, asks about the same messages
def own_sentences(message: Message) -> tuple[Sentence, ...]:
    """The sender's sentences and list items, without quotations, signature and small print."""
    text = message.text
    return tuple(
        Sentence(start, end, plain_line(text[start:end]), number, is_item)
        for number, paragraph in enumerate(_paragraphs(message))
        for block, is_item in _blocks(text, paragraph)
        for start, end in _sentences(text, *block)
    )


def plain_line(text: str) -> str:
    return " ".join(text.replace("’", "'").split())


def _paragraphs(message: Message) -> Iterator[list[Span]]:
    """The lines of each paragraph of the sender's prose."""
    text = message.text
    signature = find_signature(text, message.sender.name, message.sender.address)
    signed = range(signature.start, signature.end) if signature else range(0)
    left = _MOST_CHARACTERS
    for start, end in own_spans(text):
        end = min(end, start + left)
        left -= end - start
        rest = _END_OF_PROSE.search(text, start, end)
        paragraphs: list[list[Span]] = []
        for line in _LINE.finditer(text, start, rest.start() if rest else end):
            if line.start() not in signed:
                if not paragraphs or text.count("\n", paragraphs[-1][-1][1], line.start()) > 1:
                    paragraphs.append([])
                paragraphs[-1].append(line.span())
        for lines in paragraphs:
            if not _DISCLAIMER.search(plain_line(text[lines[0][0] : lines[-1][1]]).lower()):
                yield lines
        if rest or not left:
            return


def _blocks(text: str, lines: list[Span]) -> Iterator[tuple[Span, bool]]:
    """Joins the lines that a mail program wrapped, and says which blocks are list items."""
    openings = [0] + [
        at for at, (above, line) in enumerate(pairwise(lines), 1) if _is_break(text, above, line)
    ]
    for first, after in pairwise([*openings, len(lines)]):
        start, end = lines[first][0], lines[after - 1][1]
        bullet = _BULLET.match(text, start, end)
        yield (bullet.end() if bullet else start, end), bool(bullet)


def _is_break(text: str, above: Span, line: Span) -> bool:
    if _BULLET.match(text, *line):
        return True
    length = above[1] - above[0]
    if text[line[0]].islower():
        return length < _SHORTEST_WRAPPED_LINE // 2 and text[above[1] - 1] in ",:"
    next_word = text[line[0] : line[1]].split(maxsplit=1)[0]
    is_last_item = _BULLET.match(text, *above) and text[line[0] - 1] == "\n"
    return length + len(next_word) < _SHORTEST_WRAPPED_LINE or bool(is_last_item)


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    stops = [stop.end() for stop in _SENTENCE_END.finditer(text, start, end)]
    cuts = [at for at in stops if _ends_sentence(text, at)]
    for first, last in pairwise([start, *cuts, end]):
        piece = text[first:last]
        if any(map(str.isalpha, piece)):
            yield last - len(piece.lstrip()), last


def _ends_sentence(text: str, at: int) -> bool:
    before = max(at - 8, 0)
    numbered = _BEFORE_NUMBER.search(text, before, at + 3)
    return not (
        _ABBREVIATION.search(text, before, at)
        or (numbered and numbered.end() > at)
        or _CONTINUATION.match(text, at)
    )
