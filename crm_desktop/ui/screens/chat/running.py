"""The answers that a model is writing now, in chats and in the team agent builder."""

import threading
from collections.abc import Hashable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from crm_desktop.domain.records import Ref
from crm_desktop.services.features.chat.turns import Turn
from crm_desktop.ui.core.session import Session

if TYPE_CHECKING:
    from crm_desktop.host.model.chat import Talk

_FRAME_MS = 60
_GRACE_SECONDS = 5


class Chats(QObject):
    """Runs each turn on a thread, and polls it, so that no other thread ever touches Qt.

    A chat's key is what it is about: a record, None for the whole CRM, or a team agent's id.
    """

    advanced = Signal(object, object)  # the key, and the turn so far
    finished = Signal(object, object)  # the key, and the whole turn

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._store = session.store
        self._live: dict[Hashable, tuple[Talk, threading.Thread]] = {}
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._poll)
        session.closing.connect(self._stop_all)

    def turn(self, key: Hashable) -> Turn | None:
        """The one that is being answered."""
        return self._live[key][0].turn if key in self._live else None

    def ask(self, about: Ref | None, prompt: str) -> None:
        from crm_desktop.host.model.chat import Chat

        self.start(about, Chat(self._store, about, prompt))

    def start(self, key: Hashable, chat: "Talk") -> None:
        thread = threading.Thread(target=chat.run, name="conversation", daemon=True)
        self._live[key] = chat, thread
        thread.start()
        self._timer.start()
        self._poll()

    def stop(self, key: Hashable) -> None:
        if key in self._live:
            self._live[key][0].stop()

    def _stop_all(self) -> None:
        """Each saves what it has said so far, which it needs the store for."""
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


def chats_of(session: Session) -> Chats:
    return session.findChild(Chats) or Chats(session)
