"""Reads one thread for the signals from which leads and deal changes are worked out."""

import re
from collections.abc import Iterable, Iterator

from crm_desktop.agent.findings import deal_phrases
from crm_desktop.agent.findings.phrases import normalised
from crm_desktop.domain.findings.correspondents import LONGEST_QUOTE, Founder, organisation_of
from crm_desktop.domain.findings.deadlines import due_day
from crm_desktop.domain.findings.messages import Message, Sentence, own_sentences
from crm_desktop.domain.findings.signals import Signal, Topic, counterpart, is_from_us
from crm_desktop.domain.findings.stated_amounts import StatedAmount, amounts_in
from crm_desktop.domain.money import Money
from crm_desktop.domain.pipelines import suggests_investor
from crm_desktop.domain.quoting import own_text
from crm_desktop.domain.signature import find_signature

_MOST_SENTENCES = 40  # People come to the point; what is longer is a newsletter or a document.
_MOST_RECIPIENTS = 12
_WORDS_BEFORE_AMOUNT = 6
_CLAUSE_BREAK = re.compile(r" (?:[;:]|but|so|, and) ")
_CHOICE = re.compile(
    r"\b[Ww]e(?:'ve|'re| have| are)? (?:\w+ ){0,3}(?:selected|chosen?|picked|(?:go|going|gone|went"
    r"|signed) with) (?!(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Option|Plan)"
    r"(?P<name>[A-Z]\w\w+)\b(?! (?:to|on|at|and) )"
)
_OPENINGS = frozenset(Topic) - {Topic.MEETING, Topic.CLOSE_DATE, Topic.UNRELATED}
_FUND_DOMAIN = re.compile(r"^[^@]*(?:(?:ventures|vc|angels)\.|\.(?:vc|ventures|fund)$)")
_RANGE = re.compile(r"\s?[-–]\s?[$€£]?\d")


def read_signals(thread: Iterable[Message], founder: Founder) -> list[Signal]:
    """At most one signal of each topic for a message."""
    our_texts = [*founder.organisations]
    signals: list[Signal] = []
    # Both are by side: an organisation, and whether it is we who write.
    first_words: dict[tuple[str, bool], Signal] = {}
    opened: set[tuple[str, bool]] = set()
    for message in sorted(thread, key=lambda message: (message.sent_at, message.id)):
        organisation = counterpart(message, founder)
        if not organisation or len(message.recipients) > _MOST_RECIPIENTS:
            continue
        if not (sentences := opening_sentences(message)):
            continue
        from_us = is_from_us(message, founder)
        found = _statements(message, sentences, from_us, our_texts)
        if Topic.LOST not in found:  # A figure in a refusal is usually the rival's.
            found = _amounts(message, sentences, from_us, founder.currency) | found
        if found and not from_us and _signs_as_investor(message):
            said = next(iter(found.values())).quote
            found.setdefault(Topic.INVESTOR, Signal(Topic.INVESTOR, message.id, said))
        signals += found.values()
        if not _OPENINGS.isdisjoint(found):
            opened.add((organisation, from_us))
        fullest = verbatim(message, max(sentences[:3], key=lambda sentence: len(sentence.text)))
        first_words.setdefault(
            (organisation, from_us), Signal(Topic.TAKES_PART, message.id, fullest)
        )
        if from_us:
            our_texts += [message.subject, own_text(message.text)]
    return signals + [
        signal for (other, from_us), signal in first_words.items() if (other, not from_us) in opened
    ]


def verbatim(message: Message, sentence: Sentence) -> str:
    return message.text[sentence.start : sentence.end]


def opening_sentences(message: Message) -> list[Sentence]:
    """The sentences worth reading, each short enough to be a quote."""
    sentences = () if message.auto_reply else own_sentences(message)[:_MOST_SENTENCES]
    return [sentence for sentence in sentences if len(sentence.text) <= LONGEST_QUOTE]


def _statements(
    message: Message, sentences: list[Sentence], from_us: bool, our_texts: list[str]
) -> dict[Topic, Signal]:
    found: dict[Topic, Signal] = {}
    for sentence in sentences:
        quote, topics = verbatim(message, sentence), topics_of(sentence.text)
        if from_us:  # What the founder turns down is not the deal.
            topics = [topic for topic in topics if topic is not Topic.LOST]
            if deal_phrases.CONCEDES.search(normalised(sentence.text)):
                topics.append(Topic.LOST)
        elif choice := _choice(sentence.text, our_texts):
            topics.append(choice)
        for topic in topics:
            if topic is not Topic.CLOSE_DATE:
                found.setdefault(topic, Signal(topic, message.id, quote))
            elif day := due_day(sentence.text, message.sent_at.date()):
                found.setdefault(topic, Signal(topic, message.id, quote, close_on=day))
    if Topic.LOST in found:  # "We signed the contract with another vendor."
        found.pop(Topic.LOST if from_us and Topic.WON in found else Topic.WON, None)
    return found


