"""The chat view: its message box, and the threads that run the model's answers."""

import threading
from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from crm_desktop.domain.records import Ref
from crm_desktop.services.core.agent_control import set_paused
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.chat import (
    MOST_SHOWN,
    Conversation,
    Turn,
    TurnState,
    clear_conversation,
    read_conversation,
)
from crm_desktop.services.features.model_settings import ChatBlocker, chat_blocker
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, Card, EmptyState, GrowingText, button, column, confirm, row
from crm_desktop.ui.screens.chat.transcript import TranscriptView, wrapped_label

if TYPE_CHECKING:
    from crm_desktop.host.model.chat import TurnRunner


_LONGEST_PROMPT = 20_000

_FRAME_MS = 60
_GRACE_SECONDS = 5


class ChatComposer(QWidget):
    submitted = Signal(str)
    stopped = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._is_busy = session, False
        self.text = GrowingText(most_lines=6)
        self.text.setAccessibleName("Message to the agent")
        self.text.setPlaceholderText("Ask the agent…")
        self.text.returnPressed.connect(self._send)
        self._send_button = button("Send", kind="primary", on_click=self._send)
        self._stop_button = button("Stop", "x", on_click=self.stopped.emit)
        self._stop_button.hide()
        self._why = wrapped_label("", "secondary")
        choose = partial(session.page_wanted.emit, "settings", "model")
        resume = partial(session.write, partial(set_paused, paused=False))
        self._remedies = {
            "model": button("Choose a model", on_click=choose),
            "resume": button("Resume", "play", on_click=resume),
        }
        self._notice = Card(row((self._why, 1), *self._remedies.values()), margins=(12, 8, 8, 8))
        self._notice.hide()
        line = row((self.text, 1), self._send_button, self._stop_button)
        for each in (self._send_button, self._stop_button):
            line.setAlignment(each, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(column(self._notice, line, margins=(16, 8, 16, 12)))
        self.setFocusProxy(self.text)

    def show_state(self, obstacle: ChatBlocker | None, *, is_busy: bool) -> None:
        self._is_busy = is_busy
        if self._stop_button.hasFocus() and not is_busy:
            self.text.setFocus()
        self._stop_button.setVisible(is_busy)
        self._send_button.setVisible(not is_busy)
        self._send_button.setEnabled(obstacle is None)
        self._notice.setVisible(obstacle is not None)
        if obstacle:
            self._why.setText(obstacle.text)
            for remedy, control in self._remedies.items():
                control.setVisible(remedy == obstacle.remedy)

    def _send(self) -> None:
        prompt = self.text.text().strip()
        if len(prompt) > _LONGEST_PROMPT:
            self._session.toast_wanted.emit(
                f"A message holds at most {_LONGEST_PROMPT:,} characters."
            )
        elif prompt and not self._is_busy and self._send_button.isEnabled():
            self.text.setText("")
            self.text.setFocus()
            self.submitted.emit(prompt)


class ChatThreads(QObject):
    """Runs each turn on a thread, and polls it, so that no other thread ever touches Qt.

    A chat's key is what it is about: a record, None for the whole CRM, or a team agent's id.
    """

    advanced = Signal(object, object)  # the key, and the turn so far
    finished = Signal(object, object)  # the key, and the whole turn

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._store = session.store
        self._live: dict[Hashable, tuple[TurnRunner, threading.Thread]] = {}
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._poll)
        session.closing.connect(self._stop_all)

    def turn(self, key: Hashable) -> Turn | None:
        """The turn that is being answered, if any."""
        return self._live[key][0].turn if key in self._live else None

    def ask(self, about: Ref | None, prompt: str) -> None:
        from crm_desktop.host.model.chat import ChatTurnRunner

        self.start(about, ChatTurnRunner(self._store, about, prompt))

    def start(self, key: Hashable, chat: "TurnRunner") -> None:
        thread = threading.Thread(target=chat.run, name="conversation", daemon=True)
        self._live[key] = chat, thread
        thread.start()
        self._timer.start()
        self._poll()

    def stop(self, key: Hashable) -> None:
        if key in self._live:
            self._live[key][0].stop()

    def _stop_all(self) -> None:
        """Stops every chat while the store is open, so that each can save its partial answer."""
        for chat, _ in self._live.values():
            chat.stop()
        for _, thread in self._live.values():
            thread.join(_GRACE_SECONDS)
        self._live.clear()

    def _poll(self) -> None:
        for key, (chat, thread) in list(self._live.items()):
            if not thread.is_alive():
                del self._live[key]
                self.finished.emit(key, chat.turn)
            self.advanced.emit(key, chat.turn)
        if not self._live:
            self._timer.stop()


def chat_threads_of(session: Session) -> ChatThreads:
    return session.findChild(ChatThreads) or ChatThreads(session)


class ConversationView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._chats = session, chat_threads_of(session)
        self._about: Ref | None = None
        self._saved = Conversation([], {})
        self._obstacle: ChatBlocker | None = None
        self._newest: Turn | None = None  # which is ahead of what was saved
        self._drafts: dict[Ref | None, str] = {}
        self._most = MOST_SHOWN
        self._empty = EmptyState("sparkles", "", "")
        self._earlier = button("Show earlier", kind="ghost", on_click=self._show_earlier)
        self._clear = button("Clear conversation", kind="ghost", on_click=self._ask_to_clear)
        above = row(self._earlier, STRETCH, self._clear, margins=(8, 0))
        self.transcript = TranscriptView(session, self, self._say, above)
        self.composer = ChatComposer(session)
        self.composer.submitted.connect(self._say)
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

    def _show_saved(self, found: tuple[Conversation, ChatBlocker | None]) -> None:
        self._saved, self._obstacle = found
        ended = {turn.id for turn in self._saved.turns if turn.state is not TurnState.WORKING}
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


def _read(about: Ref | None, most: int, store: Store) -> tuple[Conversation, ChatBlocker | None]:
    return read_conversation(store, about, most), chat_blocker(store, about)


def _invitation(about: Ref | None) -> tuple[str, str]:
    if about is None:
        return "Ask about your CRM", "Try “Which deals have gone quiet?” or “What is overdue?”"
    return f"Ask about this {about.kind.noun}", "Try “Where did we leave off?” or “What changed?”"
