"""Describing an agent in words. Typing @ tags a record."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from crm_desktop.domain.ids import new_id
from crm_desktop.domain.records import Link, RecordKind
from crm_desktop.services.features.chat.turns import Turn
from crm_desktop.services.features.models.setup import Obstacle, obstacle
from crm_desktop.ui.common.record_picker import RecordCompleter
from crm_desktop.ui.core.background import Lane
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import column, row
from crm_desktop.ui.screens.chat.composer import Composer
from crm_desktop.ui.screens.chat.transcript import Transcript

if TYPE_CHECKING:
    from crm_desktop.host.team_agents.builder import Building


_FRAME_MS = 60


@dataclass
class Talk:
    turns: list[Turn] = field(default_factory=list)
    tagged: list[Link] = field(default_factory=list)
    live: "Building | None" = None


class Talks(QObject):
    advanced = Signal()
    answered = Signal(object)  # the agent's id

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._lane = session, Lane(self, "builder", 2)
        self.by_agent: defaultdict[UUID, Talk] = defaultdict(Talk)
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self.advanced)
        session.closing.connect(self._close)

    def say(self, agent_id: UUID, prompt: str) -> None:
        from crm_desktop.host.team_agents.builder import Building

        if (talk := self.by_agent[agent_id]).live:
            return

        def answered(turn: Turn) -> None:
            talk.turns.append(turn)
            talk.live = None
            if not any(each.live for each in self.by_agent.values()):
                self._timer.stop()
            self.advanced.emit()
            self.answered.emit(agent_id)

        tagged = [link.ref.id for link in talk.tagged]
        talk.live = Building(self._session.store, agent_id, prompt, tagged, tuple(talk.turns))
        self._lane.submit(self, talk.live.run, answered, self._session.said.emit)
        self._timer.start()

    def _close(self) -> None:
        for talk in self.by_agent.values():
            if talk.live:
                talk.live.stop()
        self._lane.close(finish_waiting=False)


class BuilderView(QWidget):
    def __init__(self, session: Session, talks: Talks, invitation: QWidget, hint: str) -> None:
        """The invitation stands in for the conversation until something is said."""
        super().__init__()
        self._session, self._talks, self._invitation = session, talks, invitation
        self.agent_id = new_id()
        self._obstacle: Obstacle | None = None
        self._transcript = Transcript(session, self, self._say)
        self.composer = Composer(session)
        self.composer.text.setPlaceholderText(hint)
        self.composer.text.textEdited.connect(self._notice_at_sign)
        self.composer.said.connect(self._say)
        self.composer.stopped.connect(self._stop)
        self.tagger = QLineEdit(placeholderText="Tag a contact, company or deal")
        self.tagger.hide()
        self.tagger.setAccessibleName("Record to tag")
        RecordCompleter(session, self.tagger, *RecordKind).picked.connect(self._tag)
        on_key(self.tagger, "Esc", self._stop_tagging)
        below = row(self.tagger, margins=(16, 0)), self.composer
        self.setLayout(column((invitation, 1), (self._transcript, 1), *below, spacing=0))
        self.setFocusProxy(self.composer)
        talks.advanced.connect(self._draw)
        settings = "device_settings", "preferences"
        LiveQuery(session, self, self._show_obstacle, partial(obstacle, about=None), settings)
        self._draw()

    def show_agent(self, agent_id: UUID) -> None:
        self.agent_id, self._transcript.follows = agent_id, True
        self._draw()

    def _say(self, prompt: str) -> None:
        self._transcript.follows = True
        self.composer.setFocus()  # An answer that was picked is about to go.
        self._talks.say(self.agent_id, prompt)
        self._draw()

    def _stop(self) -> None:
        if live := self._talks.by_agent[self.agent_id].live:
            live.stop()

    def _notice_at_sign(self, text: str) -> None:
        before = self.composer.text.textCursor()
        before.movePosition(before.MoveOperation.Start, before.MoveMode.KeepAnchor)
        typed = before.selectedText()
        if typed.endswith("@") and not typed[-2:-1].strip():
            self.tagger.clear()
            self.tagger.show()
            self.tagger.setFocus()

    def _tag(self, link: Link) -> None:
        self._talks.by_agent[self.agent_id].tagged.append(link)
        self.composer.text.insertPlainText(f"{link.name} ")
        self._stop_tagging()

    def _stop_tagging(self) -> None:
        self.composer.text.setFocus()
        self.tagger.hide()

    def _show_obstacle(self, found: Obstacle | None) -> None:
        self._obstacle = found if found and found.remedy == "model" else None
        self._draw()

    def _draw(self) -> None:
        talk = self._talks.by_agent[self.agent_id]
        live = talk.live.turn if talk.live else None
        turns = [*talk.turns, live] if live else talk.turns
        self._transcript.show_turns(turns, {link.ref.id: link for link in talk.tagged}, live)
        self._invitation.setVisible(not turns)
        self.composer.show_state(self._obstacle, is_busy=talk.live is not None)
