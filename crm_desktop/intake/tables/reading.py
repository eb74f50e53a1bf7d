"""Reads a table by its plan."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from crm_desktop import CrmError
from crm_desktop.domain.incoming import CustomColumn, Incoming, Rejected
from crm_desktop.domain.values import BadValue, parse_line
from crm_desktop.intake.tables.assembly import Assembler, Parts, Slot
from crm_desktop.intake.tables.cells import MOST_IN_LIST
from crm_desktop.intake.tables.omissions import Omissions, Why
from crm_desktop.intake.tables.parsers import Parser, parser_for
from crm_desktop.intake.tables.plan import Plan
from crm_desktop.intake.tables.records import Said
from crm_desktop.intake.tables.sheet import Row, Sheet
from crm_desktop.intake.tables.survey import plain_rows
from crm_desktop.intake.tables.systems import system_named
from crm_desktop.intake.tables.targets import Dropped, FieldTarget

_WHY_DROPPED = {
    Dropped.BOOKKEEPING: Why.BOOKKEEPING,
    Dropped.BY_FOUNDER: Why.BY_FOUNDER,
    Dropped.EMPTY: Why.PLACEHOLDER,
}


class _Reader(NamedTuple):
    at: int
    header: str
    slot: Slot
    key: str | CustomColumn
    parser: Parser


def read(sheet: Sheet, plan: Plan, omissions: Omissions | None = None) -> Iterator[Incoming]:
    """Raises CrmError at once if the plan has open questions, or is for other columns.

    Each cell with a value ends up in an item, in a rejected row, or counted in `omissions`.
    """
    if tuple(column.header for column in plan.columns) != sheet.header:
        raise CrmError(f"The columns of {sheet.name} have changed. Import it again.")
    if plan.questions:
        raise CrmError("\n".join(map(str, plan.questions)))
    if not sheet.header:
        return iter([Rejected(sheet.name, "it has no header row that names its columns")])
    return _Table(sheet, plan, omissions or Omissions()).items()


class _Table:
    def __init__(self, sheet: Sheet, plan: Plan, omissions: Omissions) -> None:
        self._sheet, self._omissions = sheet, omissions
        self._system = system = system_named(plan.system)
        self._readers: list[_Reader] = []
        self._dropped: list[tuple[int, Why]] = []
        for at, column in enumerate(plan.columns):
            if isinstance(target := column.target, Dropped):
                self._dropped.append((at, _WHY_DROPPED[target]))
                continue
            parser = parser_for(column, target, plan.kind.part, system)
            if isinstance(target, FieldTarget):
                reader = _Reader(
                    at, column.header, (target.part, target.person), target.key, parser
                )
            else:
                reader = _Reader(at, column.header, (target.part, 1), target.column, parser)
            self._readers.append(reader)
        self._cells: list[str] = []  # of the row being read
        self._assemble = Assembler(plan.kind, system, sheet.saved_at, self._omit)

    def items(self) -> Iterator[Incoming]:
        for row in plain_rows(self._sheet, self._system.is_literal, self._omissions):
            yield from self._read_row(row)

    def _read_row(self, row: Row) -> list[Incoming]:
        sheet, self._cells = self._sheet, row.cells
        where = sheet.where(row.line)
        if row.fault:
            return [Rejected(where, row.fault, sheet.by_header(row))]
        for at, why in self._dropped:
            if row.cells[at]:
                self._omissions.add(sheet.header[at], why)
        parts, faults = self._parse(row.cells)
        try:
            found = self._assemble(parts, where, faults)
        except BadValue as error:
            return [Rejected(where, "; ".join([str(error), *faults[:3]]), sheet.by_header(row))]
        if not found:
            self._omissions.add(sheet.name, Why.DELETED)
        elif faults:
            cause = f"{'; '.join(faults[:3])}; the rest of the row is kept"
            found.append(Rejected(where, cause, sheet.by_header(row), kept=True))
        return found

    def _parse(self, cells: list[str]) -> tuple[Parts, list[str]]:
        parts: Parts = {}
        faults: list[str] = []
        for reader in self._readers:
            if cell := cells[reader.at]:
                self._parse_cell(cell, reader, parts.setdefault(reader.slot, {}), faults)
        return parts, faults

    def _parse_cell(self, cell: str, reader: _Reader, said: Said, faults: list[str]) -> None:
        _, header, _, key, parser = reader
        texts = parser.split(cell) if parser.split else (cell,)
        if len(texts) > MOST_IN_LIST:
            faults.append(f"{header}: it lists more than the limit of {MOST_IN_LIST:,}")
            self._omissions.add(header, Why.UNREADABLE)
            return
        if not texts:
            self._omissions.add(header, Why.NO_FIELD)
        for text in texts:
            try:
                if why := _put(said, key, text, parser):
                    self._omissions.add(header, why)
            except BadValue as error:
                faults.append(f"{header}: {str(error).rstrip('.')}")
                self._omissions.add(header, Why.UNREADABLE)
        if key == "email" and "<" in cell and len(said.get(key, ())) == 1:
            said.setdefault("addressee", cell)

    def _omit(self, slot: Slot, key: object, why: Why) -> None:
        """Names the column that a value came from."""
        for reader in self._readers:
            if (reader.slot, reader.key) == (slot, key) and self._cells[reader.at]:
                self._omissions.add(reader.header, why)


def _put(said: Said, key: object, text: str, parser: Parser) -> Why | None:
    """Returns why not, if the value is left out."""
    parse, split, is_placeholder, joiner = parser
    if is_placeholder(text):
        return Why.PLACEHOLDER
    if (value := parse(text)) is None:
        return Why.NO_FIELD
    if key not in said:
        said[key] = (value,) if split else value
    elif split or joiner:
        said[key] = _combined(said[key], value, joiner)
    elif value != said[key]:
        return Why.SECOND_VALUE
    return None


def _combined(first: Any, value: Any, joiner: str | None) -> Any:
    if not joiner:
        return first if value in first else (*first, value)
    if value == first:
        return first
    joined = f"{first}{joiner}{value}"
    return joined if "\n" in joiner else parse_line(joined)
