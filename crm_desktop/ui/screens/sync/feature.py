"""Settings: link a hub, see how syncing stands, and choose where agents run."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from crm_desktop.services.core.hub_link import State, Status, go_on, sync_status
from crm_desktop.ui.core.commands import Command
from crm_desktop.ui.core.feature import Feature, SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    column,
    label,
)
from crm_desktop.ui.kit.text import show_text
from crm_desktop.ui.screens.sync.conflicts import Conflicts
from crm_desktop.ui.screens.sync.hub import AgentsPlace, Linked, LinkForm, SyncLine


class SyncSection(SettingsSection):
    key, title, icon = "sync", "Sync", "refresh-cw"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.form, self.linked = LinkForm(session), Linked(session)
        self._place = AgentsPlace(session)
        self._why_unlinked = label(wrap=True)
        parts = self._why_unlinked, self.form, self.linked, Conflicts(session, self), self._place
        self.setLayout(column(*parts, spacing=20))
        for part in (self._why_unlinked, self.form, self.linked, self._place):
            part.hide()
        LiveQuery(session, self, self._show, sync_status)

    def _show(self, status: Status) -> None:
        is_linked = status.state is not State.UNLINKED
        show_text(self._why_unlinked, "" if is_linked else status.detail)
        self.linked.show_status(status)
        shown, gone = (self.linked, self.form) if is_linked else (self.form, self.linked)
        had_focus = gone.isAncestorOf(self.window().focusWidget() or self.window())
        shown.show()
        self.setFocusProxy(shown)
        if had_focus:
            shown.setFocus()
        gone.hide()
        self._place.setVisible(is_linked)


def _commands(session: Session, parent: QWidget) -> Iterator[Command]:
    def sync_or_offer(state: State) -> None:
        if state is State.UNLINKED:
            session.page_wanted.emit("settings", SyncSection.key)
        else:
            session.write(go_on)

    def sync_now() -> None:
        session.read(parent, sync_status, lambda status: sync_or_offer(status.state))

    yield Command("sync", "File", "Sync now", sync_now, icon="refresh-cw")


FEATURE = Feature(settings=(SyncSection,), commands=_commands, footer=(SyncLine,))
