"""Whether the name of a stage means that a deal is won or lost."""

import re
from functools import lru_cache

from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.text import fold, words


def _any_of(alternatives: str) -> re.Pattern[str]:
    """Matches whole folded words, or any part of a run of Chinese, Japanese or Korean."""
    return re.compile(f"(?<![a-zа-я])(?:{fold(alternatives)})(?![a-zа-я])")


# These mean the same in any company: "Closed-Lost to Competition".
_PLAIN = {
    DealOutcome.LOST: _any_of(
        "(?:closed)?lost|not won|competitor won|verloren|perdue?s?|perdid[oa]s?|pers[oa]|förlorad"
        "|tabt|tapt|przegran[ya]|utracon[ya]|kaybedildi|проигра[а-я]+|失注|输单|丢单|輸單|실주"
    ),
    DealOutcome.WON: _any_of(
        "(?:closed)?won|gewonnen|gagnée?s?|remportée?|ganad[oa]s?|ganh[oa]|vint[oa]|vunnen|vundet"
        "|vunnet|wygran[ya]|kazanıldı|выигра[а-я]+|受注|成約|赢单|贏單|成交|수주"
    ),
}
# These mean it only on their own: "Signed" is won, and "NDA signed" is not.
_USUAL = {
    DealOutcome.LOST: _any_of(
        "loss|pass(?:ed)?|churn(?:ed)?|dead|declined|rejected|refused|cancell?ed|abandoned|dropped"
        "(?: out)?|(?:dis|un)qualified|withdrawn|withdrew|ghosted|unsuccessful|failed|terminated"
        "|turned down|fell through|said no|went (?:with|to) .+|chose .+|junk|(?:bad|poor) fit"
        "|no (?:deal|go|sale|fit|interest|decision|budget|thanks)|no longer interested"
        "|not (?:interested|a (?:good )?fit|qualified|proceeding|moving forward)"
        "|(?:will|did) not (?:buy|win|invest|proceed)"
        "|abgelehnt|abgesagt|absage|storniert|gekündigt|kein(?: interesse| bedarf| auftrag)"
        "|refusée?|abandonnée?|annulée?|sans suite|pas intéressée?|rechazad[oa]|descartad[oa]"
        "|cancelad[oa]|no interesad[oa]|recusad[oa]|rifiutat[oa]|annullat[oa]|afgewezen|отказ"
        "|не реализовано|見送り|失败"
    ),
    DealOutcome.WON: _any_of(
        "win|(?:counter)?signed|sold|paid|invoiced|funded|wired|invested|awarded|accepted|executed"
        "|purchased|success(?:ful)?|hired|(?:money|funds|payment|order|po) received|done deal"
        "|unterschrieben|unterzeichnet|beauftragt|verkauft|bezahlt|angenommen|auftrag erhalten"
        "|signée?|vendue?|payée?|acceptée?|firmad[oa]|vendid[oa]|pagad[oa]|aceptad[oa]|assinad[oa]"
        "|firmat[oa]|vendut[oa]|getekend|verkocht|успешно реализовано|契約済み?|已签约"
    ),
}
_FILLER = _any_of(
    "closed?|deal|contract|agreement|offer|quote|proposal|opportunity|lead|stage|fully|and|by|the"
    "|we|they|us|them|on|client|customer|investor|vertrag|angebot|contrat|devis|affaire|contrato"
    "|negocio|contratto|invoice|in full|закрыто|и|[0-9]+"
)
_CUSTOMER = _any_of("(?:active |paying |new )?(?:customer|client|kunde|cliente)")
_NOT_YET = _any_of(
    "not|no|never|yet|almost|nearly|soon|likely|probably|maybe|verbal(?:ly)?|expected|to be|about"
    "|pending|awaiting|risk|nicht|noch|fast|non|pas|presque|casi|nao|quase|quasi|niet|bijna|не|未"
)
_NOT_YET_AFTER = re.compile(r"\s*(?:yet\b|soon\b|verbally\b|見込|予定|待ち)")
_CLOSED = _any_of(
    "closed|done|completed?|finished|abgeschlossen|geschlossen|fermée?|clôturée?|cerrad[oa]"
    "|fechad[oa]|chius[oa]|gesloten"
)
_OPEN = _any_of("open|offen|ouverte?|abiert[oa]|abert[oa]|apert[oa]")
_UNDER_WAY = _any_of(
    "(?:commit|negotiat|propos|verhandl|négoci|qualif|prospect)[a-z]*|verbal|sent|closing|review"
    "|legal|lead|new|demo|meeting|trial|pilot|contract"
)
_SIGNS = {DealOutcome.WON: "🎉🏆✅✔🥳🍾", DealOutcome.LOST: "❌✖🚫⛔💀👎"}
_CLAUSE_END = re.compile(r"[,;:()\[\]/|–—]| - ")


@lru_cache(maxsize=1024)
def stated_outcome(name: str) -> DealOutcome | None:
    """What it says in so many words. The first counts: "Lost (we won the pilot)" is lost."""
    if "?" in name:
        return None
    for clause in _clauses(name):
        for outcome, pattern in _PLAIN.items():
            if found := pattern.search(clause):
                before, after = clause[: found.start()], clause[found.end() :]
                return None if _NOT_YET.search(before) or _NOT_YET_AFTER.match(after) else outcome
    return None


@lru_cache(maxsize=1024)
def likely_outcome(name: str, probability: int | None = None) -> DealOutcome | None:
    """What people usually mean by it. A probability settles a name that leaves it open."""
    if outcome := stated_outcome(name) or _usual_outcome(name):
        return outcome
    text = " ".join(_clauses(name))
    if _NOT_YET.search(text) or _UNDER_WAY.search(text):
        return None
    if probability == 100:
        return DealOutcome.WON
    return DealOutcome.LOST if probability == 0 and says_closed(name) else None


def outcome_of_status(status: str) -> DealOutcome | None:
    """For a column that is there to say "open", "won" or "lost"."""
    return DealOutcome.OPEN if _OPEN.fullmatch(" ".join(words(status))) else likely_outcome(status)


def says_closed(name: str) -> bool:
    """Whether it says that the deal is over, and no more."""
    return bool(_CLOSED.fullmatch(_without_filler(name) or " ".join(words(name))))


def says_only_outcome(name: str) -> bool:
    """As "7 - Closed Won" does, while "Lost - no budget" also gives a reason."""
    return any(pattern.fullmatch(_without_filler(name)) for pattern in _PLAIN.values())


def _usual_outcome(name: str) -> DealOutcome | None:
    if "?" in name:
        return None
    for clause in _clauses(name):
        if _CUSTOMER.fullmatch(clause.strip("0123456789 ")):
            return DealOutcome.WON
        for outcome, pattern in _USUAL.items():
            rest, found = pattern.subn("", clause)
            if found and not _without_filler(rest):
                return outcome
        if _without_filler(clause):
            break  # what follows is a remark on it, as in "Demo (cancelled)"
    if _without_filler(name) or _UNDER_WAY.search(fold(name)):
        return None
    return next((outcome for outcome, signs in _SIGNS.items() if set(signs) & set(name)), None)


def _clauses(name: str) -> list[str]:
    text = re.sub("n['’]t", " not", re.sub("won['’]t", "will not", fold(name)))
    return [" ".join(words(clause)) for clause in _CLAUSE_END.split(text)]


def _without_filler(text: str) -> str:
    return " ".join(_FILLER.sub("", " ".join(words(text))).split())
