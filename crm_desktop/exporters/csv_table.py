"""Writes an export as CSV that Excel opens as it is, and that the importer takes back."""

import csv
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import chain
from typing import Any, TextIO

from crm_desktop.domain import spreadsheet
from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.spreadsheet import guard
from crm_desktop.importers.tables.cells import join_list
from crm_desktop.services.features.export import Export, ExportColumn, ExportItem

_CellFormatter = Callable[[Any], str]

_NO_ITEMS: list[str] = []
_BOM = "\ufeff"  # without which Excel takes UTF-8 for the local code page


def write_csv(export: Export, out: TextIO, point: str = ".", order: Iterable[str] = ()) -> None:
    """`out` has `newline=""`, and `point` is the decimal mark that the spreadsheet expects.

    Given the `order` of its labels, the table is for reading: as in the window, its times are
    local and its headers name no types.
    """
    positions = {label: position for position, label in enumerate(order)}
    columns = [*export.columns, *(ExportColumn(c.label, c.label, c.type) for c in export.custom)]
    typed = [c.label if positions else spreadsheet.typed_header(c) for c in export.custom]
    header = [*(column.label for column in export.columns), *typed]
    formatters = [_cell_formatter(column, point, is_local=bool(positions)) for column in columns]
    keys = [column.key for column in export.columns]

    def cells(item: ExportItem) -> list[str]:
        values = (*map(item.__getitem__, keys), *item.get("custom", {}).values())
        pairs = zip(formatters, values, strict=True)
        return [
            "" if value is None or value == _NO_ITEMS else format_cell(value)
            for format_cell, value in pairs
        ]

    rows: Iterable[list[str]] = chain([list(map(guard, header))], map(cells, export.items))
    if positions:
        arranged = sorted(range(len(header)), key=lambda at: positions[header[at]])
        rows = ([row[at] for at in arranged] for row in rows)
    out.write(_BOM)
    # Where the comma marks decimals, Excel separates cells at semicolons.
    csv.writer(out, delimiter=";" if point == "," else ",").writerows(rows)


def _cell_formatter(column: ExportColumn, point: str, *, is_local: bool) -> _CellFormatter:
    if nested := _NESTED.get(column.key) if column.is_list else None:
        return lambda value: guard(nested(value))
    if column.is_list:
        return _list
    match column.type:
        case FieldType.CHECKBOX:
            return {ticked: spreadsheet.cell(ticked) for ticked in (False, True)}.__getitem__
        case FieldType.NUMBER | FieldType.MONEY | FieldType.DAYS:
            return lambda number: str(number).replace(".", point)
        case FieldType.INSTANT if is_local:
            return lambda text: spreadsheet.cell(datetime.fromisoformat(text))
        case FieldType.INSTANT | FieldType.DATE:
            return str
    return guard


def _list(values: list[str]) -> str:
    return guard(values[0] if len(values) == 1 and ";" not in values[0] else join_list(values))


_NESTED: dict[str, _CellFormatter] = {
    "roles": lambda roles: (
        join_list([role or spreadsheet.NO_ROLE for role in roles]) if any(roles) else ""
    ),
    "guests": lambda guests: join_list(list(map(spreadsheet.guest_text, guests))),
    "evidence": lambda found: "\n".join("{kind}: “{quote}” ({source})".format(**e) for e in found),
}
