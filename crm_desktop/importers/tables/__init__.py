"""Spreadsheets and other CRMs' exports as records.

Start at `opening.open_tables`. Then `proposing.propose_plan` maps the columns to fields, and
`reading.read_table` reads the rows by that plan.
"""

from crm_desktop.importers.tables.cells import DecimalMark
from crm_desktop.importers.tables.dates import DateOrder
from crm_desktop.importers.tables.opening import open_tables
from crm_desktop.importers.tables.plan import KnownCustom, Plan, PlannedColumn, Question, signature
from crm_desktop.importers.tables.proposing import propose
from crm_desktop.importers.tables.reading import read
from crm_desktop.importers.tables.sheet import Sheet
from crm_desktop.importers.tables.targets import (
    CustomTarget,
    Dropped,
    FieldTarget,
    Omissions,
    RowKind,
    RowPart,
    Target,
    describe,
)

__all__ = [
    "CustomTarget",
    "DateOrder",
    "DecimalMark",
    "Dropped",
    "FieldTarget",
    "KnownCustom",
    "Omissions",
    "Plan",
    "PlannedColumn",
    "Question",
    "RowKind",
    "RowPart",
    "Sheet",
    "Target",
    "describe",
    "open_tables",
    "propose",
    "read",
    "signature",
]
