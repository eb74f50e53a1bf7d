"""A line in the sidebar that says how syncing stands, and leads to its settings."""

from crm_desktop.services.conflicts import list_conflicts
from crm_desktop.services.hub_link import State, Status, sync_status
from crm_desktop.services.store import Store
from crm_desktop.sync.tables import SHARED
from crm_desktop.ui.live_query import LiveQuery
from crm_desktop.ui.session import Session
from crm_desktop.ui.settings.footer_link import FooterLink

STATUS_TABLES = ("device_settings", *(table.name for table in SHARED))


def look_of(status: Status) -> tuple[str, str]:
    """An icon and its colour."""
    if status.state is State.SYNCED and not status.waiting:
        return "circle-check", "success"
    if status.state is State.FAILED:
        return "circle-alert", "danger"
    if status.asks or (status.state is State.UNLINKED and status.detail):
        return "triangle-alert", "warning"
    return "clock" if status.state is State.OFFLINE else "refresh-cw", "secondary"


def _read(store: Store) -> tuple[Status, bool]:
    return sync_status(store), bool(list_conflicts(store, limit=1))


class SyncLine(FooterLink):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "sync")
        LiveQuery(session, self, self._show, _read, STATUS_TABLES)

    def _show(self, news: tuple[Status, bool]) -> None:
        status, has_conflicts = news
        text, look = status.summary, look_of(status)
        if has_conflicts and status.state in (State.SYNCED, State.UNLINKED):
            text, look = "Conflicts to settle", ("triangle-alert", "warning")
        elif status.state is State.UNLINKED:
            text = "Not linked since the restore" if status.detail else ""
        self.say(text, look, status.detail or status.hub)
