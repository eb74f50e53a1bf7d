"""Twenty's exports: lists as JSON, phones in parts, amounts in millionths, and files of targets."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

from crm_desktop.domain.incoming import IncomingLink, SkippedValues
from crm_desktop.importers.tables.delimited import has_header, keyed_rows
from crm_desktop.importers.tables.headers import header_key
from crm_desktop.importers.tables.sheet import Sheet, rewritten
from crm_desktop.importers.tables.systems import TWENTY
from crm_desktop.services.features.importing.files import ImportFile, name_of

Step = Callable[[list[str]], None]

_FORMULA_GUARD = "\u200d"
_MICROS = 1_000_000
_WON_STAGE = "CUSTOMER"  # the last of its stock stages
_ACTIVITY_ID = re.compile("(?:note|task)id")
_TARGET_ID = re.compile("(?:target)?(?:person|company|opportunity)id")
_IN_TARGETS = re.compile(
    "|.*id|note|task|target.+|person|company|opportunity"
    "|creat.*|updat.*|lastupdate|deletedat|position|searchvector"
)


def from_twenty(sheet: Sheet) -> Sheet:
    columns = {header_key(name): at for at, name in enumerate(sheet.header)}
    steps: list[Step] = []
    added: list[str] = []
    for name, at in columns.items():
        if name.endswith("primaryphonenumber"):
            codes = (name.replace("number", each) for each in ("callingcode", "countrycode"))
            steps.append(partial(_join_phone, at, [columns[c] for c in codes if c in columns]))
        elif name.endswith("amountmicros") and _is_in_micros(sheet, at):
            steps.append(partial(_from_micros, at))
        elif name.endswith("blocknote") or name == "body":
            text_at = columns.get(name.replace("blocknote", "markdown"))
            if text_at is None:
                text_at = len(sheet.header) + len(added)
                added.append("Body")
            steps.append(partial(_from_blocks, at, text_at))
        elif name == "stage" and "iswon" not in columns:
            steps.append(partial(_name_stage, at, len(sheet.header) + len(added)))
            added.append("Is won")

    def rewrite(cells: list[str]) -> None:
        cells[:] = (cell.removeprefix(_FORMULA_GUARD) for cell in cells)
        for step in steps:
            step(cells)
        cells[:] = (_flattened(cell) if cell.startswith("[") else cell for cell in cells)

    return rewritten(sheet, rewrite, added)


def _join_phone(at: int, code_columns: list[int], cells: list[str]) -> None:
    cells[at] = _phone(cells[at], *(cells[each] for each in code_columns))


def _phone(number: str, *codes: str) -> str:
    """The code is a calling code, or only a country."""
    from phonenumbers import country_code_for_region

    stated = (code.lstrip("+") if code[-1].isdigit() else code for code in codes if code)
    calling = (code if code.isdigit() else country_code_for_region(code) for code in stated)
    code = next(filter(None, calling), None)
    return f"+{code} {number}" if code and number and not number.startswith("+") else number


def _is_in_micros(sheet: Sheet, at: int) -> bool:
    """Some versions export whole amounts under this header, and no deal is worth less than 1."""
    amounts = (row.cells[at] for row in sheet.rows() if not row.fault)
    return not any(re.fullmatch(r"[1-9]\d{0,5}|\d+\.\d*[1-9]", amount) for amount in amounts)


def _from_micros(at: int, cells: list[str]) -> None:
    if re.fullmatch(r"-?\d{1,24}(?:\.0+)?", cells[at]):
        cells[at] = f"{Decimal(cells[at]) / _MICROS:f}"


def _name_stage(at: int, won_at: int, cells: list[str]) -> None:
    cells[won_at] = "yes" if cells[at].upper() == _WON_STAGE else ""
    if cells[at].isupper():
        cells[at] = cells[at].replace("_", " ").capitalize()


def _from_blocks(at: int, text_at: int, cells: list[str]) -> None:
    if blocks := _json_list(cells[at]):
        cells[at] = ""
        cells[text_at] = cells[text_at] or _text_of(blocks).strip()


def _text_of(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_text_of, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    text = _text_of([node.get(part) for part in ("text", "content", "rows", "cells")])
    return f"{text}\n{_text_of(node['children'])}" if "children" in node else text


def _json_list(cell: str) -> list[Any] | None:
    with suppress(ValueError, RecursionError):
        return found if isinstance(found := json.loads(cell), list) else None
    return None


def _flattened(cell: str) -> str:
    items = _json_list(cell)
    return cell if items is None else "; ".join(filter(None, map(_item, items)))


def _item(item: Any) -> str:
    if not isinstance(item, dict):
        return str(item)
    if "number" in item:
        parts = (item.get(part) or "" for part in ("number", "callingCode", "countryCode"))
        return _phone(*map(str, parts))
    return str(item.get("url") or json.dumps(item, ensure_ascii=False))


def lists_targets(head: bytes) -> bool:
    """Whether it says which records notes or tasks are about, and nothing else."""
    return has_header(head, _is_targets_header)


def read_targets(file: ImportFile) -> Iterator[IncomingLink | SkippedValues]:
    with file.open("rb") as stream:
        rows = keyed_rows(stream.read(), _is_targets_header)
    for row, cells in rows:
        ids = {name: f"{TWENTY.key}:{cell}" for name, cell in cells.items()}
        activities = [one for name, one in ids.items() if _ACTIVITY_ID.fullmatch(name)]
        targets = [one for name, one in ids.items() if _TARGET_ID.fullmatch(name)]
        if not (activities and targets) or "deletedat" in ids:
            yield SkippedValues(name_of(file), "links to nothing that is kept")
            continue
        where = f"{name_of(file)}, line {row.line}"
        yield from (IncomingLink(where, one, target) for one in activities for target in targets)


def _is_targets_header(keys: list[str]) -> bool:
    has_ends = any(map(_ACTIVITY_ID.fullmatch, keys)) and any(map(_TARGET_ID.fullmatch, keys))
    return has_ends and all(map(_IN_TARGETS.fullmatch, keys))
