"""The Ask page: the chat about the whole CRM, below the agent's open questions."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crm_desktop.domain.records import Link
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.chat import waiting_questions
from crm_desktop.ui.core.feature import Page
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, LineItem, PageHeader, clear, column, label, row
from crm_desktop.ui.screens.chat.view import ConversationView

_WIDEST = 760
_QUESTIONS_SHOWN = 3


class AskPage(Page):
    key = "ask"
    keys = ("Enter", "Send"), ("Shift+Enter", "Start a new line"), ("PgUp, PgDown", "Scroll")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.conversation = ConversationView(session)
        self.conversation.show_about(None)
        self._questions = column(spacing=0, margins=(8, 0))
        content = QWidget(maximumWidth=_WIDEST)
        content.setLayout(column(self._questions, (self.conversation, 1), spacing=0))
        centred = row(STRETCH, (content, 100), STRETCH, spacing=0)
        self.setLayout(column(PageHeader(self.title), (centred, 1), spacing=0))
        self.setFocusProxy(self.conversation)
        LiveQuery(session, self, self._show_questions, waiting_questions)

    @staticmethod
    def badge(store: Store) -> int:
        return len(waiting_questions(store))

    def _show_questions(self, questions: list[tuple[Link, str]]) -> None:
        clear(self._questions)
        if questions:
            heading = label(f"Questions for you · {len(questions)}", "section")
            self._questions.addLayout(row(heading, margins=(8, 12, 8, 4)))
        for link, question in questions[:_QUESTIONS_SHOWN]:
            answer = partial(self._answer, link)
            self._questions.addWidget(LineItem("reply", question, "", link.name, answer))

    def _answer(self, link: Link) -> None:
        self.session.record_wanted.emit(link.ref)
        self.session.commands.run("ask-agent")
