"""Puts the cells that some systems write in a notation of their own as any spreadsheet has them."""

import csv
import re
from dataclasses import replace

from crm_desktop.intake.tables.notion import from_notion, is_from_notion
from crm_desktop.intake.tables.rewriting import rewritten, sample, with_linked_names
from crm_desktop.intake.tables.sheet import Sheet
from crm_desktop.intake.tables.systems import PLAIN, TWENTY, ZOHO, has, recognise
from crm_desktop.intake.tables.twenty import from_twenty
from crm_desktop.intake.tables.wording import key

# Airtable names a file after its table and view.
_AIRTABLE_NAME = re.compile(r"(?i)\S-(?:\w+ view|all \w+)[^/]*\.csv$")
_AIRTABLE_CELL = re.compile(r"^checked$|airtable(?:usercontent)?\.com/", re.MULTILINE)
_ZOHO_ID = re.compile(r"^zcrm_(?=\d+$)", re.MULTILINE)


def in_common_notation(sheet: Sheet) -> Sheet:
    if not sheet.header:
        return sheet
    system = recognise(sheet.header)
    if system is TWENTY:
        return from_twenty(sheet)
    if system is ZOHO:
        return _from_zoho(sheet)
    if system is not PLAIN:
        return sheet
    if is_from_notion(sheet):
        return from_notion(sheet)
    if _AIRTABLE_NAME.search(sheet.name) or _AIRTABLE_CELL.search(sample(sheet)):
        return with_linked_names(sheet, _airtable_names)
    return sheet


def _from_zoho(sheet: Sheet) -> Sheet:
    """Some exports guard ids with a prefix, and older ones have no column of a link's name."""

    def rewrite(cells: list[str]) -> None:
        cells[:] = (_ZOHO_ID.sub("", cell) if cell.startswith("zcrm_") else cell for cell in cells)

    header = tuple(
        f"{name}.id" if key(name) == "parentid" and not has(sheet.header, "parentidid") else name
        for name in sheet.header
    )
    return replace(rewritten(sheet, rewrite), header=header)


def _airtable_names(cell: str) -> list[str]:
    """Linked records are parted by a bare comma, and quoted if they have one. Typed text is not."""
    if not cell.startswith('"') and not re.search(r",\S", cell):
        return [cell] if cell else []
    return [name.strip() for name in next(csv.reader([" ".join(cell.splitlines())]))]
