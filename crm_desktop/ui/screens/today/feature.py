from PySide6.QtWidgets import QWidget

from crm_desktop.ui.common.clock import clock_of
from crm_desktop.ui.core.feature import Feature
from crm_desktop.ui.core.session import Session


def _start(session: Session, window: QWidget) -> None:
    # Other tasks are due on a new day, so the count in the sidebar is read again.
    clock_of(session).day_changed.connect(lambda: session.changed.emit(frozenset({"activities"})))


FEATURE = Feature(start=_start)
