"""Derives seniority and function from a job title."""

import re

from crm_desktop.domain.text import words
from crm_desktop.domain.vocabulary import Lexicon
from crm_desktop.domain.vocabulary.jobs import FUNCTIONS, RANKS, ROLES

SENIORITIES = (
    "Founder",
    "C-level",
    "Partner",
    "VP",
    "Director",
    "Manager",
    "Senior",
    "Individual contributor",
    "Junior",
)

# From here on a title speaks of someone else's job, or of a past one.
_ANOTHERS_JOB = re.compile(
    r"\b(?:to|office of|former|formerly|ex|previously|reporting)\b.*"
    r"|(?:(?<=assistant )|(?<=assistante )|(?<=assistent )|(?<=assistentin )|(?<=assistenz )"
    r"|(?<=asistente )|(?<=assistente )|(?<=referent )|(?<=referentin )|(?<=secretaria ))"
    r"(?:of|for|de|du|der|des|del|della|di|do|da|van)\b.*"
    r"|(?:(?<=помощник )|(?<=ассистент )|(?<=советник )).*"
)
_UNSPACED_AIDE = re.compile(r"\w*(秘書|助理)$")
_AIDE = re.compile(r"^(?:ea|pa)(?= to\b)")


def names_a_role(text: str) -> bool:
    return ROLES.occurs_in(words(text))


def seniority(title: str) -> str | None:
    """One of `SENIORITIES`; the highest, where a title names several roles."""
    return _look_up(RANKS, title)


def job_function(title: str) -> str | None:
    return _look_up(FUNCTIONS, title)


def _look_up(table: tuple[tuple[str, Lexicon], ...], title: str) -> str | None:
    spelled = _AIDE.sub("assistant", " ".join(words(undotted(title[:200]))))
    own_job = _UNSPACED_AIDE.sub(r"\1", _ANOTHERS_JOB.sub("", spelled)).split()
    return next((value for value, lexicon in table if lexicon.occurs_in(own_job)), None)


def undotted(text: str) -> str:
    """Text with "C.E.O." and "V.P." closed up."""
    return re.sub(r"(?<=\b\w)\.(?=\w\b)", "", text) if "." in text else text
