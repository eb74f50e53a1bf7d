"""Detects placeholders for a missing value: "N/A", "unknown", "noemail@noemail.com"."""

import re
from functools import lru_cache

from crm_desktop.domain.text import fold, words

_LONGEST = 40
# Each pattern matches the folded words of a whole value, run together.
_NO_VALUE = re.compile(
    "n[ad]|none|null|nil|nan|undefined|unknown|unspecified|tb[acd]|empty|blank|missing|x{3,}|nodata"
    "|not(?:applicable|available|provided|specified|known|given|set|listed|found|sure)"
    "|tobe(?:determined|confirmed|announced)|dontknow|noneprovided|noinfo(?:rmation)?"
    "|(?:no|unknown)(?:name|company|employer|organi[sz]ation|contact|title|e?mail|phone|website)"
    "|ka|keine?|keineangaben?|unbekannt|entfallt|nicht(?:bekannt|vorhanden|angegeben|zutreffend)"
    "|inconnue?|aucune?|neant|nonrenseignee?|noncommuniquee?|sansobjet"
    "|desconocid[oa]|ningun[oa]|noaplica|nodisponible|notiene|sin(?:datos|nombre|empresa)"
    "|desconhecid[oa]|nenhuma?|naoinformado|naoseaplica|sconosciut[oa]|nessun[oa]|nondisponibile"
    "|onbekend|geen|nvt|okand|ukendt|ukjent|saknas|brak|brakdanych|nieznany|bilinmiyor|yok"
    "|нет|нетданных|неизвестно|неуказано|なし|無し|不明|未定|該当なし|无|無|暂无|未知|不详|없음|미정"
)
_NO_EMPLOYER = re.compile(
    "self|selfemployed|freelancer?|freelancing|independent|independent(?:consultant|contractor)"
    "|(?:freelancer?selfemployed|selfemployedfreelancer?)|unemployed|retired|student|private"
    "|personal|individual|myself|confidential|undisclosed|various|opentowork|no|other"
    "|stealth(?:mode)?(?:ai)?(?:startup|company)?"
    "|selb(?:st)?standig|freiberuflich|freiberufler(?:in)?|privat(?:person)?|rentner(?:in)?"
    "|independante?|autoentrepreneur|amoncompte|particulier|retraitee?|sansemploi"
    "|autonom[oa]|(?:profesional)?independiente|particular|jubilad[oa]|porcuentapropia"
    "|liber[oa]professionista|zelfstandige?|zzp(?:er)?|egenforetagare|фриланс|самозанятыи"
    "|自営業|フリーランス|個人|个人|自由职业者?|프리랜서|자영업"
)
# Surnames and given names too, when written as one.
_ALSO_NAMES = {"Na", "Nan", "Nil", "Null", "Blank", "Geen", "Ka", "Kein", "Brak"}
_INITIALS = re.compile(r"[A-Z]\.? [A-Z]\.?|[A-Z][a-z]* [A-Z][a-z]?\.?")
_NO_MAILBOX = re.compile(
    "no(?:ne|t?available|e?mail(?:address)?|address)|(?:unknown|missing|fake|dummy)(?:e?mail)?"
    "|notprovided|placeholder|tbd|keine(?:e?mail)?|sin(?:correo|email)|notiene|sememail|pasdee?mail"
)
_NO_HOST = re.compile("no(?:ne|e?mail|domain)|unknown|placeholder")
_FILLER = re.compile("n[ao]|null|nil|nobody|test|x+|e?mail|asdf")
_NOT_LETTERS, _NOT_DIGITS = re.compile(r"[\W\d_]+"), re.compile(r"\D+")
_NO_NUMBER = re.compile(r"\d{0,2}0{8,}|1?(\d)\1{6,}|0?1234567(?:8(?:90?)?)?|0+")


def is_placeholder(text: str) -> bool:
    """Whether it says only that there is no value. A dash or a question mark does."""
    if len(text) > _LONGEST:
        return False
    if letters := text.lower() if text.isascii() and text.isalpha() else "".join(words(text)):
        return bool(_NO_VALUE.fullmatch(letters))
    return not text.strip(" -–—_.?？*/#()ー－")


def is_placeholder_name(name: str) -> bool:
    """For a person's name, or a part of it: "Na" and "Null" are names, and "N/A" is not."""
    if " " in name:
        name = " ".join(dict.fromkeys(name.split()))  # as in "Unknown Unknown"
    return is_placeholder(name) and name not in _ALSO_NAMES and not _INITIALS.fullmatch(name)


@lru_cache(maxsize=1 << 14)
def is_placeholder_employer(name: str) -> bool:
    """ "Self-employed" is no company, and those who write it are not colleagues."""
    return is_placeholder(name) or bool(_NO_EMPLOYER.fullmatch("".join(words(name))))


def is_placeholder_address(address: str) -> bool:
    """Whether it was made up to fill a required field. "na@acme.example" is someone's."""
    mailbox, at, domain = fold(address).partition("@")
    if not at:
        return is_placeholder(address)
    mailbox, host = _NOT_LETTERS.sub("", mailbox), domain.partition(".")[0].replace("-", "")
    if _NO_MAILBOX.fullmatch(mailbox) or _NO_HOST.fullmatch(host):
        return True
    return bool(_FILLER.fullmatch(mailbox) and _FILLER.fullmatch(host))


def is_placeholder_phone(phone: str) -> bool:
    digits = _NOT_DIGITS.sub("", phone)
    return bool(_NO_NUMBER.fullmatch(digits)) if digits else is_placeholder(phone)
