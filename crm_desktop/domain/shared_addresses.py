"""Tells apart, by name, the people who share an address."""

from collections.abc import Iterable

from crm_desktop.domain.name_matching import Likeness, compare_names


def is_named_alone(name: str, theirs: Iterable[str], others: Iterable[str]) -> bool:
    """Whether a name on a message fits one of their names, and better than any of the others'."""
    ours, rival = (
        max((compare_names(name, each) for each in names), default=Likeness.DIFFERENT)
        for names in (theirs, others)
    )
    return bool(name) and ours >= Likeness.ALIKE and ours > rival
