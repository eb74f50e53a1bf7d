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

_NOISE = 0.25  # Any sentence is this likely to be anything.
_ENOUGH = 0.4
_ENOUGH_FOR_INVESTOR = 0.8  # Friends and advisers speak of the round too.
_PLAIN = 0.25
_STATED = 0.4
_LEAD_OVER_NEXT = 1.3
_PLAIN_INQUIRY = 0.6
_FEWEST_WORDS = 3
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


def _evidence(
    turns: Sequence[OutsideMessage], relationship: _Relationship, encoder: "Encoder | None"
) -> Iterable[RoleEvidence]:
    for message, sentences, from_us in turns:
        topic = relationship.value[from_us]
        for sentence in sentences:
            if len(sentence.text.split()) < _FEWEST_WORDS:
                continue
            weight = likelihood(sentence.text, encoder, *_GROUPS[topic]) - _NOISE
            is_inquiry = (
                topic is Topic.INTEREST
                and likelihood(sentence.text, encoder, Statement.INQUIRY) > _PLAIN_INQUIRY
            )
            if weight > 0:
                yield RoleEvidence(
                    weight, Topic.INQUIRY if is_inquiry else topic, message, sentence
                )
