"""The first step of connecting: which kind of account."""

from functools import partial
from itertools import groupby

from PySide6.QtWidgets import QWidget

from crm_desktop.accounts.provider import Provider
from crm_desktop.accounts.providers import PROVIDERS
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, Dialog, LineItem, column, label, row
from crm_desktop.ui.screens.accounts.sign_in_dialog import SignInDialog

READ_ONLY = "Access is read-only: nothing is sent, moved or marked as read."
_HEADINGS = {"message": "Mail", "meeting": "Calendars"}


class ProviderDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        note = label(READ_ONLY, "secondary", wrap=True)
        super().__init__(parent, "Connect an account", note, width=620)
        self._session, self._parent = session, parent
        self._columns: list[list[LineItem]] = []
        kinds = row(spacing=16)
        for noun, providers in groupby(PROVIDERS, lambda each: each.noun):
            lines = [
                LineItem(each.icon, each.title, each.summary, on_click=partial(self._choose, each))
                for each in providers
            ]
            self._columns.append(lines)
            heading = row(label(_HEADINGS[noun], "section"), margins=(10, 0))
            kinds.addLayout(column(heading, 6, *lines, STRETCH, spacing=0), 1)
        self.body.addLayout(kinds)
        self.add_cancel()
        for key, move in (
            ("Up", self.focusPreviousChild),
            ("Down", self.focusNextChild),
            ("Left", partial(self._cross_to, self._columns[0])),
            ("Right", partial(self._cross_to, self._columns[-1])),
        ):
            on_key(self, key, move)

    def _cross_to(self, lines: list[LineItem]) -> None:
        height = (self.focusWidget() or self).y()
        min(lines, key=lambda line: abs(line.y() - height)).setFocus()

    def _choose(self, provider: Provider) -> None:
        self.accept()
        SignInDialog(self._session, self._parent, provider).open()
