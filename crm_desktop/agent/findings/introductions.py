"""Reads one thread for who introduced whom to the founder."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from crm_desktop.agent.findings.deal_signals import opening_sentences, verbatim
from crm_desktop.agent.findings.phrases import normalised, phrases
from crm_desktop.agent.findings.statement_classifier import Statement, likelihood
from crm_desktop.domain.findings.correspondents import (
    LONGEST_QUOTE,
    Directory,
    Founder,
    KnownPerson,
    is_named,
    name_words,
    names_of,
    organisation_of,
)
from crm_desktop.domain.findings.introductions import Introduction
from crm_desktop.domain.findings.messages import Message, Sentence
from crm_desktop.domain.mail import MailParty
from crm_desktop.domain.vocabulary.names import HONORIFICS

if TYPE_CHECKING:
    from crm_desktop.domain.encoder import Encoder

_Fit = tuple[int, bool, bool]  # names in common, is in the thread, their company is named

_MOST_RECIPIENTS = 6
_LIKELY = 0.5
_HINT = 0.3
_INTRODUCES = phrases(r"""
    (?<!to )meet(?! (on|at|in|next|this|tomorrow|with|up|again|the|your|all))|(you|like you\
        |wanted you) to meet
    (introduce|introducing|connect|connecting|present) (you|the two|both|\w+ (\w+ )?(to|with|and))
    ^(introducing|connecting|intro)|(to|me) introduce
    (making|make|here is) (the|an|this|that) (intro|introduction|connection)
    (put|putting) you ~ in (touch|contact)
    (you two|you both|two of you|both of you) (should|need|ought|will|would|have|to)
    (take|taking) it from here|(leave|over) (it )?(to )?you (two|both)|(let|leave) you (two|both)
    (by way of|as promised ,? (an|the)|quick) (intro|introduction)
""")
_COPIES = phrases("cc|cc ing|ccing|cc ed|cced|cc would|copying|copied|in copy|looping|adding")
_AIDE = phrases(r"""
    (our|my) (?!ex |former |old )(\w+ ){0,2}(counsel|lawyers?|attorneys?|solicitor\
        |accountant|bookkeeper|assistant|ea|auditors?|contractor|consultant|agency|colleague|broker)
    for (visibility|awareness|the record|info|scheduling)|fyi|in the loop
    who (handles|manages|looks after) our
""")
_SUBJECT = re.compile(
    r"\bintro(?:duction|ducing|s)?\b|<-?>|\bconnecting\b|^meet\b|\w, meet\b", re.I
)
_GREETING = re.compile(r"(?:\S+ ){0,5}\S+[,:]|(?i:hi|hello|hey|dear)(?: \S+){1,5}")
_THANKS = phrases(r"""
    (thanks|thank you|appreciate|grateful|thx) ~ (intro|introduction|introducing|connecting\
        |connection|in touch)
    (to|in|into|on) bcc|bcc ing|bccing|bcc would|bcc ed|bcced|bcc
""")
_CONTACT = (
    "(reach|write|contact|get in touch|email|e mail|talk|speak|connect|meet|chat|ping|drop|call"
    "|approach|message|look|check|send|ask|hit|try|give)\\w*"
)
_DETAILS = "(name|contact|contacts|details|email|e mail|address|info|information|way)"
# The introducer's name comes before these, or after those.
_REFERS = phrases(rf"""
    (suggested|recommended|advised|said|thought|thinks|suggests|mentioned|proposed) (that |to me \
        |me )?((i|we|you and i) (should |could |might |ought to |must )?|to ){_CONTACT}
    (told|urged|encouraged|asked|advised) (me|us) to {_CONTACT} (out )?(to |with )?you
    (gave|given|passed|shared|sent|forwarded|provided) (me |us |along \
        |on )*(with )?your (\w+ )?({_DETAILS}|deck)
    (referred|pointed|sent|directed|introduced|steered) (me|us) (to you|your way\
        |in your direction|toward you)
    introduced us|put (us|me) in (touch|contact)|connected us|recommended (you|your)
    recommends (you|your)
    (speaks|spoke) (highly|well) of (you|your)|told (me|us) about (you|your)
    mentioned (you|your (company|name|product))
""")
_REFERRED_BY = phrases(rf"""
    (got|have|received|obtained|had|given) your (\w+ )?{_DETAILS} (from|through|via|by)
    (referred|recommended|introduced|pointed|directed) (to (you|me|us) )?by
    (on|at|following|upon) the (recommendation|suggestion|advice|referral) of
    (heard|learned|learnt) (about|of) (you|your \w+) (from|through|via)
""")
# Enough after a full name, in a newcomer's opening lines.
_REPORTS = phrases("""
    (told|tells|sent|pointed|gave|referred|urged|encouraged) (me|us)|suggest(ed|s)|recommend(ed|s)
    (said|says|mentioned|thought|thinks|reckons) ~ (you|your|we should|i should)|raves?|raved
    vouched
