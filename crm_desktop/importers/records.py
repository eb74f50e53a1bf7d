"""Streams tables and other files into the CRM. One batch is read while the last is stored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from crm_desktop import CrmError
from crm_desktop.domain.incoming import (
    Incoming,
    IncomingActivity,
    IncomingLink,
    RejectedRow,
    SkippedValues,
)
from crm_desktop.domain.text import counted
from crm_desktop.importers.detection import ImportInputs
from crm_desktop.importers.planning import PlannedSheet, save_rejects
from crm_desktop.importers.tables import Omissions, Sheet, TablePlan, read_table
from crm_desktop.services.crm.matching.entries import ImportMemory
from crm_desktop.services.features.importing.batch import (
    ImportItem,
    link_introducers,
    prepare_item,
    row_cost,
    store_rows,
)
from crm_desktop.services.features.importing.files import name_of
from crm_desktop.services.features.importing.links import await_parents, link_awaited, link_parents
from crm_desktop.services.features.importing.meetings import store_meetings, uid_of, whole_series
from crm_desktop.services.features.importing.report import ImportReport
from crm_desktop.services.features.importing.transactions import ChangeFactory
from crm_desktop.system.pipelining import BatchPipeline

T = TypeVar("T")

# Batches start small, so that records appear at once, and grow, since large ones cost less.
_FIRST_BATCH = 1000
_LARGEST_BATCH = 5000


class _Stopped(Exception):
    pass


@dataclass
class RecordImport:
    """Needs no checkpoint: a repeated import matches each row to the record that it made before."""

    transaction: ChangeFactory
    report: ImportReport
    on_stored: Callable[[], None] = lambda: None
    is_cancelled: Callable[[], bool] = lambda: False
    rejects_folder: Path | None = None
    _memory: ImportMemory = field(default_factory=ImportMemory)
    _rejected: list[RejectedRow] = field(default_factory=list)
    _rows: int = 0

    def run(self, sources: ImportInputs, planned: Sequence[PlannedSheet]) -> bool:
        """Returns False if it was cancelled."""
        if not sources.files:
            self._rows = sum(plan.row_count for _, plan in planned)
        self._await_parents(sources.links)
        try:
            for sheet, plan in planned:
                self._table(sheet, plan)
            for file_format, file in sources.files:
                self._file(name_of(file), file_format.read(file))
        except _Stopped:
            return False
        with self.transaction() as change:
            link_parents(change)
            self.report.links_waiting = link_awaited(change)
        return True

    def _await_parents(self, items: Iterable[IncomingLink | SkippedValues]) -> None:
        if links := list(self._without_left_out(items)):
            with self.transaction() as change:
                await_parents(change, links)
            self.report.remark(
                f"Read {counted(len(links), 'link')} from notes and tasks to records."
            )

    def _table(self, sheet: Sheet, plan: TablePlan) -> None:
        self._rejected = []
        bad_before, rows_before = self.report.bad_rows, self.report.rows
        omissions = Omissions()
        try:
            has_rows = self._store_all(read_table(sheet, plan, omissions))
        finally:
            for left in omissions.totals():
                self.report.leave_out(left)
        if not has_rows:
            self.report.note_empty(sheet.name)
        elif self.report.bad_rows - bad_before == self.report.rows - rows_before:
            self.report.note_unread(sheet.name, "none of its rows could be read")
        if self._rejected and self.rejects_folder:
            try:
                path = save_rejects(self.rejects_folder, sheet.name, sheet.header, self._rejected)
                self.report.saved.append(str(path))
            except (OSError, CrmError) as error:
                self.report.remark(f"The bad rows of {sheet.name} could not be saved. {error}")

    def _file(self, name: str, items: Iterable[Incoming]) -> None:
        """Meetings are held back, since a series is stored as a whole."""
        deferred: list[Incoming] = []  # with the faults, any of which may have cost an occurrence

        def all_but_meetings() -> Iterator[Incoming]:
            for item in items:
                if isinstance(item, IncomingActivity | RejectedRow | SkippedValues):
                    deferred.append(item)
                if not _is_meeting(item):
                    yield item

        if not self._store_all(all_but_meetings()) and not deferred:
            self.report.note_empty(name)
        self._store_meetings(deferred)

    def _store_all(self, items: Iterable[Incoming]) -> bool:
        """Returns whether there were any rows."""
        memory = self._memory = self._memory.for_next_file()
        before = self.report.rows
        with BatchPipeline(partial(self._store, memory)) as writer:
            for batch in _batches(writer.in_spare_time(self._good_rows(items)), row_cost):
                writer.catch_up()
                self._stop_if_cancelled()
                writer.submit(batch)
        if memory.introductions:
            with self.transaction() as change:
                self.report.add(link_introducers(change, memory))
        return self.report.rows > before

    def _good_rows(self, items: Iterable[Incoming]) -> Iterator[list[ImportItem]]:
        for _, of_row in groupby(self._without_left_out(items), attrgetter("where")):
            row, is_partial = [], False
            for item in of_row:
                if not isinstance(item, RejectedRow):
                    row.append(prepare_item(item))
                    continue
                self.report.bad_rows += not item.kept
                is_partial |= item.kept
                self.report.add_fault(item.where, item.cause)
                if item.cells:
                    self._rejected.append(item)
            if row:
                self.report.partial_rows += is_partial
                yield row

    def _without_left_out(self, items: Iterable[T | SkippedValues]) -> Iterator[T]:
        for item in items:
            if isinstance(item, SkippedValues):
                self.report.leave_out(item)
            else:
                yield item

    def _store(self, memory: ImportMemory, rows: list[list[ImportItem]]) -> None:
        with self.transaction() as change:
            summary = store_rows(change, memory, rows)
        self.report.add(summary)
        self.report.fraction = min(1, self.report.rows / self._rows) if self._rows else 0
        self.on_stored()

    def _store_meetings(self, items: list[Incoming]) -> None:
        whole = whole_series(items)
        meetings = [i for i in items if isinstance(i, IncomingActivity) and _is_meeting(i)]
        for series in _batches(list(same) for _, same in groupby(meetings, uid_of)):
            self._stop_if_cancelled()
            uids = whole.intersection(uid_of(each[0]) for each in series)
            with self.transaction() as change:
                stored = store_meetings(change, (one for each in series for one in each), uids)
            self.report.add_meetings(stored)
            self.on_stored()

    def _stop_if_cancelled(self) -> None:
        if self.is_cancelled():
            raise _Stopped


def _batches(
    groups: Iterable[list[T]], weigh: Callable[[list[T]], float] = len
) -> Iterator[list[list[T]]]:
    """Batches of growing size that never split a group."""
    batch: list[list[T]] = []
    size, limit = 0.0, _FIRST_BATCH
    for group in groups:
        batch.append(group)
        if (size := size + weigh(group)) >= limit:
            yield batch
            batch, size, limit = [], 0, min(2 * limit, _LARGEST_BATCH)
    if batch:
        yield batch


def _is_meeting(item: Incoming) -> bool:
    return isinstance(item, IncomingActivity) and item.kind == "meeting"
