"""Where the founder types, or reads why the agent cannot answer and how to mend that."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from crm_desktop.services.core.agent_control import set_paused
from crm_desktop.services.features.models.setup import Obstacle
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Card, GrowingText, button, column, row
from crm_desktop.ui.screens.chat.transcript import plain

_LONGEST_PROMPT = 20_000


class Composer(QWidget):
    said = Signal(str)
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
        self._why = plain("", "secondary")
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

    def show_state(self, obstacle: Obstacle | None, *, is_busy: bool) -> None:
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
            self._session.said.emit(f"A message holds at most {_LONGEST_PROMPT:,} characters.")
        elif prompt and not self._is_busy and self._send_button.isEnabled():
            self.text.setText("")
            self.text.setFocus()
            self.said.emit(prompt)
