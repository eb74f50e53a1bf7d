"""The real window, left open for the whole of a simulation."""

import gc
import time
from contextlib import contextmanager
from unittest.mock import patch

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from crm_desktop.ui import theme
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.shell.main_window import MainWindow

_PATIENCE_SECONDS = 120


class Screen:
    def __init__(self, window):
        self._window, self.pages = window, list(window.workspace.sidebar._items)

    def look(self, page, record):
        """Opens a page, and a record beside it, and has both painted."""
        space = self._window.workspace
        space.show_page(page)
        space.open_record(record)
        _wait_until(lambda: space.panel.record and space.session.is_idle())
        self._window.repaint()
        space.close_record()

    def count_objects(self):
        """Qt's objects under the window, and its widgets anywhere."""
        _wait_until(self._window.workspace.session.is_idle)
        gc.collect()
        return len({*self._window.findChildren(QObject), *QApplication.allWidgets()})


@contextmanager
def screen_on(location):
    theme.install(QApplication.instance() or QApplication([]))
    window = MainWindow(location.data_dir, location.database_url, location.data_dir / "demo")
    try:
        with patch.object(Session, "start_agent"):  # The simulation steps each duty itself.
            window.resize(1280, 720)
            window.show()
            window.open_crm(demo=False)
            _wait_until(lambda: window.workspace)
        yield Screen(window)
    finally:
        window.close_crm()
        window.deleteLater()
        _delete_what_is_due()
        gc.unfreeze()


def _wait_until(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        QApplication.processEvents()
        _delete_what_is_due()
        if condition():
            return
        assert time.monotonic() < deadline
        time.sleep(0.005)


def _delete_what_is_due():
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
