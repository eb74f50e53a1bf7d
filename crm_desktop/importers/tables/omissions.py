"""Counts the cells of a table that are not stored, so that the summary can name them."""

from collections import Counter
from enum import StrEnum

from crm_desktop.domain.incoming import LeftOut


class Why(StrEnum):
    BOOKKEEPING = "the other system's bookkeeping"
    BY_FOUNDER = "as you chose"
    PLACEHOLDER = "placeholders such as “N/A”"
    UNREADABLE = "could not be read"
    SECOND_VALUE = "another column gives the value"
    REMARK = "a remark beside an address"
    NO_FIELD = "no field for it here"
    OF_THE_STAGE = "a deal has the probability of its stage"
    STILL_OPEN = "the deal is still open"
    CLOSED = "the deal goes to Won or Lost"
    AGE = "only used to tell which row is newer"
    DELETED = "rows that the other system has deleted"
    NOT_A_ROW = "titles, totals and remarks around the table"


class Omissions:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, Why]] = Counter()

    def add(self, what: str, why: Why) -> None:
        self._counts[what, why] += 1

    def totals(self) -> list[LeftOut]:
        return [LeftOut(what, why.value, count) for (what, why), count in self._counts.items()]
