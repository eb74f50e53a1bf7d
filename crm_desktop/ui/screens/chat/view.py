"""A conversation with the agent, about one record or about the whole CRM."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crm_desktop.domain.records import Ref
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.chat.turns import (
    MOST_SHOWN,
    Conversation,
    State,
    Turn,
    clear_conversation,
    read_conversation,
)
from crm_desktop.services.features.models.setup import Obstacle, obstacle
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, EmptyState, button, column, confirm, row
from crm_desktop.ui.screens.chat.composer import Composer
from crm_desktop.ui.screens.chat.running import chats_of
from crm_desktop.ui.screens.chat.transcript import Transcript


class ConversationView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._chats = session, chats_of(session)
        self._about: Ref | None = None
        self._saved = Conversation([], {})
        self._obstacle: Obstacle | None = None
        self._newest: Turn | None = None  # which is ahead of what was saved
        self._drafts: dict[Ref | None, str] = {}
        self._most = MOST_SHOWN
        self._empty = EmptyState("sparkles", "", "")
        self._earlier = button("Show earlier", kind="ghost", on_click=self._show_earlier)
        self._clear = button("Clear conversation", kind="ghost", on_click=self._ask_to_clear)
        above = row(self._earlier, STRETCH, self._clear, margins=(8, 0))
        self.transcript = Transcript(session, self, self._say, above)
        self.composer = Composer(session)
        self.composer.said.connect(self._say)
        self.composer.stopped.connect(self._stop)
        self.setLayout(column((self._empty, 1), (self.transcript, 1), self.composer, spacing=0))
        self.setFocusProxy(self.composer)
        self.setAccessibleName("Conversation with the agent")
        self._query = LiveQuery(session, self, self._show_saved)
        self._chats.advanced.connect(self._show_progress)

    def show_about(self, about: Ref | None) -> None:
        self._drafts[self._about] = self.composer.text.text()
        self.composer.text.setText(self._drafts.pop(about, ""))
        self._about, self._most, self.transcript.follows = about, MOST_SHOWN, True
        self._saved, self._newest = Conversation([], {}), self._chats.turn(about)
        self._obstacle = None
        self._empty.set_text(*_invitation(about))
        self._draw()
        self._query.watch(partial(_read, about, self._most))

    def _say(self, prompt: str) -> None:
        if self._chats.turn(self._about) is None:
            self.transcript.follows = True
            self.composer.setFocus()  # An answer that was picked is about to go.
            self._chats.ask(self._about, prompt)

    def _stop(self) -> None:
        self._chats.stop(self._about)

    def _show_saved(self, found: tuple[Conversation, Obstacle | None]) -> None:
        self._saved, self._obstacle = found
        ended = {turn.id for turn in self._saved.turns if turn.state is not State.WORKING}
        if self._newest and self._newest.id in ended:
            self._newest = None
        self._draw()

    def _show_progress(self, about: object, turn: Turn) -> None:
        if about == self._about:
            self._newest = turn
            self._show_saved((self._saved, self._obstacle))

    def _draw(self) -> None:
        turns = {turn.id: turn for turn in filter(None, (*self._saved.turns, self._newest))}
        live = self._chats.turn(self._about)
        self.transcript.show_turns(list(turns.values()), self._saved.links, live)
        self._empty.setVisible(not turns)
        self._earlier.setVisible(self._saved.has_earlier)
        self._clear.setEnabled(live is None)
        self.composer.show_state(self._obstacle, is_busy=live is not None)

    def _show_earlier(self) -> None:
        self._most += MOST_SHOWN
        self._query.watch(partial(_read, self._about, self._most))

    def _ask_to_clear(self) -> None:
        forget = partial(self._session.write, partial(clear_conversation, about=self._about))
        warning = "It cannot be brought back. The facts that the agent recorded stay."
        confirm(self, "Clear this conversation?", warning, "Clear", forget, danger=True)


def _read(about: Ref | None, most: int, store: Store) -> tuple[Conversation, Obstacle | None]:
    return read_conversation(store, about, most), obstacle(store, about)


def _invitation(about: Ref | None) -> tuple[str, str]:
    if about is None:
        return "Ask about your CRM", "Try “Which deals have gone quiet?” or “What is overdue?”"
    return f"Ask about this {about.kind.noun}", "Try “Where did we leave off?” or “What changed?”"
