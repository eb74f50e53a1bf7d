"""From dropped files to a request: a look at them, and the questions that it raises."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from crm_desktop.importers.mail.survey import Survey
from crm_desktop.importers.worker_jobs import Preview, preview_job, survey_job
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.checkpoints import unfinished_imports
from crm_desktop.services.crm.mail.own_address_edits import my_addresses
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.ui.core.background import WorkerJob
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog
from crm_desktop.ui.screens.importing.mail_dialog import MailDialog
from crm_desktop.ui.screens.importing.preview_dialog import PreviewDialog


class Preparation(QObject):
    """Mail is asked about first, and then tables. However it ends, it deletes itself."""

    looking = Signal(bool)  # whether it is at work with no dialog to show for it
    ready = Signal(object)  # an ImportRequest
    failed = Signal(str)

    def __init__(
        self, parent: QObject, session: Session, window: QWidget, paths: Sequence[Path]
    ) -> None:
        super().__init__(parent)
        self._session, self._window = session, window
        self._fresh = ImportRequest(tuple(path.absolute() for path in paths))
        self._job: WorkerJob | None = None
        self._dialog: Dialog | None = None
        self._has_records = self._is_stopped = False
        session.read(self, self._recall, lambda found: self._survey(*found), self._fail)

    def stop(self) -> None:
        self._is_stopped = True
        self._drop_job()
        if self._dialog and isValid(self._dialog):
            self._dialog.deleteLater()
        self.looking.emit(False)
        self.deleteLater()

    def _recall(self, store: Store) -> tuple[ImportRequest, frozenset[str]]:
        """The choices of an import of these files that was stopped, and the founder's addresses."""
        earlier = (ImportRequest.from_json(each.request) for each in unfinished_imports(store))
        request = next((each for each in earlier if each.paths == self._fresh.paths), self._fresh)
        return request, my_addresses(store)

    def _survey(self, request: ImportRequest, known: frozenset[str]) -> None:
        def show(found: Survey | bool) -> None:
            if isinstance(found, bool):
                self._has_records = found
            else:
                dialog.show_survey(found)
                self._open(dialog)

        def end(has_mail: bool) -> None:
            if not has_mail:
                dialog.deleteLater()
                self._after_mail(self._fresh)

        if self._is_stopped:
            return
        self._dialog = dialog = MailDialog(self._window, request, known)
        dialog.confirmed.connect(self._after_mail)
        dialog.rejected.connect(self.stop)
        job = self._start(survey_job, request.paths)
        job.progressed.connect(show)
        job.done.connect(end)
        job.failed.connect(self._fail)

    def _after_mail(self, request: ImportRequest) -> None:
        (self._preview if self._has_records else self._finish)(request)

    def _preview(self, request: ImportRequest) -> None:
        def look(request: ImportRequest) -> None:
            job = self._start(preview_job, self._session.store.location, request)
            job.done.connect(show)
            job.failed.connect(dialog.show_error if dialog.isVisible() else self._fail)

        def show(preview: Preview) -> None:
            dialog.show_preview(preview)
            self._open(dialog)

        self._dialog = dialog = PreviewDialog(self._window, request)
        dialog.changed.connect(look)
        dialog.confirmed.connect(self._finish)
        dialog.rejected.connect(self.stop)
        self.looking.emit(True)
        look(request)

    def _open(self, dialog: Dialog) -> None:
        if not dialog.isVisible():
            self.looking.emit(False)
            dialog.open()

    def _start(self, function: Callable[..., object], *arguments: object) -> WorkerJob:
        self._drop_job()
        self._job = WorkerJob(self, self._session.store.location.data_dir, function, *arguments)
        return self._job

    def _drop_job(self) -> None:
        if self._job and isValid(self._job):
            self._job.abandon()
            self._job.deleteLater()

    def _finish(self, request: ImportRequest) -> None:
        self.stop()
        self.ready.emit(request)

    def _fail(self, cause: str) -> None:
        self.stop()
        self.failed.emit(cause)
