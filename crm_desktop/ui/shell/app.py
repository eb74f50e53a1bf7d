"""Starts the application."""

import builtins
import gc
import hashlib
import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal, Slot
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtNetwork import QLocalServer, QLocalSocket
from PySide6.QtWidgets import QApplication

from crm_desktop import CrmError, __version__
from crm_desktop.system.paths import private_subfolder
from crm_desktop.ui import theme
from crm_desktop.ui.shell.main_window import MainWindow

if TYPE_CHECKING:
    from crm_desktop.ui.core.session import Session


_TIMEOUT_MS = 1000

log = logging.getLogger(__name__)

_TICK_MS = 500


def forward_to_running_app(data_dir: Path, files: Sequence[Path] = ()) -> bool:
    """Passes the files to a window already open on this folder. Returns whether there is one."""
    socket = QLocalSocket()
    socket.connectToServer(_socket_name(data_dir))
    if not socket.waitForConnected(_TIMEOUT_MS):
        return False
    socket.write(json.dumps([str(path.absolute()) for path in files]).encode() + b"\n")
    return socket.waitForBytesWritten(_TIMEOUT_MS)


class LaunchListener(QObject):
    launched = Signal(object)  # the paths that the other launch was given

    def __init__(self, parent: QObject, data_dir: Path) -> None:
        super().__init__(parent)
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept_connection)
        QLocalServer.removeServer(_socket_name(data_dir))  # left by a window that was killed
        self._server.listen(_socket_name(data_dir))

    def _accept_connection(self) -> None:
        self._server.nextPendingConnection().readyRead.connect(self._read)

    @Slot()
    def _read(self) -> None:
        socket = self.sender()
        if isinstance(socket, QLocalSocket) and socket.canReadLine():
            names = json.loads(bytes(socket.readLine().data()))
            socket.deleteLater()
            self.launched.emit([Path(name) for name in names])


def _socket_name(data_dir: Path) -> str:
    """The socket's name: inside the private data folder, unless that path is too long."""
    inside = data_dir.resolve() / "run" / "window"
    if os.name == "posix" and len(os.fsencode(inside)) < 80:
        with suppress(CrmError):  # Opening the CRM meets the same trouble, and explains it.
            private_subfolder(data_dir, "run")
            return str(inside)
    return f"crm-desktop-{hashlib.sha256(os.fsencode(inside)).hexdigest()[:16]}"


class Application(QApplication):
    files_opened = Signal(object)

    def event(self, event: QEvent) -> bool:
        """macOS hands over the files of "Open with" as events, not as arguments."""
        if isinstance(event, QFileOpenEvent) and event.file():
            self.files_opened.emit([Path(event.file())])
        return super().event(event)


def run_app(
    data_dir: Path,
    database_url: str | None,
    demo_dir: Path,
    *,
    demo: bool,
    hidden: bool = False,
    files: Sequence[Path] = (),
) -> int:
    app = Application(["crm-desktop"])
    app.setApplicationDisplayName("CRM Desktop")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("crm-desktop")
    if forward_to_running_app(demo_dir if demo else data_dir, files):
        return 0
    theme.install(app)
    tune_interpreter_for_qt(app)
    window = MainWindow(data_dir, database_url, demo_dir)

    def on_unexpected(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        log.error("Unexpected error", exc_info=(kind, error, trace))
        window.report_unexpected((demo_dir if demo else data_dir) / "logs")

    LaunchListener(window, demo_dir if demo else data_dir).launched.connect(window.bring_to_front)
    app.files_opened.connect(window.bring_to_front)
    sys.excepthook = on_unexpected
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    app.setQuitOnLastWindowClosed(False)  # A dialog may close while the window is put away.
    window.finished.connect(app.exit)
    window.opened.connect(lambda session: _start_tray(session, window))
    window.setVisible(not hidden or bool(files))
    window.open_crm(demo=demo)
    if files:
        window.import_files(files)
    try:
        return app.exec()
    finally:
        window.close_crm()


def _start_tray(session: "Session", window: MainWindow) -> None:
    from crm_desktop.ui.shell.tray import install_tray

    install_tray(session, window)


def tune_interpreter_for_qt(app: QApplication) -> None:
    """Tunes Python's thread switching and garbage collection for Qt."""
    # Painting calls into Python many times, and each call may wait this long for a busy thread.
    sys.setswitchinterval(0.00005)
    # PySide inspects every import for its optional snake_case names, which the app does not use.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    # A collection on another thread could destroy a widget there.
    gc.disable()
    # The tick also lets signal handlers run while Qt waits for events.
    timer = QTimer(app, interval=_TICK_MS)
    timer.timeout.connect(_collect_garbage)
    timer.start()


def _collect_garbage() -> None:
    young, middle, old = gc.get_count()
    if young > 2000:
        gc.collect(2 if old > 60 else 1 if middle > 2 else 0)  # little and often
