"""Background work: thread pools and worker processes that report back on the UI thread."""

import itertools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, QProcess, Qt, Signal, Slot
from shiboken6 import isValid

from crm_desktop import CrmError
from crm_desktop.system import worker

T = TypeVar("T")

_GRACE_MS = 5000


class _Call(NamedTuple):
    work: Callable[[], Any]
    owner: QObject
    on_done: Callable[[Any], object]
    on_refused: Callable[[str], object]


class ThreadPool(QObject):
    """A thread pool whose callbacks run on the UI thread. One thread keeps calls in order."""

    _finished = Signal(int, object)

    def __init__(self, parent: QObject, name: str, threads: int) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(threads, name)
        # Held here, so that the last reference to a widget is never dropped on another thread.
        self._calls: dict[int, _Call] = {}
        self._numbers = itertools.count()
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        owner: QObject,
        work: Callable[[], T],
        on_done: Callable[[T], object],
        on_refused: Callable[[str], object],
    ) -> None:
        """Queues the work. Neither callback runs if the owner has been deleted by then."""
        if self._closed:
            return
        number = next(self._numbers)
        self._calls[number] = _Call(work, owner, on_done, on_refused)
        future = self._pool.submit(lambda: self._calls[number].work())
        future.add_done_callback(lambda finished: self._finished.emit(number, finished))

    def is_idle(self) -> bool:
        return not self._calls

    def close(self, *, finish_waiting: bool) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=not finish_waiting)

    @Slot(int, object)
    def _deliver(self, number: int, future: Future[Any]) -> None:
        call = self._calls.pop(number)
        if self._closed or not isValid(call.owner):
            return
        error = future.exception()
        if error is None:
            call.on_done(future.result())
        elif isinstance(error, CrmError):
            call.on_refused(str(error))
        else:
            call.on_refused("Something went wrong, and that was not done.")
            raise error


class WorkerJob(QObject):
    """Runs a function in a worker process.

    Emits `progressed` any number of times, then `done` or `failed`, and deletes itself.
    """

    progressed = Signal(object)
    done = Signal(object)
    failed = Signal(str)

    def __init__(
        self, parent: QObject, data_dir: Path, function: Callable[..., object], *arguments: object
    ) -> None:
        super().__init__(parent)
        self._outcome: worker.Event = (
            "failed",
            "The work was interrupted. What it had saved is kept.",
        )
        self._process = QProcess(self)
        self._process.setStandardErrorFile(QProcess.nullDevice())
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._finish)
        self._process.errorOccurred.connect(self._check_started)
        self._process.start(worker.COMMAND[0], worker.COMMAND[1:])
        self._process.write(worker.encode((data_dir, function, arguments)))

    def cancel(self) -> None:
        """Asks it to stop at the next safe point."""
        self._process.closeWriteChannel()

    def abandon(self) -> None:
        """Kills the process. No further signal is emitted."""
        self.blockSignals(True)
        self._process.kill()
        self._process.waitForFinished(_GRACE_MS)

    @Slot()
    def _read(self) -> None:
        while self._process.canReadLine():
            event = worker.decode(bytes(self._process.readLine().data()))
            if event[0] == "progress":
                self.progressed.emit(event[1])
            else:
                self._outcome = event

    @Slot(QProcess.ProcessError)
    def _check_started(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._finish()

    @Slot()
    def _finish(self) -> None:
        self._read()
        kind, value = self._outcome
        (self.done if kind == "done" else self.failed).emit(value)
        self.deleteLater()
