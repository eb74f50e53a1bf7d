"""The plan for importing a table: the kind of its rows, and a target for each column.

A plan is immutable, so a correction gives a new one.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Literal, Self

from crm_desktop.domain.fields import CUSTOM_TYPES, FieldType
from crm_desktop.domain.incoming import CustomColumn
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import fold, one_line
from crm_desktop.importers.tables.cells import DecimalMark
from crm_desktop.importers.tables.dates import DateOrder
from crm_desktop.importers.tables.profile import ExampleCell
from crm_desktop.importers.tables.targets import (
    FIELDS,
    CustomTarget,
    DroppedColumn,
    FieldTarget,
    RowKind,
    Target,
    parts_of,
    type_of,
)

if TYPE_CHECKING:
    from pydantic import TypeAdapter

KnownCustom = Mapping[RecordKind, Sequence[CustomColumn]]

DATE_TYPES = (FieldType.DATE, FieldType.INSTANT)
NUMBER_TYPES = (FieldType.NUMBER, FieldType.MONEY)


@dataclass(frozen=True)
class PlannedColumn:
    header: str
    samples: tuple[str, ...]
    target: Target
    as_custom: CustomColumn  # the field that its values would make
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    # The first values that can be read in two ways.
    doubtful_date: ExampleCell | None = None
    doubtful_number: ExampleCell | None = None
    is_corrected: bool = False
    currency: str | None = None  # if all its amounts that name one name the same


@dataclass(frozen=True)
class PlanQuestion:
    option: Literal["as", "date-order", "decimal-mark"]
    text: str
    answers: tuple[str, ...]
    column: int | None = None
    example: ExampleCell | None = None

    def __str__(self) -> str:
        options = (f"--{self.option} {answer}" for answer in self.answers)
        return f"{self.text} Settle it with {' or '.join(options)}"


@dataclass(frozen=True)
class TablePlan:
    sheet: str
    system: str
    kind: RowKind
    row_count: int
    columns: tuple[PlannedColumn, ...]
    kind_is_guess: bool = False  # `propose_plan` with a kind settles it

    @property
    def signature(self) -> str:
        return signature(column.header for column in self.columns)

    @property
    def questions(self) -> tuple[PlanQuestion, ...]:
        return tuple(self._questions()) if self.row_count else ()

    def targets(self, at: int, known_custom: KnownCustom | None = None) -> list[Target]:
        """Everywhere that a column may go."""
        parts, own = parts_of(self.kind), self.columns[at].as_custom
        kind = self.kind.part.record_kind
        known = (known_custom or {}).get(kind, ()) if kind else ()
        types = [t for t in CUSTOM_TYPES if t is not FieldType.SELECT or own.choices]
        new = [retyped(own, new_type) for new_type in (types if kind else [FieldType.TEXT])]
        found: list[Target] = [FieldTarget(part, key) for part in parts for key in FIELDS[part]]
        found += [CustomTarget(parts[0], column) for column in (*known, *new)]
        return list(dict.fromkeys([*found, DroppedColumn.BY_FOUNDER, self.columns[at].target]))

    def with_target(self, at: int, target: Target) -> Self:
        if not isinstance(target, DroppedColumn) and target.part not in parts_of(self.kind):
            raise ValueError(f"Rows of {self.kind} have no {target.part}.")
        return self._with(at, replace(self.columns[at], target=target, is_corrected=True))

    def with_date_order(self, order: str, at: int | None = None) -> Self:
        """Sets the date order of one column, or of all that are still undecided."""
        chosen = DateOrder(order)
        columns = (
            replace(column, date_order=chosen) if _is_meant(n, at, column.date_order) else column
            for n, column in enumerate(self.columns)
        )
        return replace(self, columns=tuple(columns))

    def with_decimal_mark(self, mark: str, at: int | None = None) -> Self:
        """Sets the decimal mark of one column, or of all that are still undecided."""
        chosen = DecimalMark(mark)
        columns = (
            replace(column, decimal_mark=chosen)
            if _is_meant(n, at, column.decimal_mark)
            else column
            for n, column in enumerate(self.columns)
        )
        return replace(self, columns=tuple(columns))

    def with_corrections_of(self, earlier: "TablePlan") -> Self:
        """Applies the targets chosen for an earlier file. Its date order may differ."""
        chosen = {fold(c.header): c.target for c in earlier.columns if c.is_corrected}
        plan = self
        for at, column in enumerate(self.columns):
            if earlier.kind is self.kind and (target := chosen.get(fold(column.header))):
                plan = plan.with_target(at, target)
        return plan

    def to_json(self) -> str:
        return _adapter().dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "TablePlan":
        return _adapter().validate_json(text)

    def _with(self, at: int, column: PlannedColumn) -> Self:
        return replace(self, columns=(*self.columns[:at], column, *self.columns[at + 1 :]))

    def _questions(self) -> Iterator[PlanQuestion]:
        if self.kind_is_guess:
            text = f"{self.sheet} could list contacts, companies or deals."
            yield PlanQuestion("as", text, tuple(kind.value for kind in RecordKind))
        for at, column in enumerate(self.columns):
            wanted = type_of(column.target)
            if wanted in DATE_TYPES and column.doubtful_date and not column.date_order:
                text = self._ambiguity_text(
                    column, column.doubtful_date, "the day or the month first"
                )
                yield PlanQuestion("date-order", text, ("dmy", "mdy"), at, column.doubtful_date)
            if wanted in NUMBER_TYPES and column.doubtful_number and not column.decimal_mark:
                text = self._ambiguity_text(column, column.doubtful_number, "decimals or thousands")
                yield PlanQuestion("decimal-mark", text, (".", ","), at, column.doubtful_number)

    def _ambiguity_text(self, column: PlannedColumn, example: ExampleCell, readings: str) -> str:
        return (
            f"{self.sheet}, line {example.line}: “{example.value}” in the column "
            f"“{column.header}” could have {readings}."
        )


def signature(header: Iterable[str]) -> str:
    """A hash that is the same for the same headers, in any order or case."""
    names = sorted(fold(one_line(name)) for name in header)
    return hashlib.sha256("\n".join(names).encode(errors="replace")).hexdigest()[:32]


def retyped(column: CustomColumn, new_type: FieldType) -> CustomColumn:
    return CustomColumn(column.label, new_type, column.choices * (new_type is FieldType.SELECT))


def _is_meant(number: int, at: int | None, decided: str | None) -> bool:
    return not decided if at is None else number == at


@cache
def _adapter() -> "TypeAdapter[TablePlan]":
    from pydantic import TypeAdapter

    return TypeAdapter(TablePlan)