def _signs_as_investor(message: Message) -> bool:
    sender = message.sender
    if _FUND_DOMAIN.search(organisation_of(sender.address)):
        return True
    block = find_signature(message.text, sender.name, sender.address)
    return block is not None and suggests_investor([message.text[block.start : block.end]])


def _choice(sentence: str, our_texts: list[str]) -> Topic | None:
    """ "We chose Acme" is a win if the founder's domain or earlier messages have that name."""
    match = _CHOICE.search(sentence)
    if not match or "?" in sentence:
        return None
    if deal_phrases.UNSURE.search(normalised(sentence[: match.start("name")])):
        return None
    is_ours = any(match["name"].lower() in text.lower() for text in our_texts)
    return Topic.WON if is_ours or deal_phrases.GLAD.search(normalised(sentence)) else Topic.LOST


def topics_of(sentence: str) -> list[Topic]:
    text = normalised(sentence)
    return [
        topic
        for topic, pattern in deal_phrases.TOPICS.items()
        if (match := pattern.search(text)) and _is_meant(topic, match)
    ]


def _is_meant(topic: Topic, match: re.Match[str]) -> bool:
    if topic not in (Topic.WON, Topic.LOST):
        return True
    text = match.string
    before = f" {_CLAUSE_BREAK.split(text[: match.start() + 1])[-1].lstrip()}"
    after = _CLAUSE_BREAK.split(text[match.end() :])[0] + " "
    if text.endswith("? ") and after.rstrip().endswith("?"):
        return False
    if deal_phrases.OTHER_PERSON.search(before):
        return False
    if topic is Topic.LOST:
        return not deal_phrases.UNSURE.search(before)
    return not (
        deal_phrases.UNDECIDED.search(before)
        or deal_phrases.CONDITION.search(text)
        or deal_phrases.SMALLER_MATTER.search(" ".join(f"{match[0]}{after}".split(" ")[:10]) + " ")
    )


def _amounts(
    message: Message, sentences: list[Sentence], from_us: bool, currency: str
) -> dict[Topic, Signal]:
    """For each topic, a total before a plain figure, and that before a monthly one."""
    best: dict[Topic, tuple[int, Signal]] = {}
    for sentence in sentences:
        quote = verbatim(message, sentence)
        for topic, rank, money in _deal_amounts(sentence.text, currency):
            # The founder tells each investor what the others put in.
            if topic is not Topic.PRICE and from_us and "you" not in sentence.text.lower():
                continue
            if topic not in best or rank >= best[topic][0]:
                best[topic] = rank, Signal(topic, message.id, quote, money)
    return {topic: signal for topic, (_, signal) in best.items()}


def _deal_amounts(sentence: str, currency: str) -> Iterator[tuple[Topic, int, Money | None]]:
    amounts = amounts_in(sentence, currency)
    for at, amount in enumerate(amounts):
        before, after = _surroundings(sentence, amounts, at)
        if (
            deal_phrases.NOT_DEAL_BEFORE.search(before)
            or deal_phrases.NOT_DEAL_AFTER.search(after)
            or _RANGE.match(sentence, amount.end)
            or (at and _RANGE.match(sentence, amounts[at - 1].end))
        ):
            continue
        around = before + after[1:]
        is_investing = deal_phrases.ONLY_INVESTING.search(normalised(sentence))
        if is_investing or deal_phrases.INVESTING.search(around):
            yield Topic.INVESTMENT, bool(deal_phrases.INVESTING.search(around)), amount.money
        if is_investing:
            yield Topic.INVESTOR, 0, None
        else:
            rank = (
                -1
                if deal_phrases.MONTHLY.search(after)
                else bool(deal_phrases.TOTAL.search(around))
            )
            yield Topic.PRICE, rank, amount.money


def _surroundings(sentence: str, amounts: list[StatedAmount], at: int) -> tuple[str, str]:
    """The words on either side of an amount, short of its neighbours and of other clauses."""
    start = amounts[at - 1].end if at else 0
    end = amounts[at + 1].start if at + 1 < len(amounts) else len(sentence)
    before = _CLAUSE_BREAK.split(
        normalised(sentence[start : amounts[at].start]).replace(" : ", " ")
    )
    words = before[-1].split()[-_WORDS_BEFORE_AMOUNT:]
    if at and len(words) > 2 and deal_phrases.NOT_DEAL_AFTER.search(f" {words[0]} "):
        del words[0]  # It describes the amount before: "a $9M valuation we could do".
    return f" {' '.join(words)} ", normalised(sentence[amounts[at].end : end])
