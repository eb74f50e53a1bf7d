"""Tells a stranger's real inquiry from a cold sequence."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from crm_desktop.agent.findings.deal_signals import opening_sentences, verbatim
from crm_desktop.agent.findings.deal_topics import phrase_topics
from crm_desktop.agent.findings.phrases import normalised, phrases
from crm_desktop.agent.findings.statement_classifier import Statement, likelihood
from crm_desktop.domain.addresses import is_no_reply
from crm_desktop.domain.findings.approaches import Approach, ApproachKind
from crm_desktop.domain.findings.correspondents import FIRST_MESSAGES
from crm_desktop.domain.findings.messages import Message
from crm_desktop.domain.findings.signals import Topic

if TYPE_CHECKING:
    from crm_desktop.domain.encoder import Encoder

_PITCHES = phrases(r"""
    (open to|worth|up for|time for) (a|an) (\w+ ){0,3}(call|chat|conversation|intro|look)
    (do you have|got|spare|grab) (10|15|20|fifteen) (min|mins|minutes)|introduce myself
    we (\w+ ){1,2}(for )?(\w+ )?(founders|startups|companies|businesses|teams|brands) (like|to\
        |get|grow|with)
    (grow|scale|boost|increase|improve|double|fill|cut|reduce) your
    (who is|are you) the right person
    (reply|respond) (with )?(stop|no|yes)|opt out|spots left|limited time|special offer|guaranteed?
    (we|our \w+) (can|could) help you|(shall|can|may) i send|would you be interested
    our (team of|clients)
""")
_CHASES = phrases("""
    (bump|bumping|floating|resurfacing) (this|my)|top of your inbox|circling back
    last (email|note|try)
    (following|follow) up on my|(missed|saw|see) my (last|previous|earlier)|close your file
    (have not|do not) (heard|hear) (back|from)
""")
_ASKING = (Topic.INQUIRY, Topic.INVESTOR, Topic.PURCHASING, Topic.INTEREST)  # plainest first
_PERSONAL = phrases(r"i|we|our|us|me|my|\?")
_LONGEST_INQUIRY = 20  # sentences
_LONGEST_CLASSIFIED = 8
_LIKELY = 0.7
_NEEDED = 2
_WEIGHTS = {Topic.INQUIRY: 3, Topic.INVESTOR: 2, Topic.PURCHASING: 1, Topic.INTEREST: 1}
_STATEMENTS = {
    Statement.INQUIRY: Topic.INQUIRY,
    Statement.INTEREST: Topic.INTEREST,
    Statement.OFFER: Topic.OFFER,
}


def judge_stranger(
    messages: Iterable[Message], encoder: "Encoder | None" = None
) -> Approach | None:
    """From one sender's first messages. None where they show neither."""
    asking: list[tuple[Topic, Approach]] = []
    pitching: list[Approach] = []
    chasing = 0
    for message in sorted(messages, key=lambda each: (each.sent_at, each.id))[:FIRST_MESSAGES]:
        sentences = opening_sentences(message)
        is_personal = len(sentences) <= _LONGEST_INQUIRY and not is_no_reply(message.sender.address)
        for sentence in sentences:
            text, topics = normalised(sentence.text), phrase_topics(sentence.text)
            if not topics and not message.is_reply and len(sentences) <= _LONGEST_CLASSIFIED:
                topics = _likely_topics(sentence.text, encoder)
            quote = verbatim(message, sentence)
            chasing += bool(_CHASES.search(text))
            asked = [topic for topic in _ASKING if topic in topics]
            if asked and is_personal and (_PERSONAL.search(text) or Topic.INQUIRY in asked):
                asking.append((asked[0], Approach(ApproachKind.INQUIRY, message.id, quote)))
            elif Topic.OFFER in topics or Topic.PROPOSAL in topics or _PITCHES.search(text):
                pitching.append(Approach(ApproachKind.COLD, message.id, quote))
    weight = sum(_WEIGHTS[topic] for topic, _ in asking)
    if weight >= _NEEDED and weight > len(pitching):
        return min(asking, key=lambda each: _ASKING.index(each[0]))[1]
    # A buyer who gets no answer chases too, so chasing counts only beside a pitch.
    return pitching[0] if pitching and len(pitching) + chasing >= _NEEDED else None


def _likely_topics(sentence: str, encoder: "Encoder | None") -> list[Topic]:
    return [
        topic
        for statement, topic in _STATEMENTS.items()
        if likelihood(sentence, encoder, statement) > _LIKELY
    ]
