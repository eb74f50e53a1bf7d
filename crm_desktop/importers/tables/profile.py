"""Profiles each column in one pass: its type, its date and number format, and what it holds."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from itertools import islice
from typing import NamedTuple

from crm_desktop.domain import values
from crm_desktop.domain.addresses import normalise_address
from crm_desktop.domain.employers import matches_domain
from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.phones import tidy_phone
from crm_desktop.domain.placeholders import is_placeholder
from crm_desktop.domain.profile_links import linkedin_url
from crm_desktop.domain.spreadsheet import unguard
from crm_desktop.domain.text import excerpt, words
from crm_desktop.domain.values import BadValue
from crm_desktop.importers.tables import cells
from crm_desktop.importers.tables.cells import (
    contact_details,
    parse_amount,
    possible_marks,
    split_list,
    split_phones,
    stated_currency,
    yes_or_no,
)
from crm_desktop.importers.tables.dates import (
    parse_date_text,
    parse_moment,
    parse_time,
    possible_orders,
)
from crm_desktop.importers.tables.sheet import Sheet, SheetRow
from crm_desktop.importers.tables.targets import OmissionReason, Omissions

MAX_CHOICES = 12

_BATCH = 2000
_SAMPLES = 3
_GUARDED = re.compile(r"""="(.*)"|'(\d.*)""")  # other programs' guards against Excel's conversions
_CODE = re.compile(r"\+\d{7}|[+]?0\d|\d{12}|.*[A-Za-z]$(?<![A-Z]{3})|[A-Z]{3}\d")
_SHORT_DATE = re.compile(r"(?:[^\W\d]{2,10}+\W{1,2})?\d\d? ?[-/. ] ?\d")
_HAS_MARK = re.compile(r"[^\d@]{0,6}[\d'’\s]*[.,]\d")

SAMPLE_SIZE = 50

_MOST = 0.8  # a few stray values do not change what a column is
_DIALLED = re.compile(
    r"\+\d|\(\d|0\d{1,4}[ /-](?:\d[ -]?){6}|0\d(?:\.\d\d){4}|(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}"
)
_FULL_NAME = re.compile(r"[^\W\d_a-z][^\W\d_]*[.,]?(?:[-'’ ]+[^\W\d_]+\.?){1,4}")


class ExampleCell(NamedTuple):
    line: int
    value: str


@dataclass
class FormatHints:
    """What a column proves about date order or decimal mark, and its first ambiguous value."""

    may_tell: re.Pattern[str]
    readings: Callable[[str], tuple[str, ...]]
    proved: set[str] = field(default_factory=set)
    ambiguous: ExampleCell | None = None

    def add(self, lines: dict[str, int]) -> None:
        for value in filter(self.may_tell.match, lines):
            readings = self.readings(value)
            if len(readings) == 1:
                self.proved.add(readings[0])
            elif readings and (not self.ambiguous or lines[value] < self.ambiguous.line):
                self.ambiguous = ExampleCell(lines[value], value)


def _is_number(value: str) -> object:
    """Whether it is a number, and not a postcode, a phone or an id."""
    return not _CODE.match(value) and parse_amount(value, None).currency is None


_TYPE_TESTS: dict[FieldType, Callable[[str], object]] = {
    FieldType.CHECKBOX: lambda value: cells.yes_or_no(value) is not None,
    FieldType.DATE: parse_date_text,
    FieldType.NUMBER: _is_number,
    FieldType.EMAIL: lambda value: values.parse_address(value) == value.lower(),
    FieldType.URL: lambda value: re.match(r"https?://|www\.", value) and values.parse_url(value),
    FieldType.PHONE: lambda value: value.startswith("+") and values.parse_phone(value),
}