""")
_ABOUT_READER = phrases("you|your")
_PRONOUN = phrases("you|your|i|me|we|us|that")
_OPENING_SENTENCES = 4
_WORDS_AROUND_NAME = 9
_CAPITALISED = re.compile(r"[^\W\d_a-z][\w'-]*(?:\.? [^\W\d_a-z][\w'-]*)*")


def read_introductions(
    thread: Sequence[Message],
    founder: Founder,
    directory: Directory,
    encoder: "Encoder | None" = None,
) -> list[Introduction]:
    """Every statement of one. `best_introductions` chooses among those for a person."""
    present = {
        party.address for message in thread for party in (message.sender, *message.recipients)
    }
    found: list[Introduction] = []
    for message in thread:
        newcomers = _newcomers(message, founder, directory)
        if newcomers and len(message.recipients) <= _MOST_RECIPIENTS:
            found += list(
                _credited(message, newcomers, present, founder, directory, encoder)
            ) or _made(message, newcomers, founder, directory, encoder)
    return found


def _newcomers(message: Message, founder: Founder, directory: Directory) -> list[KnownPerson]:
    parties = filter(founder.is_outside, (message.sender, *message.to, *message.cc))
    known = (directory.get(address) for address in dict(parties))
    return [each for each in known if each and message.id in each.first_message_ids]


def _made(
    message: Message,
    newcomers: list[KnownPerson],
    founder: Founder,
    directory: Directory,
    encoder: "Encoder | None",
) -> list[Introduction]:
    """By the sender. To bring in one's own colleague is not to introduce them."""
    sender = directory.get(message.sender.address)
    if message.from_founder or not sender:
        return []
    people = [
        each.party
        for each in newcomers
        if each.first_message_ids[0] == message.id and not _are_colleagues(each.party, sender.party)
    ]
    ours = [party for party in message.recipients if not founder.is_outside(party)]
    # Someone known who brings in a stranger, and speaks to or of both, needs no set phrase.
    is_known = sender.first_message_ids[0] != message.id and founder.is_outside(sender.party)
    return [
        Introduction(sender.party.address, person.address, message.id, verbatim(message, sentence))
        for person in people
        if (sentence := _introducing(message, person, ours, is_known, len(people) == 1, encoder))
    ]


def _introducing(
    message: Message,
    person: MailParty,
    ours: list[MailParty],
    is_known: bool,
    is_alone: bool,
    encoder: "Encoder | None",
) -> Sentence | None:
    sentences = opening_sentences(message)
    naming = [sentence for sentence in sentences if _calls(person, sentence.text)]
    if any(_AIDE.search(normalised(sentence.text)) for sentence in naming):
        return None
    for sentence in naming + (sentences if naming or (is_alone and is_known) else []):
        if _INTRODUCES.search(normalised(sentence.text)):
            return sentence
    fullest = max(naming, key=lambda sentence: len(sentence.text), default=None)
    if not fullest or _SUBJECT.search(message.subject):
        return fullest
    if is_known and is_alone and _is_presented(naming, encoder):
        return fullest
    # "Hi Al and Bo," names two people and presents neither.
    told = [s.text for s in sentences if not (_GREETING.fullmatch(s.text) and s is sentences[0])]
    if not any(_calls(person, text) for text in told) or not is_alone:
        return None
    if all(likelihood(each.text, encoder, Statement.COPIES) > _LIKELY for each in naming):
        return None
    is_copied = any(_COPIES.search(normalised(sentence.text)) for sentence in naming)
    names_us = any(_calls(party, text) for party in ours for text in told)
    is_mutual = names_us and len(naming) > 1
    return fullest if is_mutual or (is_known and (names_us or is_copied)) else None


def _is_presented(naming: list[Sentence], encoder: "Encoder | None") -> bool:
    return any(
        not _GREETING.fullmatch(sentence.text)
        and likelihood(sentence.text, encoder, Statement.INTRODUCES, Statement.REFERS) > _LIKELY
        for sentence in naming
    )


def _calls(party: MailParty, text: str) -> bool:
    """By name, or by a longer form of a short one, as "Christopher" is of "Chris"."""
    given = names_of(party)[:1]
    longer = (word for word in name_words(text) if given and word.startswith(given[0]))
    return is_named(party, text) or any(
        len(given[0]) > 2 and word.title() in text and len(word) > len(given[0]) + 2
        for word in longer
    )


