"""Chooses each table's plan from the proposal and the founder's saved and new corrections.

Also saves rejected rows as a CSV file, to be fixed and imported again.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from crm_desktop.domain.fields import FieldType
from crm_desktop.domain.incoming import CustomColumn, RejectedRow
from crm_desktop.domain.spreadsheet import guard
from crm_desktop.importers.tables import (
    DroppedColumn,
    KnownCustom,
    Sheet,
    TablePlan,
    propose_plan,
    signature,
)
from crm_desktop.importers.tables.systems import PLAIN
from crm_desktop.services.core.device_settings import (
    read_device_settings,
    save_device_settings,
)
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.importing.custom_fields import read_custom_columns
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.system.atomic_files import atomic_write

_PROBLEM_HEADER = (
    "Import problem"  # the column that says what to fix, and that an import passes over
)

PlannedSheet = tuple[Sheet, TablePlan]

# What others link to comes first.
_ORDER = {"companies": 0, "contacts": 1, "deals": 2}


def plan_tables(
    store: Store, sheets: Sequence[Sheet], request: ImportRequest
) -> list[PlannedSheet]:
    chosen = {plan.sheet: plan for plan in map(TablePlan.from_json, request.plans)}
    known = read_custom_columns(store)
    remembered = read_device_settings(store, [_setting_key(signature(s.header)) for s in sheets])
    planned = [
        (sheet, _plan(sheet, request, known, earlier, chosen.get(sheet.name)))
        for sheet, earlier in zip(sheets, remembered, strict=True)
    ]
    return _in_order(planned)


def remember_corrections(
    store: Store, request: ImportRequest, planned: Sequence[PlannedSheet]
) -> None:
    """Saves the corrections for the next file with the same headers, without any row data."""
    corrected = {plan.sheet for plan in map(TablePlan.from_json, request.plans)}
    kept = {}
    for plan in (plan for _, plan in planned if plan.sheet in corrected):
        blank = CustomColumn("", FieldType.TEXT)
        columns = tuple(
            replace(c, samples=(), as_custom=blank, doubtful_date=None, doubtful_number=None)
            for c in plan.columns
            if c.is_corrected
        )
        kept[_setting_key(plan.signature)] = replace(plan, sheet="", columns=columns).to_json()
    save_device_settings(store, kept)


def save_rejects(
    folder: Path, name: str, header: Sequence[str], rows: Sequence[RejectedRow]
) -> Path:
    """Saves rejected rows under the table's name, which may tell their kind. Never overwrites."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = re.sub(r"\W+", "-", re.sub(r"\.\w{2,4}\b", "", name.rpartition("/")[2]))[:80].strip("-")
    data = _rejects_csv(header, rows).encode("utf-8-sig")
    paths = (folder / f"{stem}-to-fix{f'-{n}' if n > 1 else ''}.csv" for n in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
    if not path.exists():
        with atomic_write(path) as draft:
            draft.write_bytes(data)
    return path


def _rejects_csv(header: Sequence[str], rows: Sequence[RejectedRow]) -> str:
    writer = csv.writer(out := io.StringIO())
    writer.writerow(
        map(guard, [_PROBLEM_HEADER, *(each for each in header if each != _PROBLEM_HEADER)])
    )
    for row in rows:
        cells = (cell for key, cell in (row.cells or {}).items() if key != _PROBLEM_HEADER)
        writer.writerow(map(guard, [row.cause, *cells]))
    return out.getvalue()


def _in_order(planned: Sequence[PlannedSheet]) -> list[PlannedSheet]:
    """Sorts for import. Two accounts of one system share ids, so one folder is done at a time."""
    folders = Counter(key[:2] for key in {(p.system, p.kind, s.folder) for s, p in planned})
    repeated = {system for (system, _), count in folders.items() if count > 1} - {PLAIN.name}

    def place(each: PlannedSheet) -> tuple[str, int, str]:
        sheet, plan = each
        folder = sheet.folder if plan.system in repeated else ""
        return folder, _ORDER.get(plan.kind, len(_ORDER)), sheet.name

    return sorted(planned, key=place)


def _setting_key(header_signature: str) -> str:
    return f"import_plan.{header_signature}"


def _plan(
    sheet: Sheet,
    request: ImportRequest,
    known: KnownCustom,
    stored: str | None,
    now: TablePlan | None,
) -> TablePlan:
    earlier = TablePlan.from_json(stored) if stored else None
    picked = now.kind if now and not now.kind_is_guess else None
    plan = propose_plan(sheet, picked or request.kind or (earlier.kind if earlier else None), known)
    for corrected in filter(None, (earlier, now)):
        plan = plan.with_corrections_of(corrected)
    if _PROBLEM_HEADER in sheet.header:
        plan = plan.with_target(sheet.header.index(_PROBLEM_HEADER), DroppedColumn.BOOKKEEPING)
    for column in now.columns if now and now.signature == plan.signature else ():
        at = sheet.header.index(column.header)
        plan = plan.with_date_order(column.date_order, at) if column.date_order else plan
        plan = plan.with_decimal_mark(column.decimal_mark, at) if column.decimal_mark else plan
    plan = plan.with_date_order(request.date_order) if request.date_order else plan
    return plan.with_decimal_mark(request.decimal_mark) if request.decimal_mark else plan