class ColumnProfile:
    def __init__(self) -> None:
        self.filled = 0
        self.distinct: dict[str, None] = {}  # the first few
        self.order = FormatHints(_SHORT_DATE, possible_orders)
        self.mark = FormatHints(_HAS_MARK, possible_marks)
        self.currencies: set[str] = set()  # that its amounts name
        self._types = list(_TYPE_TESTS)
        self._is_long = self._is_typed = False

    def add(self, column: Sequence[str], lines: Sequence[int], *, test_all: bool) -> None:
        first_lines = dict(zip(reversed(column), reversed(lines), strict=True))
        first_lines.pop("", None)
        if test_all or not self.filled:
            self._narrow_type(first_lines.keys() - cells.NO_TYPED_VALUE, test_all)
        self.filled += len(column) - column.count("")
        if len(self.distinct) <= MAX_CHOICES:
            self.distinct |= dict.fromkeys(filter(None, column))
        self.order.add(first_lines)
        self.mark.add(first_lines)

    def add_amounts(self, column: Sequence[str]) -> None:
        self.currencies.update(filter(None, map(stated_currency, set(column))))

    @property
    def samples(self) -> tuple[str, ...]:
        return tuple(excerpt(value, length=80) for value in islice(self.distinct, _SAMPLES))

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self.distinct) if len(self.distinct) <= MAX_CHOICES else ()

    @property
    def holds_day_counts(self) -> bool:
        """Whether its numbers could be dates that have lost their format."""
        return _all_pass(partial(parse_moment, order=None), self.distinct)

    @property
    def type(self) -> FieldType:
        """The narrowest type that loses none of the values."""
        if self._types and self._is_typed:
            return self._types[0]
        if self._is_long:
            return FieldType.LONG_TEXT
        repeats = 1 < len(self.choices) <= self.filled // 5
        return FieldType.SELECT if repeats and max(map(len, self.choices)) <= 40 else FieldType.TEXT

    def _narrow_type(self, found: Collection[str], test_all: bool) -> None:
        tested = found if test_all else sorted(found)[:50]
        self._is_typed |= bool(found)
        self._types = [kind for kind in self._types if _all_pass(_TYPE_TESTS[kind], tested)]
        self._is_long |= any(len(value) > 200 or "\n" in value for value in found)


def profile_columns(
    sheet: Sheet, typed: Collection[int], amounts: Collection[int], literal: bool
) -> tuple[int, list[ColumnProfile]]:
    """The number of rows and each column's profile. Only `typed` ones have every value tested."""
    profiles = [ColumnProfile() for _ in sheet.header]
    count, rows = 0, plain_rows(sheet, literal, Omissions())
    while batch := list(islice(rows, _BATCH)):
        count += len(batch)
        sound = [row for row in batch if not row.fault]
        lines = [row.line for row in sound]
        for at, column in enumerate(zip(*(row.cells for row in sound), strict=True)):
            profiles[at].add(column, lines, test_all=at in typed)
            if at in amounts:
                profiles[at].add_amounts(column)
    return count, profiles


def plain_rows(sheet: Sheet, literal: bool, omissions: Omissions) -> Iterator[SheetRow]:
    """The rows without guards against formulas, with blanks for "n/a", and "ditto" spelt out."""
    blanks = frozenset() if literal else cells.NO_VALUE
    plain = partial(_plain, blanks, literal)
    above: list[str] = []
    for row in sheet.rows(lambda _: omissions.add(sheet.name, OmissionReason.NOT_A_ROW)):
        joined = "\0" + "\0".join(row.cells)
        is_guarded = sheet.is_guarded and ("\0'" in joined or '\0="' in joined)
        if is_guarded or not blanks.isdisjoint(row.cells):
            for header, cell in zip(sheet.header, row.cells, strict=False):
                if cell in blanks:
                    omissions.add(header, OmissionReason.PLACEHOLDER)
            row = row._replace(cells=list(map(plain, row.cells)))
        if not literal and len(above) == len(row.cells) and not cells.DITTO.isdisjoint(row.cells):
            pairs = zip(above, row.cells, strict=True)
            row = row._replace(cells=[up if cell in cells.DITTO else cell for up, cell in pairs])
        if any(row.cells):
            above = row.cells
            yield row


