"""The progress dialog of an export, backup or restore that runs in a worker process."""

from PySide6.QtWidgets import QWidget

from crm_desktop.services.workers import ProgressWork, reporting_job
from crm_desktop.ui.core.background import WorkerJob
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog, label
from crm_desktop.ui.kit.feedback import ProgressBar


class ProgressDialog(Dialog):
    """It closes when the work is done, and stays to say why if it failed."""

    def __init__(self, session: Session, parent: QWidget, title: str, work: ProgressWork) -> None:
        self._bar = ProgressBar()
        self._status = label("Starting…", "secondary")
        # Not of a list or a menu, which may be gone before the work is done.
        super().__init__(parent.window(), title, self._bar, self._status, width=420)
        self._session, self._stop = session, self.add_cancel("Stop")
        location = session.store.location
        job = WorkerJob(self, location.data_dir, reporting_job, location, work)
        job.progressed.connect(self._advance)
        job.done.connect(self._finish)
        job.failed.connect(self._fail)
        self._job: WorkerJob | None = job

    def reject(self) -> None:
        """Cancels the job. The dialog stays open until the worker has ended."""
        if self._job:
            self._stop.setEnabled(False)
            self._job.cancel()
        else:
            super().reject()

    def _advance(self, progress: tuple[str, float]) -> None:
        status, fraction = progress
        self._status.setText(status)
        self._bar.show_fraction(fraction)

    def _finish(self, said: str | None) -> None:
        self._job = None
        self.accept()
        self._session.toast_wanted.emit(said or "Stopped. Nothing was changed.")

    def _fail(self, message: str) -> None:
        self._job = None
        self._bar.hide()
        self._status.hide()
        self.set_title(f"{self.windowTitle()} failed")
        self.show_error(message)
        self._stop.setText("Close")
        self._stop.setEnabled(True)
        self._stop.setFocus()
        self.fit()
