"""What a founder does in the real window, and notes down, while it may be killed."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from crm_desktop.system import worker
from crm_desktop.ui.kit import Dialog
from crm_desktop.ui.screens.importing.preview_dialog import ImportPreviewDialog
from crm_desktop.ui.screens.importing.summary_dialog import ImportSummaryDialog
from crm_desktop.ui.screens.record.refused_edits import RefusedEdits
from crm_desktop.ui.shell.app import Application
from crm_desktop.ui.shell.main_window import MainWindow
from tests.crashes import tap
from tests.crashes.puppet import PATIENCE_SECONDS
from tests.ui.driver import Driver


def take_over(script, notes, moment):
    """The script runs in place of the event loop, and the app then quits as usual."""

    def run(application):
        (window,) = (w for w in application.topLevelWidgets() if isinstance(w, MainWindow))
        app = Driver(_Waiter(), window)
        app.until(lambda: window.workspace or "could not be opened" in app.texts())
        if not window.workspace:
            print(app.texts(), flush=True)
            return 1
        name, *arguments = script
        {"edit": _edit, "import": _import}[name](app, notes, moment, *arguments)
        assert "Something went wrong" not in app.texts()
        return 0

    Application.exec = run


def _edit(app, notes, moment, name, titles):
    app.space.show_page("contacts")
    app.page.list.toolbar.search.setText(name)
    app.until(lambda: app.column() == [name])
    app.open_row(name)
    session = app.space.session
    counter = tap.Tap(notes, moment, thread="write")
    for title in titles:
        while True:
            app.fill(app.line("title").edit, title)
            app.press("Return")
            app.until(lambda: not session.is_saving())
            if not (
                refused := session.findChild(RefusedEdits).of(app.panel.record.ref.id, "title")
            ):
                break
            app.sees(reason := refused[""].reason)
            print(reason, file=sys.stderr, flush=True)
        print(f"Saved {title}", flush=True)
    counter.save()
    app.sees(f"“{titles[-1]}”")


def _import(app, notes, moment, path):
    usual = worker.COMMAND
    tapped = [sys.executable, "-m", tap.__name__, str(notes), str(moment)]
    for command in (tapped, usual):
        app.drop(Path(path).absolute())
        preview = app.find(ImportPreviewDialog)
        app.until(preview.start.isEnabled)
        worker.COMMAND = command
        app.click("Import", preview)
        worker.COMMAND = usual
        ending = app.find(Dialog, matches=lambda each: not isinstance(each, ImportPreviewDialog))
        if isinstance(ending, ImportSummaryDialog):
            print(app.texts(ending), flush=True)
            return
        print(app.texts(ending), file=sys.stderr, flush=True)
        app.click("OK", ending)
    raise AssertionError("The second try failed too.")


class _Waiter:
    """The part of pytest-qt's `qtbot` that a Driver needs."""

    def wait(self, milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def waitUntil(self, condition, timeout):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.wait(10)
