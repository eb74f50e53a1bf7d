"""Who buys, sells or invests in a conversation, by the classifier's view of all its sentences.

One sentence often misleads it. A whole conversation seldom does.
"""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from crm_desktop.agent.findings.statement_classifier import Statement, likelihood
from crm_desktop.domain.findings.messages import Message, Sentence
from crm_desktop.domain.findings.signals import Signal, Topic

if TYPE_CHECKING:
    from crm_desktop.domain.encoder import Encoder

_NOISE = 0.2  # Any sentence is this likely to be anything.
_NOISE_BY_WORDS = 0.25  # without the encoder
_ENOUGH = 0.4
_ENOUGH_FOR_INVESTOR = 0.8  # Friends and advisers speak of the round too.
_PLAIN = 0.25
_STATED = 0.4
_LEAD_OVER_NEXT = 1.3
_PLAIN_INQUIRY = 0.6
_ENOUGH_FOR_INQUIRY = 1.0
_ENOUGH_FOR_PERSONAL = 0.4
_PLAIN_QUOTATION = 0.7
_PERSONAL_NOISE = 0.1  # It is one statement, where the others are groups.
_FEWEST_WORDS = 3
_BUYING = (Topic.INTEREST, Topic.INQUIRY)
_FUNDING = (Statement.RAISING, Statement.INVESTOR, Statement.INVESTS, Statement.PASSES)
# The classifier often confuses the statements of one group, so their likelihoods are added up.
_GROUPS = {
    Topic.INTEREST: (Statement.INTEREST, Statement.INQUIRY, Statement.PURCHASING),
    Topic.OFFER: (Statement.OFFER, Statement.PROPOSAL),
    Topic.RAISING: _FUNDING,
    Topic.INVESTOR: _FUNDING,
    Topic.UNRELATED: (Statement.HIRING, Statement.PRESS, Statement.PARTNERSHIP),
}
_ROLES = {topic: topic for topic in _GROUPS} | {
    Topic.INQUIRY: Topic.INTEREST,
    Topic.PURCHASING: Topic.INTEREST,
    Topic.PROPOSAL: Topic.OFFER,
    Topic.PRICE: Topic.OFFER,
    Topic.INVESTMENT: Topic.INVESTOR,
}


class _Relationship(Enum):
    """The topic of their sentences, and of ours."""

    CUSTOMER = Topic.INTEREST, Topic.OFFER
    VENDOR = Topic.OFFER, Topic.INTEREST
    INVESTOR = Topic.INVESTOR, Topic.RAISING
    UNRELATED = Topic.UNRELATED, Topic.UNRELATED


class OutsideMessage(NamedTuple):
    """A message with one outside organisation."""

    message: Message
    sentences: Sequence[Sentence]
    from_us: bool


class RoleEvidence(NamedTuple):
    weight: float
    topic: Topic
    message: Message
    sentence: Sentence


def likely_roles(
    turns: Sequence[OutsideMessage], stated: Iterable[Signal], encoder: "Encoder | None"
) -> list[RoleEvidence]:
    """The best sentences of each side for the likeliest relationship, if one stands out.

    What is `stated` in set phrases counts towards the choice.
    """
    sides = {turn.message.id: turn.from_us for turn in turns}
    said = {(_ROLES.get(signal.topic), sides.get(signal.message_id)) for signal in stated}
    evidence = {each: list(_evidence(turns, each, encoder)) for each in _Relationship}
    weights = {
        relationship: sum(each.weight for each in found)
        + _STATED * len(said & set(zip(relationship.value, (False, True), strict=True)))
        for relationship, found in evidence.items()
    }
    best, second, *_ = sorted(weights, key=weights.__getitem__, reverse=True)
    enough = _ENOUGH_FOR_INVESTOR if best is _Relationship.INVESTOR else _ENOUGH
    if weights[best] < max(enough, _LEAD_OVER_NEXT * weights[second]):
        return []
    ranked = sorted(evidence[best], key=lambda each: -each.weight)
    firsts = {sides[each.message.id]: each for each in reversed(ranked)}.values()
    return [each for each in ranked if each in firsts or each.weight > _PLAIN]


def likely_inquiry(
    letter: OutsideMessage, stated: Sequence[Signal], is_answered: bool, encoder: "Encoder | None"
) -> Sentence | None:
    """The best sentence of a letter that plainly asks to buy, or that is all about a need.

    Unanswered, it needs a set phrase as well: lists and advertisers ask questions too.
    """
    found = [each for each in likely_roles([letter], (), encoder) if each.topic in _BUYING]
    # A sentence with a link is an advertiser's call to action.
    requests = [e for e in found if e.topic is Topic.INQUIRY and "://" not in e.sentence.text]
    if is_answered:
        is_inquiry = bool(requests) or sum(each.weight for each in found) > _ENOUGH_FOR_INQUIRY
    else:
        is_inquiry = any(
            r.message.id == s.message_id and s.topic in _BUYING for r in requests for s in stated
        )
    return (requests or found)[0].sentence if is_inquiry else None


def likely_quotation(sentence: str, encoder: "Encoder | None") -> bool:
    """Whether a figure is what the writer charges."""
    return likelihood(sentence, encoder, *_GROUPS[Topic.OFFER]) > _PLAIN_QUOTATION


def likely_personal(turns: Sequence[OutsideMessage], encoder: "Encoder | None") -> bool:
    """Whether the conversation is more of private life than of any business."""
    texts = [sentence.text for turn in turns for sentence in turn.sentences]

    def weight(noise: float, *group: Statement) -> float:
        return sum(max(0, likelihood(text, encoder, *group) - noise) for text in texts)

    business = (weight(_noise(encoder), *group) for group in _GROUPS.values())
    return weight(_PERSONAL_NOISE, Statement.PERSONAL) > max(_ENOUGH_FOR_PERSONAL, *business)


def _noise(encoder: "Encoder | None") -> float:
    return _NOISE if encoder else _NOISE_BY_WORDS


def _evidence(
    turns: Sequence[OutsideMessage], relationship: _Relationship, encoder: "Encoder | None"
) -> Iterable[RoleEvidence]:
    for message, sentences, from_us in turns:
        topic = relationship.value[from_us]
        for sentence in sentences:
            if len(sentence.text.split()) < _FEWEST_WORDS:
                continue
            weight = likelihood(sentence.text, encoder, *_GROUPS[topic]) - _noise(encoder)
            is_inquiry = (
                topic is Topic.INTEREST
                and likelihood(sentence.text, encoder, Statement.INQUIRY) > _PLAIN_INQUIRY
            )
            if weight > 0:
                yield RoleEvidence(
                    weight, Topic.INQUIRY if is_inquiry else topic, message, sentence
                )
