"""The builder: a chat that drafts a team agent. Typing @ tags a record."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from PySide6.QtWidgets import QLineEdit, QWidget

from crm_desktop.domain.ids import new_id
from crm_desktop.domain.records import Link, RecordKind
from crm_desktop.services.features.chat import Turn
from crm_desktop.services.features.model_settings import ChatBlocker, chat_blocker
from crm_desktop.ui.common.record_picker import RecordCompleter
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import column, row
from crm_desktop.ui.screens.chat.transcript import TranscriptView
from crm_desktop.ui.screens.chat.view import ChatComposer, chat_threads_of


@dataclass
class BuilderHistory:
    """The builder's chat about one agent. It lasts only while the window is open."""

    turns: list[Turn] = field(default_factory=list)
    tagged: list[Link] = field(default_factory=list)


BuilderHistories = defaultdict[UUID, BuilderHistory]


class BuilderView(QWidget):
    def __init__(
        self, session: Session, discussions: BuilderHistories, invitation: QWidget, hint: str
    ) -> None:
        """The invitation stands in for the conversation until something is said."""
        super().__init__()
        self._session, self._chats, self._invitation = session, chat_threads_of(session), invitation
        self._discussions = discussions
        self.agent_id = new_id()
        self._obstacle: ChatBlocker | None = None
        self._transcript = TranscriptView(session, self, self._say)
        self.composer = ChatComposer(session)
        self.composer.text.setPlaceholderText(hint)
        self.composer.text.textEdited.connect(self._notice_at_sign)
        self.composer.submitted.connect(self._say)
        self.composer.stopped.connect(self._stop)
        self.tagger = QLineEdit(placeholderText="Tag a contact, company or deal")
        self.tagger.hide()
        self.tagger.setAccessibleName("Record to tag")
        RecordCompleter(session, self.tagger, *RecordKind).picked.connect(self._tag)
        on_key(self.tagger, "Esc", self._stop_tagging)
        below = row(self.tagger, margins=(16, 0)), self.composer
        self.setLayout(column((invitation, 1), (self._transcript, 1), *below, spacing=0))
        self.setFocusProxy(self.composer)
        self._chats.advanced.connect(self._show_progress)
        LiveQuery(session, self, self._show_obstacle, partial(chat_blocker, about=None))
        self._draw()

    @property
    def is_busy(self) -> bool:
        return self._chats.turn(self.agent_id) is not None

    def show_agent(self, agent_id: UUID) -> None:
        self.agent_id, self._transcript.follows = agent_id, True
        self._draw()

    def _say(self, prompt: str) -> None:
        from crm_desktop.host.team_agents.builder import BuilderTurnRunner

        self._transcript.follows = True
        self.composer.setFocus()  # An answer that was picked is about to go.
        if not self.is_busy:
            so_far = self._discussions[self.agent_id]
            tagged, earlier = [link.ref.id for link in so_far.tagged], tuple(so_far.turns)
            chat = BuilderTurnRunner(self._session.store, self.agent_id, prompt, tagged, earlier)
            self._chats.start(self.agent_id, chat)

    def _show_progress(self, key: object) -> None:
        if key == self.agent_id:
            self._draw()

    def _stop(self) -> None:
        self._chats.stop(self.agent_id)

    def _notice_at_sign(self, text: str) -> None:
        before = self.composer.text.textCursor()
        before.movePosition(before.MoveOperation.Start, before.MoveMode.KeepAnchor)
        typed = before.selectedText()
        if typed.endswith("@") and not typed[-2:-1].strip():
            self.tagger.clear()
            self.tagger.show()
            self.tagger.setFocus()

    def _tag(self, link: Link) -> None:
        self._discussions[self.agent_id].tagged.append(link)
        self.composer.text.insertPlainText(f"{link.name} ")
        self._stop_tagging()

    def _stop_tagging(self) -> None:
        self.composer.text.setFocus()
        self.tagger.hide()

    def _show_obstacle(self, found: ChatBlocker | None) -> None:
        self._obstacle = found if found and found.remedy == "model" else None
        self._draw()

    def _draw(self) -> None:
        so_far = self._discussions[self.agent_id]
        live = self._chats.turn(self.agent_id)
        turns = [*so_far.turns, live] if live else so_far.turns
        self._transcript.show_turns(turns, {link.ref.id: link for link in so_far.tagged}, live)
        self._invitation.setVisible(not turns)
        self.composer.show_state(self._obstacle, is_busy=live is not None)
