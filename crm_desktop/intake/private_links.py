"""Keeps private the records that one exported table only names, such as the people of a deal."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from uuid import UUID

from crm_desktop.domain.ids import ids_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.intake.tables import Sheet
from crm_desktop.intake.tables.wording import key
from crm_desktop.services.export.private_links import PRIVATE_LINKS
from crm_desktop.services.importing.running import Turn
from crm_desktop.services.journal.change import Change
from crm_desktop.services.records.kinds import table_of


def marking_private_links(turn: Turn, sheets: Iterable[Sheet]) -> Turn:
    """Each is marked in the transaction that makes it, under the id that the table gives it."""
    private = {record_id for sheet in sheets for record_id in _private_ids(sheet)}

    @contextmanager
    def marking() -> Iterator[Change]:
        with turn() as change:
            yield change
            for table in map(table_of, RecordKind):
                made = private.intersection(change.created(table))
                change.update(table, {record_id: {"private": True} for record_id in made})

    return marking


def _private_ids(sheet: Sheet) -> Iterator[UUID]:
    for at, header in enumerate(sheet.header):
        if key(header) == key(PRIVATE_LINKS.label):
            for row in sheet.rows():
                yield from ids_in("".join(row.cells[at : at + 1]))
