"""How syncing with the hub stands, and where agents run."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crm_desktop.services.hub_link import Answer, State, Status, go_on
from crm_desktop.services.placement import SERVER, Placement, placement, run_agents_on
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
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
from crm_desktop.ui.live_query import LiveQuery
from crm_desktop.ui.session import Session
from crm_desktop.ui.settings.parts import setting
from crm_desktop.ui.sync.status import look_of

_BOTH_KEEP_IT = (
    "This computer keeps the whole CRM, and so does the server. You can link again later."
)
_AGREEING = {State.RESTORED: "Keep the restore", State.REPLACED: "Merge into the hub"}
_ONCE = (
    "Paid research and team agents run in one place, so that nothing is paid for or posted twice."
)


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
        LiveQuery(session, self, self._show, placement, ("preferences", "sightings"))

    def _show(self, where: Placement) -> None:
        seen = f"Last seen: {ago(where.seen_at)}" if where.seen_at else "Not seen yet"
        self._where.setText("On this computer" if where.is_here else f"On {where.name} · {seen}")
        self._here.setVisible(not where.is_here)
        self._server.setVisible(where.could_use_server)