def _plain(blanks: frozenset[str], literal: bool, cell: str) -> str:
    if not literal and (guarded := _GUARDED.fullmatch(cell)):
        return (guarded[1] or guarded[2] or "").strip()
    return "" if cell in blanks else unguard(cell).strip()


def _all_pass(test: Callable[[str], object], found: Collection[str]) -> bool:
    try:
        return all(map(test, found))
    except values.BadValue:
        return False


class ColumnContent(Enum):
    NOTHING = auto()
    ADDRESSES = auto()
    PROFILES = auto()
    URLS = auto()
    TIMES = auto()
    DATES = auto()
    PHONES = auto()  # written as only a phone is
    LONG_DIGITS = auto()  # a phone, an id or an amount
    DIGITS = auto()
    CONTACT_DETAILS = auto()  # addresses, phones and profiles, mixed
    TICKS = auto()
    TEXT = auto()


def _may_be_phones(value: str) -> bool:
    return any(map(tidy_phone, split_phones(value)[:1]))


def _are_phones(value: str) -> bool:
    return bool(_DIALLED.match(value) and _may_be_phones(value))


_CONTENT_TESTS: dict[ColumnContent, Callable[[str], object]] = {
    ColumnContent.ADDRESSES: lambda value: (
        "@" in value and all(" " not in one and normalise_address(one) for one in split_list(value))
    ),
    ColumnContent.PROFILES: lambda value: " " not in value and linkedin_url(value),
    ColumnContent.URLS: re.compile(r"(?:https?://|www\.)\S+").fullmatch,
    ColumnContent.TIMES: lambda value: parse_time(value) is not None,
    ColumnContent.DATES: parse_date_text,
    ColumnContent.PHONES: _are_phones,
    ColumnContent.LONG_DIGITS: _may_be_phones,
    ColumnContent.DIGITS: re.compile(r"[-+(]?\d[-\d ,./()]{3,}").fullmatch,
    ColumnContent.CONTACT_DETAILS: contact_details,
    ColumnContent.TICKS: lambda value: len(value) > 1 and yes_or_no(value) is not None,
}


def content_of(values: Collection[str]) -> ColumnContent:
    sample = [value for value in islice(values, SAMPLE_SIZE) if not is_placeholder(value)]
    if not sample:
        return ColumnContent.TEXT if values else ColumnContent.NOTHING
    found = (
        content
        for content, test in _CONTENT_TESTS.items()
        if _most(_passes(test, v) for v in sample)
    )
    return next(found, ColumnContent.TEXT)


def are_full_names(values: Sequence[str]) -> bool:
    """Whether they are written as people's names are. Those of many companies are too."""
    return bool(values) and _most(bool(_FULL_NAME.fullmatch(value)) for value in values)


def role_beside_addresses(pairs: Sequence[tuple[str, str]]) -> str | None:
    """The contact's field that these values are, if the address beside each spells it out."""
    roles = [_role(value, address) for value, address in pairs if value and "@" in address]
    best = max(filter(None, roles), key=roles.count, default=None)
    return best if 2 * roles.count(best) >= len(roles) else None


def _role(value: str, address: str) -> str | None:
    mailbox, _, domain = address.partition("@")
    value_words, spelled = words(value), re.findall("[a-z]{2,}", mailbox.lower())
    if not value_words or len(value_words) > 4 or not value[0].isupper():
        return None
    if len(value_words) > 1 and any(
        len(word) > 2 and word in mailbox.lower() for word in value_words
    ):
        return "name"
    if len(spelled) == 2 and value_words[0] in spelled:
        return "first_name" if value_words[0] == spelled[0] else "last_name"
    return "employer" if matches_domain(value, domain.lower()) else None


def _passes(test: Callable[[str], object], value: str) -> bool:
    try:
        return bool(test(value))
    except BadValue:
        return False


def _most(answers: Iterable[bool]) -> bool:
    given = list(answers)
    return sum(given) >= _MOST * len(given)