def _credited(
    message: Message,
    newcomers: list[KnownPerson],
    present: set[str],
    founder: Founder,
    directory: Directory,
    encoder: "Encoder | None",
) -> Iterator[Introduction]:
    """To someone whom the founder or the newcomer names."""
    addressed = dict(message.to if message.from_founder else [message.sender])
    people = [each for each in newcomers if each.party.address in addressed]
    sentences = opening_sentences(message) if people else []
    for at, sentence in enumerate(sentences):
        quote = verbatim(message, sentence)
        if _THANKS.search(normalised(sentence.text)):
            if at and (opening := _with_greeting(message, sentences[at - 1], sentence)):
                quote = opening
            known = filter(None, map(directory.get, present))
            fits = {each: (1, True, False) for each in known if is_named(each.party, quote)}
        else:
            is_opening = at < _OPENING_SENTENCES
            nearby = _near_referral(sentence.text, is_opening and not message.from_founder)
            fits = _referrers(sentence.text, nearby, present, directory)
            if is_opening and not nearby:
                fits = _likely_referrers(message, sentence.text, present, directory, encoder)
        for person in people:
            possible = {
                each.party.address: fit
                for each, fit in fits.items()
                if founder.is_outside(each.party)
                and each.party.address != message.sender.address
                and not _are_colleagues(each.party, person.party)
                and (each.first_at < person.first_at or each.party.address not in addressed)
            }
            best = [address for address, fit in possible.items() if fit == max(possible.values())]
            if len(best) == 1:
                yield Introduction(best[0], person.party.address, message.id, quote)


def _with_greeting(message: Message, previous: Sentence, sentence: Sentence) -> str | None:
    """ "Thanks, Al! Moving you to bcc." names Al only in the sentence before."""
    both = message.text[previous.start : sentence.end]
    is_adjacent = message.text[previous.end : sentence.start].isspace()
    is_short = len(previous.text.split()) <= _WORDS_AROUND_NAME and len(both) <= LONGEST_QUOTE
    return both if is_adjacent and is_short else None


def _likely_referrers(
    message: Message,
    sentence: str,
    present: set[str],
    directory: Directory,
    encoder: "Encoder | None",
) -> dict[KnownPerson, _Fit]:
    """A first letter that gives the full name of someone we know needs only a hint of referral."""
    if message.is_reply or not _PRONOUN.search(normalised(sentence)):
        return {}
    words = normalised(sentence).split()
    fits = _referrers(sentence, words, present, directory)
    # Those who are in the thread are named for many reasons.
    fits = {each: fit for each, fit in fits.items() if each.party.address not in present}
    chance = likelihood(sentence, encoder, Statement.REFERS) if fits else 0
    return {each: fit for each, fit in fits.items() if chance > _HINT and fit[0] > 1}


def _near_referral(sentence: str, is_opening: bool) -> list[str]:
    """The words next to a phrase of referral, among which is the introducer's name."""
    text, nearby = normalised(sentence), []
    if match := _REFERRED_BY.search(text):
        nearby += text[match.end() :].split()[:_WORDS_AROUND_NAME]
    is_loose = is_opening and _ABOUT_READER.search(text)
    for pattern in (_REFERS, _REPORTS) if is_loose else (_REFERS,):
        if match := pattern.search(text):
            nearby += text[: match.start()].split()[-_WORDS_AROUND_NAME:]
    return nearby


def _referrers(
    sentence: str, nearby: list[str], present: set[str], directory: Directory
) -> dict[KnownPerson, _Fit]:
    """Those whom a name among the `nearby` words of the sentence may mean."""
    near = name_words(" ".join(nearby))
    fits: dict[KnownPerson, _Fit] = {}
    for written in _written_names(sentence, nearby) if nearby else ():
        for each in (each for part in name_words(written) & near for each in directory.named(part)):
            if shared := _shared_names(each.party, written):
                company = organisation_of(each.party.address).partition(".")[0]
                at_company = any(len(word) > 3 and company.startswith(word) for word in nearby)
                fit = shared, each.party.address in present, at_company
                fits[each] = max(fit, fits.get(each, fit))
    return fits


def _written_names(sentence: str, nearby: list[str]) -> list[str]:
    """Where the writer uses no capitals, a name is any two words, or the one before the verb."""
    if sentence.islower():
        return [" ".join(pair) for pair in pairwise(nearby)] + nearby[-1:]
    return _CAPITALISED.findall(sentence)


def _shared_names(party: MailParty, written: str) -> int:
    """0 if the words name someone else: "Ann Cole" is not Ann Lee, while "Hi Ann" may be."""
    names, words = names_of(party), written.split()
    matching = [is_named(party, word) for word in words]
    if sum(matching) > 1:
        return sum(matching)
    if not matching[-1]:
        return int(len(names) == 1 and any(matching))
    is_given_name = names[0] in name_words(words[-1])
    return int(is_given_name or (len(words) > 1 and words[-2].lower().rstrip(".") in HONORIFICS))


def _are_colleagues(a: MailParty, b: MailParty) -> bool:
    return organisation_of(a.address) == organisation_of(b.address)
