"""Which later message delivers what a sentence promised."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from crm_desktop.agent.findings.promise_cues import cues_in
from crm_desktop.domain.findings.commitments import addressees, may_fulfil
from crm_desktop.domain.findings.deadlines import due_day
from crm_desktop.domain.findings.messages import Message, Sentence, own_sentences
from crm_desktop.domain.mail import without_reply_prefix
from crm_desktop.domain.text import words
from crm_desktop.domain.vocabulary import terms

LONGEST_WAIT = timedelta(days=90)
MOST_LATER_MESSAGES = 30
_SOON = timedelta(days=30)
_AROUND_DUE_DAY = timedelta(days=2)
_SHORTEST_ANSWER = 6  # words
_LONGEST_NOTE = 25
_STEM = 5
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_COMMON_WORDS = terms("""
a an the and or but so to of in on at by for from with as is are was were be been am it its this
that these those i we you me us my our your he she they him her them his their ll m s t d re ve
will shall would can could should let have has had do does did get got go going take make put give
send sent come know look see over out up back off about after before when once soon then also just
now next last first end day week month today tomorrow tonight morning afternoon evening monday
tuesday wednesday thursday friday saturday sunday thanks thank hi hello please ok okay yes no not
all any some more one two few what which who how there here if well good great time new need like
""")
_DELIVERY = re.compile(
    r"\b(?:attach(?:ed|ing)|enclosed|here(?:'s| is| are| it is| you go| they are)|please find"
    r"|as (?:promised|requested|agreed)|see below|done|all set|went (?:out|through)|on its way"
    r"|(?:is|are|'s|now) (?:now )?(?:live|ready|up|in place)|should (?:now )?(?:have|see|work)"
    r"|(?:re)?sent(?! from)|signed|paid|wired|shipped|uploaded|(?:re)?submitted|booked|fixed"
    r"|applied|merged|pushed|filed|mailed|faxed|forwarded|finished|completed)\b|https?://"
    r"|\b(?:i|we)(?:'ve| have| just)+ (?:\w+ed|spoken|made|put|set)\b"
    r"|(?:^|\b(?:i|we) )(?:talked|spoke|checked|asked|tested|tried|looked|found)\b"
)
_NOT_YET = re.compile(
    r"\b(?:not yet|(?:have|has)(?:n't| not)|still (?:working|waiting|need|owe|on|chasing|to)"
    r"|meant to|forgot|need (?:a few |a bit |some )?(?:more|another)|running (?:late|behind)"
    r"|slipp(?:ed|ing)|bear with|delayed|working on|no (?:news|word|update)|won't be able)\b"
)
_ANSWER = re.compile(
    r"\b(?:(?:get|come|report|circle|write) back|back to you|let you know|hear (?:back )?from"
    r"|answer|decision|revert|notify|inform|advise|confirm|find out|respond|reply|update you"
    r"|tell you|check|ask|look into|a look|call you)\b"
)
_INTRODUCTION = re.compile(r"\b(?:intro(?:duce|duction)?|connect you|in touch with)\b")


class _Later(NamedTuple):
    message: Message
    stems: set[str]  # of its statements and file names
    delivered: set[str]  # of the statements that hand something over, and of file names
    promised: set[str]  # the stems of what it promises in turn
    stalls: bool
    delivers: bool
    length: int  # of its statements, in words


def fulfilling_messages(
    promises: Sequence[tuple[Message, Sentence]], messages: Sequence[Message]
) -> list[Message | None]:
    """For each promise of one thread, the first of the messages that fulfils it, if any does."""
    topics = [_topic(*promise) for promise in promises]
    in_order = sorted(messages, key=lambda message: message.sent_at)
    read: dict[str, _Later] = {}
    found: list[Message | None] = []
    for (message, sentence), topic in zip(promises, topics, strict=True):
        found.append(None)
        candidates = [later for later in in_order if _is_candidate(message, sentence, later)]
        for candidate in candidates[:MOST_LATER_MESSAGES]:
            later = read[candidate.id] = read.get(candidate.id) or _read(candidate)
            is_about_another = any(
                other & later.stems and may_fulfil(made, candidate)
                for (made, _), other in zip(promises, topics, strict=True)
            )
            if _fulfils(later, message, sentence, topic, is_about_another=is_about_another):
                found[-1] = candidate
                break
    return found


def _is_candidate(promise: Message, sentence: Sentence, later: Message) -> bool:
    if not may_fulfil(promise, later) or later.sent_at - promise.sent_at > LONGEST_WAIT:
        return False
    if later.thread_id == promise.thread_id or not promise.from_founder:
        return True
    promised = (addressees(promise, sentence) or promise.recipients)[:1]
    return any(party.address == other.address for party in promised for other in later.recipients)


def _fulfils(
    later: _Later, promise: Message, sentence: Sentence, topic: set[str], *, is_about_another: bool
) -> bool:
    shared = len(topic & later.stems)
    if (later.stalls or topic & later.promised) and not (shared and later.delivers):
        return False
    text = sentence.text.lower()
    is_soon = later.message.sent_at - promise.sent_at <= _SOON
    if _INTRODUCTION.search(text):
        known = {party.address for party in promise.recipients}
        return is_soon and any(party.address not in known for party in later.message.recipients)
    says_enough = later.length >= _SHORTEST_ANSWER
    answers = says_enough and bool(_ANSWER.search(text))
    is_on_time = says_enough and _is_on_time(later.message, promise, sentence)
    if later.message.thread_id == promise.thread_id:
        if shared and later.delivers:
            return True
        is_on_topic = says_enough and shared >= min(2, len(topic)) > 0
        return is_on_topic or (not is_about_another and (later.delivers or answers or is_on_time))
    if _has_same_subject(promise, later.message):
        is_new_version = says_enough and not later.message.is_reply
        return is_soon and (later.delivers or answers or is_new_version)
    if answers and is_on_time:
        return True
    # Elsewhere one shared word proves little, unless it is much of a short message or promise.
    named = len(topic & later.delivered)
    is_telling = is_soon and (later.length <= _LONGEST_NOTE or len(topic) <= 2)
    return named >= (1 if is_telling else max(2, len(topic) // 3))


def _is_on_time(later: Message, promise: Message, sentence: Sentence) -> bool:
    written_on, day = promise.sent_at.date(), later.sent_at.date()
    due_on = due_day(sentence.text, written_on)
    return due_on is not None and day > written_on and abs(day - due_on) <= _AROUND_DUE_DAY


def _has_same_subject(promise: Message, later: Message) -> bool:
    """As a reply has whose program lost the thread, or a new version of what was reviewed."""
    first, second = (_stems(without_reply_prefix(each.subject)) for each in (promise, later))
    return 2 * len(first & second) > len(first | second)


def _topic(message: Message, sentence: Sentence) -> set[str]:
    """What was promised. "I'll send it" takes its topic from the sentence before."""
    names = _stems(" ".join(party.name for party in (message.sender, *message.recipients)))
    sentences = own_sentences(message)
    before = sentences[: sentences.index(sentence)][-1:]
    topic = _stems(sentence.text) - names
    return topic or _stems(" ".join([message.subject, *(each.text for each in before)])) - names


def _read(message: Message) -> _Later:
    statements, promises, stalls = [], [], False
    for sentence in own_sentences(message):
        text = sentence.text.lower()
        if _NOT_YET.search(text):
            stalls = True
        elif cues_in(text):
            promises.append(text)
        elif not text.endswith("?"):
            statements.append(text)
    deliveries = [*filter(_DELIVERY.search, statements), *message.attachments]
    return _Later(
        message,
        stems=_stems(" ".join([*statements, *message.attachments])),
        delivered=_stems(" ".join(deliveries)),
        promised=_stems(" ".join(promises)),
        stalls=stalls,
        delivers=bool(deliveries),
        length=sum(len(text.split()) for text in statements),
    )


def _stems(text: str) -> set[str]:
    telling = (word for word in words(text) if word not in _COMMON_WORDS and not word.isdigit())
    return {_ENDING.sub("", word)[:_STEM] for word in telling}
