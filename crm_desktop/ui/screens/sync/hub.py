"""Linking a hub: its URL, and a last word on what will be sent."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QWidget

from crm_desktop.services.core.agent_control import SERVER, Placement, placement, run_agents_on
from crm_desktop.services.core.hub_link import Answer, State, Status, go_on, sync_status
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.sync.conflicts import list_conflicts
from crm_desktop.ui.common.settings_parts import FooterLink, setting
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
    FormField,
    Glyph,
    ago,
    button,
    column,
    confirm,
    divider,
    label,
    row,
)
from crm_desktop.ui.kit.text import show_text

if TYPE_CHECKING:
    from crm_desktop.sync.linking import Preview


_INVITATION = (
    "Have this CRM on another computer too, through a PostgreSQL server of yours: Neon, Supabase, "
    "RDS or your own. Each computer keeps a whole copy, so everything still works offline."
)


_BOTH_KEEP_IT = (
    "This computer keeps the whole CRM, and so does the server. You can link again later."
)
_AGREEING = {State.RESTORED: "Keep the restore", State.REPLACED: "Merge into the hub"}
_ONCE = (
    "Paid research and team agents run in one place, so that nothing is paid for or posted twice."
)


class LinkForm(QWidget):
    """Its calls wait for the network, so they keep out of the lane that saves edits."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.url = QLineEdit(placeholderText="postgresql://user:password@host/database")
        self.url.setEchoMode(QLineEdit.EchoMode.PasswordEchoOnEdit)
        self.url.returnPressed.connect(self._check)
        self._field = FormField("Database URL", self.url)
        self._link = button("Link…", "link", "primary", self._check)
        self._link.setEnabled(not session.is_demo)
        self.setFocusProxy(self.url)
        note = "The password goes to this computer's keyring. Nothing is uploaded until you agree."
        self.setLayout(
            column(
                label(_INVITATION, "secondary", wrap=True),
                self._field,
                label("The demo cannot be linked." if session.is_demo else note, "caption", True),
                row(self._link, STRETCH),
                spacing=12,
            )
        )

    def _check(self) -> None:
        from crm_desktop.sync.linking import preview_link

        if not self._link.isEnabled():
            return
        if not (url := self.url.text().strip()):
            self._rest("Paste the URL that your provider gives you.")
            return
        self._work("Checking…")
        self._session.read(
            self, partial(preview_link, url=url), partial(self._ask, url), self._rest
        )

    def _ask(self, url: str, preview: "Preview") -> None:
        from crm_desktop.sync.linking import link

        def go() -> None:
            self._work("Linking…")
            self._session.read(self, partial(link, url=url), self._linked, self._rest)

        self._rest()
        text = "\n\n".join((preview.name, *preview.lines()))
        title, verb = (
            ("Merge the two CRMs?", "Merge") if preview.is_merge else ("Link this server?", "Link")
        )
        confirm(self, title, text, verb, go, danger=preview.is_merge)

    def _linked(self, warning: str | None) -> None:
        self._rest()
        self.url.clear()
        if warning:
            self._session.said.emit(warning)

    def _work(self, doing: str) -> None:
        self._field.show_error("")
        self.url.setFocus()  # A disabled button would pass it on, out of the section.
        self._link.setText(doing)
        self._link.setEnabled(False)

    def _rest(self, error: str = "") -> None:
        self._field.show_error(error)
        self._link.setText("Link…")
        self._link.setEnabled(True)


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
        LiveQuery(session, self, self._show, _read)

    def _show(self, news: tuple[Status, bool]) -> None:
        status, has_conflicts = news
        text, look = status.summary, look_of(status)
        if has_conflicts and status.state in (State.SYNCED, State.UNLINKED):
            text, look = "Conflicts to settle", ("triangle-alert", "warning")
        elif status.state is State.UNLINKED:
            text = "Not linked since the restore" if status.detail else ""
        self.say(text, look, status.detail or status.hub)


class Linked(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._icon, self._summary = Glyph("refresh-cw"), label(role="strong")
        self._hub, self._detail = ElidedLabel(role="secondary"), label(wrap=True)
        agree = partial(session.write, partial(go_on, agreeing=True))
        self._agree = button("Go on", kind="primary", on_click=agree)
        take_hubs = partial(session.write, partial(go_on, keep=Answer.HUB))
        self._take_hubs = button("Take the hub's", on_click=take_hubs)
        self._now = button("Sync now", "refresh-cw", on_click=partial(session.write, go_on))
        self.setFocusProxy(self._now)
        unlink = button("Unlink…", on_click=self._ask)
        actions = row(self._agree, self._take_hubs, self._now, unlink, STRETCH)
        state = row(self._icon, self._summary, STRETCH)
        self.setLayout(column(state, self._hub, self._detail, 6, actions, spacing=4))

    def show_status(self, status: Status) -> None:
        self._icon.set_icon(*look_of(status))
        self._summary.setText(status.summary)
        self._hub.setText(status.hub)
        show_text(self._detail, status.detail)
        self._agree.setText(_AGREEING.get(status.state, "Go on"))
        self._agree.setVisible(status.asks)
        self._take_hubs.setVisible(status.state in _AGREEING)
        self._now.setVisible(not status.asks)

    def _ask(self) -> None:
        from crm_desktop.sync.linking import unlink

        go = partial(self._session.read, self, unlink, lambda _: None)
        confirm(self, "Stop syncing?", _BOTH_KEEP_IT, "Unlink", go)


class AgentsPlace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._where = label(wrap=True)
        move_here = partial(session.write, run_agents_on)
        move_away = partial(session.write, partial(run_agents_on, device_id=SERVER))
        self._here = button("Run here instead", on_click=move_here)
        self._server = button("Run on the server", on_click=move_away)
        choices = row((self._where, 1), self._here, self._server)
        self.setLayout(column(divider(), setting("Where agents run", _ONCE, choices), spacing=20))
        LiveQuery(session, self, self._show, placement)

    def _show(self, where: Placement) -> None:
        seen = f"Last seen: {ago(where.seen_at)}" if where.seen_at else "Not seen yet"
        self._where.setText("On this computer" if where.is_here else f"On {where.name} · {seen}")
        self._here.setVisible(not where.is_here)
        self._server.setVisible(where.could_use_server)
