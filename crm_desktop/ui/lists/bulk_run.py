"""Runs work on selected rows: a few on a thread, and many in a process that can be stopped."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from crm_desktop.services.journal.outcome import Outcome
from crm_desktop.services.records.bulk import BATCH, Work, work_apart
from crm_desktop.services.records.undoing import with_outcome_apart
from crm_desktop.ui.kit import Dialog, label
from crm_desktop.ui.session import Session
from crm_desktop.ui.worker_job import WorkerJob

Done = Callable[[list[str]], object]
Refused = Callable[[str], object]


def run_bulk(
    session: Session,
    parent: QWidget,
    work: Work,
    count: int,
    on_done: Done,
    on_refused: Refused | None = None,
) -> None:
    """`on_done` is given all that the work yielded."""
    refused = on_refused or session.said.emit
    if count <= BATCH:
        session.write(lambda store: list(work(store)), on_done, refused, parent)
    else:
        BulkProgress(session, parent, work, count, on_done, refused).open()


class BulkProgress(Dialog):
    """A busy Python thread would stall the window, so the work has a process of its own."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        work: Work,
        count: int,
        on_done: Done,
        on_refused: Refused,
    ) -> None:
        self._bar, self._status = QProgressBar(maximum=count), label("Starting…", "secondary")
        self._bar.setAccessibleName("Progress")
        super().__init__(parent, f"Working on {count:,} rows", self._bar, self._status, width=380)
        self._session, self._on_done, self._on_refused = session, on_done, on_refused
        self._steps: list[str] = []
        self._stop = self.add_cancel("Stop")
        location = session.store.location
        self._job = WorkerJob(
            self, location.data_dir, with_outcome_apart, work_apart, location, work
        )
        self._job.progressed.connect(self._advance)
        self._job.done.connect(self._finish)
        self._job.failed.connect(self._fail)

    def reject(self) -> None:
        """Stays open until the worker has said how it ended."""
        self._stop.setEnabled(False)
        self._job.cancel()

    def _advance(self, step: str) -> None:
        self._steps.append(step)
        if (done := len(self._steps) * BATCH) < self._bar.maximum():
            self._bar.setValue(done)
            self._status.setText(f"{done:,} done")
        else:
            self._bar.setRange(0, 0)
            self._status.setText("Finishing…")
            self._stop.setEnabled(False)

    def _finish(self, result: tuple[bool, Outcome]) -> None:
        got_to_the_end, self._session.last_outcome = result
        self.accept()
        if got_to_the_end:
            self._on_done(self._steps)
        else:
            self._on_refused("Stopped. Nothing was changed.")

    def _fail(self, message: str) -> None:
        self.accept()
        self._on_refused(message)
