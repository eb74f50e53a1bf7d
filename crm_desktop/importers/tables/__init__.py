"""Tables as people and other CRMs save them: `open_tables`, `propose` a plan, then `read`."""

from crm_desktop.importers.tables.cells import DecimalMark
from crm_desktop.importers.tables.dates import DateOrder
from crm_desktop.importers.tables.omissions import Omissions
from crm_desktop.importers.tables.opening import open_tables
from crm_desktop.importers.tables.plan import Column, KnownCustom, Plan, Question, signature
from crm_desktop.importers.tables.proposing import propose
from crm_desktop.importers.tables.reading import read
from crm_desktop.importers.tables.sheet import Sheet
from crm_desktop.importers.tables.targets import (
    CustomTarget,
    Dropped,
    FieldTarget,
    Part,
    RowKind,
    Target,
    describe,
)

__all__ = [
    "Column",
    "CustomTarget",
    "DateOrder",
    "DecimalMark",
    "Dropped",
    "FieldTarget",
    "KnownCustom",
    "Omissions",
    "Part",
    "Plan",
    "Question",
    "RowKind",
    "Sheet",
    "Target",
    "describe",
    "open_tables",
    "propose",
    "read",
    "signature",
]
