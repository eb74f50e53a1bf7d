"""What the window asks of each page."""

from typing import ClassVar

from PySide6.QtWidgets import QWidget

from crm_desktop.services.store import Store
from crm_desktop.ui.places import PLACES
from crm_desktop.ui.session import Session


class Page(QWidget):
    """Built when it is first shown. To add one, give it a place in `places.py`."""

    key: ClassVar[str]  # that of its place
    keys: ClassVar[tuple[tuple[str, str], ...]] = ()  # for the sheet of shortcuts
    follows_record: ClassVar[bool] = False  # its keys act on the open record, however it was opened
    badge_tables: ClassVar[tuple[str, ...]] = ()  # what its badge depends on, if not on everything

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.title = session, PLACES[self.key].title
        self.setAccessibleName(self.title)

    @staticmethod
    def badge(store: Store) -> int:
        """The number beside it in the sidebar."""
        return 0

    def reveal(self, what: object) -> None:
        """Shows what another part of the window asked for with `Session.page_wanted`."""

    def focus_search(self) -> None:
        """Ctrl+F."""

    def create_new(self) -> None:
        """Ctrl+N."""

    def save_state(self) -> None:
        """The window is closing."""
