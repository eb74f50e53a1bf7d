"""The places in a sentence where a promise may start, and the words that describe each.

The patterns aim at recall and the classifier decides. Only what grammar settles is refused here:
questions, negations, conditions and reported speech, and a few set phrases.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from crm_desktop.domain.findings.commitments import LONGEST_QUOTE
from crm_desktop.domain.findings.deadlines import names_a_time
from crm_desktop.domain.vocabulary import terms

# Not "reply", "apply", "supply", "comply", "fly" or "rely".
_ADVERB = (
    r"(?:\w+(?<!rep)(?<!app)(?<!supp)(?<!comp)(?<!\bf)(?<!\bre)ly|also|then|just|now|soon|still|first"
    r"|go ahead and|of course|for sure|however,?|therefore|again|both|all|be sure to|to)"
)
_WILL = r"(?:['`´]ll| will| shall| wil|(?:'m|m| am|'re| are) (?:(?!not )\w+ )?(?:going to|gonna))"
_CLAUSE = r"(?:^|(?<=[,;:(] )|(?<=[-–—] ))"
_KINDS = {
    "will": rf"\b(?:(?:i|we)(?: {_ADVERB})?{_WILL}|{_CLAUSE}ill|(?:and|but|so|ok) ill)\b",
    "bare": rf"(?:{_CLAUSE}|\b(?:ok|okay|yes|yep|sure|cool|thanks|thx|great) )(?:will|gonna)\b"
    r"(?! (?:you|we|i|it|this|that|the|there|they|he|she)\b)",
    "joined": r"\b(?:and|but|so)(?: then)? will\b",
    "let": r"\b(?:let me|lemme)\b(?! know)",
    "owe": r"\b(?:i|we)(?: still)? (?:owe you|promise to|commit to|undertake to)\b",
    "team": r"\b(?:my|our) (?:\w+ )?(?:team|office|assistant|staff|engineers?) will\b",
    "you": r"\byou(?:'ll| will| should| can)(?= (?:have(?! to )|get|receive|hear|expect)\b)",
    "listed": r"^(?:(?:me|us|on me|my action|action for me) ?[:–—-]|i(?= to ))",
    # These count only beside a time.
    "plan": r"\b(?:i|we) (?:(?:plan|intend|aim) to|should(?= have | be able to ))",
    "result": r"(?:\bwill|\bit'll)(?= (?:be (?:with you|in your|ready|sent|done|paid|mailed|emailed"
    r"|forwarded|delivered|shipped|wired|refunded)|follow|reach you|go out)\b)",
    "ongoing": r"(?:\b(?:i'?m|i am|we're|we are)|^)(?= ?(?:send|mail|post|ship|dropp|bring|wir|pay"
    r"|push|call|deliver|forward|submitt|sign|shar)ing\b)",
    "present": r"\b(?:i|we)(?= (?:send|call|come back|check|write|pay|give|prepare|deliver)\b)",
    "fragment": r"^(?=expect |(?:[\w'-]+ ){1,5}(?:to you |to follow|coming |by (?:end|eo|\w+day)))",
}
_TIMED = ("plan", "result", "ongoing", "present", "fragment")
_CUE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_VERB = re.compile(rf"\W*(?:{_ADVERB} )*(?:(?:try (?:to|and)|be(?= \w+ing\b)) )?([\w']+)")
_WORD = re.compile(r"[a-z']+|[:?!]")
_FIRST_PERSON = re.compile(r"\b(?:i|we)\b")
_HAS_VERB = re.compile(
    r"\b(?:i|we|is|are|was|were|be|has|have|had|will|must|should|would|can|could|please|need|let)\b"
    r"|^(?:just )?(?:book|order|buy|purchase|register|apply|reply|rsvp|send|stop|drop|come)\b"
)
_CONDITION = re.compile(
    r"(?<!see )(?<!check )(?<!ask )(?<!you know )(?<!out )(?<!confirm )(?<!verify )(?<!even )"
    r"(?<!determine )(?<!test )(?<!him )(?<!her )(?<!them )\bif\b(?! (?:not sooner|not before))"
    r"|\blet you know if (?!(?:i|we) can)"
    r"|\b(?:unless|assuming|provided that|in case|in the event|as long as)\b"
    r"|(?:^|, )should (?:you|the|we|any)\b"
    r"|\blet (?:me|us) know\b.*\b(?:and|so|then) (?:that )?(?:i|we)\b"
)
_TURN = re.compile(r"; |,? (?:and|but) (?=(?:i|we|please|let|if)\b)|, (?=let me know|please )")
_SET_PHRASE = re.compile(
    r"keep (?:\w+ ){1,2}(?:posted|updated|informed|advised|apprised|in the loop|in mind)"
    r"|be (?:out|away|off|back|gone|at|happy|glad|able|unable)\b(?! to you)"
    r"|(?:need|require|continue)\b"
)
# "I will be sailing until May" tells where the writer is: the verb has no object.
_WHEREABOUTS = re.compile(
    r"(?<=\bbe )(\w+)ing(?:\W*$| (?:with|in|at|until|till|from|all|abroad|around)\b(?!.*\byou))"
)
_REPORTED = re.compile(r"[\"“][^\"”]*$|\b(?:said|says|wrote|writes)[,:]? (?:that )?$")
# "Send me the file and I will look" is a condition in all but its grammar.
_REQUEST = re.compile(r"^(?!.*\b(?:i|we|is|are|was|has|have)\b).{8,} and (?:then )?$")
_HEDGES = terms("""
maybe perhaps probably possibly likely hopefully hope eventually someday sometime guess doubt
otherwise whether always never continue
""")
# Classes of verbs let a verb that no example has count like those that some have.
_VERBS = {
    "hand over": terms("""
        send resend email mail fax forward post repost share circulate distribute deliver ship
        provide supply submit resubmit upload attach bring give return pay wire transfer refund
        reimburse issue file publish release push text courier drop shoot pass lend respin credit
        sending forwarding mailing providing submitting issuing distributing posting
    """),
    "contact": terms("""
        call phone ring contact reply respond answer revert confirm notify inform advise ask invite
        introduce connect ping chase remind report write follow reach schedule reschedule arrange
        book reserve organize organise coordinate escalate calling contacting
    """),
    "work": terms("""
        prepare draft revise update fix correct change amend modify edit add remove delete rename
        rework rewrite redo replace create build make complete finish finalize finalise compile
        review read check verify test investigate research find dig look sign approve process order
        set put pull print run apply merge split rebase convert implement include incorporate
        address adjust document record register install enable cancel handle gather collect obtain
        improve clean refactor adapt move queue squash sort debug retest recheck reword translate
    """),
    "state": terms("""
        be need want see know miss like love appreciate hope wait await keep continue remain stay
        attend meet arrive leave join start begin end lose receive hit become assume think consider
        remember enjoy face require use discuss talk fail work say
    """),
}


class Cue(NamedTuple):
    kind: str
    start: int
    verb: tuple[int, int]


def cues_in(sentence: str) -> list[Cue]:
    """Offsets are those of `sentence.lower()`."""
    if len(sentence) > LONGEST_QUOTE or sentence.endswith("?"):
        return []
    text = sentence.lower()
    cues = []
    for match in _CUE.finditer(text):
        verb = _VERB.match(text, match.end())
        if verb and _is_senders(match, verb[1], sentence) and _is_undertaken(match, verb):
            cues.append(Cue(str(match.lastgroup), match.start(), verb.span(1)))
    return cues


def _is_senders(cue: re.Match[str], verb: str, sentence: str) -> bool:
    """Whether the one who is to act can be the sender, where the cue does not say."""
    before = cue.string[: cue.start()]
    if _REPORTED.search(before):
        return False
    if cue.lastgroup == "fragment":
        return not _HAS_VERB.search(cue.string.partition(",")[0])
    is_name = cue.lastgroup == "bare" and verb.title() in sentence.split()  # "Will Ferris"
    if is_name or (cue.lastgroup == "bare" and (verb == "be" or names_a_time(verb))):
        return False
    # In "The new plan, which starts in May, will..." the subject stands before an aside.
    follows_subject = cue.lastgroup == "bare" and before.count(",") > 1 and len(before) > 30
    return bool(_FIRST_PERSON.search(before)) or not (cue.lastgroup == "joined" or follows_subject)


def _is_undertaken(cue: re.Match[str], verb: re.Match[str]) -> bool:
    text = cue.string
    if cue.lastgroup in _TIMED and not names_a_time(text[cue.start() :].partition(", ")[0]):
        return False
    if verb[1] in ("not", "never", "no") or _CONDITION.search(_governing(text, cue.start())):
        return False
    if (doing := _WHEREABOUTS.match(text, verb.start(1))) and not _is_task(doing[1]):
        return False
    return cue.lastgroup == "plan" or not _SET_PHRASE.match(text, verb.start(1))


def _is_task(stem: str) -> bool:
    """From a verb without its "ing", which may have lost an "e" or doubled a letter."""
    forms = {stem, f"{stem}e", stem[:-1]}
    return any(forms & verbs for name, verbs in _VERBS.items() if name != "state")


def _governing(text: str, cue: int) -> str:
    """The part of a sentence whose conditions bear on a cue: in "A, but B if C", none bear on A."""
    turns = [turn.end() for turn in _TURN.finditer(text)]
    start = max((at for at in turns if at <= cue and text[at - 2] == ";"), default=0)
    return text[start : min((at for at in turns if at > cue), default=len(text))]


def features(sentence: str, cue: Cue) -> set[str]:
    text = sentence.lower()
    before = _WORD.findall(text[: cue.start])
    opening = _WORD.findall(text[cue.start : cue.verb[0]])
    verb = text[slice(*cue.verb)]
    after = _WORD.findall(text[cue.verb[1] :])[:20]
    subject = "".join(opening[:1]).partition("'")[0]
    verb_class = next((name for name, verbs in _VERBS.items() if verb in verbs), "other")
    found = {
        f"kind {cue.kind}",
        f"subject {subject}",
        f"verb {verb}",
        f"verb {verb} {' '.join(after[:1])}",
        f"verb {verb} {' '.join(after[:2])}",
        f"class {verb_class}",
        f"class {verb_class} {cue.kind}",
        f"class {verb_class} {subject}",
        f"previous {' '.join(before[-1:])}",
        *(f"opening {word}" for word in opening),
        *(f"before {word}" for word in before[-8:]),
        *(f"after {word}" for word in after),
        *(f"after {first} {second}" for first, second in pairwise(after)),
        *(f"then {name}" for name, verbs in _VERBS.items() if _is_joined(after, verbs)),
    }
    if names_a_time(text[cue.start :]):
        found |= {"timed", f"timed {verb_class}"}
    if _REQUEST.search(text, 0, cue.start):
        found.add("on request")
    if not _HEDGES.isdisjoint([*before[-6:], *opening, verb, *after[-3:]]):
        found.add("hedged")
    return found


def _is_joined(words: list[str], verbs: frozenset[str]) -> bool:
    return any(first == "and" and second in verbs for first, second in pairwise(words))
