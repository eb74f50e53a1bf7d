"""The topics of a message's sentences: by set phrases, and by the classifier where none is used."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from crm_desktop.agent.findings import deal_phrases
from crm_desktop.agent.findings.phrases import normalised
from crm_desktop.agent.findings.statement_classifier import Statement, likelihood
from crm_desktop.domain.findings.messages import Sentence
from crm_desktop.domain.findings.signals import Topic

if TYPE_CHECKING:
    from crm_desktop.domain.encoder import Encoder

_LIKELY_DECISION = 0.75
_LIKELY_AWAITED_DECISION = 0.35
_HINT = 0.1
_PLAIN_REACTION = 0.35
_SUPPORT = 0.5  # the weight of a second sentence that points the same way
_DECISIONS = {
    Topic.WON: ((Statement.ACCEPTS, Statement.INVESTS), Statement.WELCOMES),
    Topic.LOST: ((Statement.DECLINES, Statement.PASSES), Statement.CONCEDES),
}
_CHOICE = re.compile(
    r"\b[Ww]e(?:'ve|'re| have| are)? (?:\w+ ){0,3}(?:selected|chosen?|picked|(?:go|going|gone|went"
    r"|signed) with) (?!(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Option|Plan)"
    r"(?P<name>[A-Z]\w\w+)\b(?! (?:to|on|at|and) )"
)


def phrase_topics(sentence: str) -> list[Topic]:
    text = normalised(sentence)
    return [
        topic
        for topic, pattern in deal_phrases.TOPICS.items()
        if (match := pattern.search(text)) and _is_meant(topic, match)
    ]


def likely_decision(
    sentences: Sequence[Sentence],
    reply: Sequence[Sentence],
    is_awaited: bool,
    encoder: "Encoder | None",
) -> tuple[Topic, Sentence] | None:
    """A yes or a no, unless the message says more plainly that nothing is decided.

    An answer `is_awaited` after a price or a pitch, and then a hint is enough. The founder's
    `reply` often shows how a polite or roundabout message was meant.
    """
    if any(deal_phrases.STILL_DECIDING.search(normalised(each.text)) for each in sentences):
        return None
    undecided = max(likelihood(each.text, encoder, Statement.UNDECIDED) for each in sentences)
    floor = max(undecided, _LIKELY_AWAITED_DECISION if is_awaited else _LIKELY_DECISION)
    reactions = {
        topic: max((likelihood(each.text, encoder, reaction) for each in reply), default=0)
        for topic, (_, reaction) in _DECISIONS.items()
    }
    plain = {topic: chance for topic, chance in reactions.items() if chance > _PLAIN_REACTION}
    decision = None
    for topic in plain or _DECISIONS:
        group, _ = _DECISIONS[topic]
        chances = {
            each: likelihood(each.text, encoder, *group)
            for each in sentences
            if _may_decide(topic, normalised(each.text))
        }
        if not chances:
            continue
        best, *others = sorted(chances, key=chances.__getitem__, reverse=True)
        second = max((chances[each] for each in others), default=0)
        score = chances[best] + (_SUPPORT * second if is_awaited else 0) + plain.get(topic, 0)
        if score > floor and chances[best] > _HINT:
            floor, decision = score, (topic, best)
    return decision


def named_choice(sentence: str, our_texts: Iterable[str]) -> Topic | None:
    """ "We chose Acme" is a win if the founder's domain or earlier messages have that name."""
    match = _CHOICE.search(sentence)
    if not match or "?" in sentence:
        return None
    if deal_phrases.UNSURE.search(normalised(sentence[: match.start("name")])):
        return None
    is_ours = any(match["name"].lower() in text.lower() for text in our_texts)
    return Topic.WON if is_ours or deal_phrases.GLAD.search(normalised(sentence)) else Topic.LOST


def attachment_topics(names: Iterable[str]) -> Iterator[Topic]:
    for name in names:
        text = normalised(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)", " ", name))
        if not deal_phrases.SMALLER_MATTER.search(text):
            yield from (t for t, pattern in deal_phrases.FILE_NAMES.items() if pattern.search(text))


def _may_decide(topic: Topic, text: str) -> bool:
    if text.endswith("? ") or deal_phrases.HEDGE.search(
        deal_phrases.CLAUSE_BREAK.split(text)[0] + " "
    ):
        return False
    if topic is Topic.LOST:
        is_praise = deal_phrases.GLAD.search(text) or deal_phrases.PRAISE.search(text)
        return not is_praise or bool(deal_phrases.RESERVATION.search(text))
    return not (deal_phrases.CONDITION.search(text) or deal_phrases.SMALLER_MATTER.search(text))


def _is_meant(topic: Topic, match: re.Match[str]) -> bool:
    if topic not in (Topic.WON, Topic.LOST):
        return True
    text = match.string
    before = f" {deal_phrases.CLAUSE_BREAK.split(text[: match.start() + 1])[-1].lstrip()}"
    after = deal_phrases.CLAUSE_BREAK.split(text[match.end() :])[0] + " "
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
