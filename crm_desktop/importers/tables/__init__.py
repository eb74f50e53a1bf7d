"""Spreadsheets and other CRMs' exports as records.

Start at `opening.open_tables`. Then `proposing.propose_plan` maps the columns to fields, and
`reading.read_table` reads the rows by that plan.
"""

from crm_desktop.importers.tables.cells import DecimalMark
from crm_desktop.importers.tables.dates import DateOrder
from crm_desktop.importers.tables.opening import open_tables
from crm_desktop.importers.tables.plan import (
    KnownCustom,
    PlannedColumn,
    PlanQuestion,
    TablePlan,
    signature,
)
from crm_desktop.importers.tables.proposing import propose_plan
from crm_desktop.importers.tables.reading import read_table
from crm_desktop.importers.tables.sheet import Sheet
from crm_desktop.importers.tables.targets import (
    CustomTarget,
    DroppedColumn,
    FieldTarget,
    Omissions,
    RowKind,
    RowPart,
    Target,
    describe_target,
)

__all__ = [
    "CustomTarget",
    "DateOrder",
    "DecimalMark",
    "DroppedColumn",
    "FieldTarget",
    "KnownCustom",
    "Omissions",
    "PlanQuestion",
    "PlannedColumn",
    "RowKind",
    "RowPart",
    "Sheet",
    "TablePlan",
    "Target",
    "describe_target",
    "open_tables",
    "propose_plan",
    "read_table",
    "signature",
]
