"""The workspace profile on the Agent page, and its editor."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from crm_desktop.services.agent.profile import Profile, discard_draft, read_profile, set_profile
from crm_desktop.ui.commands import on_key
from crm_desktop.ui.kit import STRETCH, Card, Dialog, Glyph, button, column, label, row
from crm_desktop.ui.live_query import LiveQuery
from crm_desktop.ui.session import Session

_TITLE = "What you sell, and to whom"
_BLANK = "Say it in a few sentences, and research will look for what matters to you."
_HINT = (
    "Any model that you turn on reads this before it researches anyone. The agent never changes "
    "your words. Leave it blank to go back to its draft."
)
_DRAFT = "The agent's draft. No model reads it until you accept it."
_PRIVATE_DRAFT = f"{_DRAFT} It may mention private records."


class ProfileCard(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._profile = session, Profile("", "")
        self._text, self._draft = (label(role="secondary", wrap=True) for _ in range(2))
        self._whose = label(role="caption", wrap=True)
        self._discard = button("Discard", kind="ghost", on_click=self._discard_draft)
        accept = button("Accept the draft", "check", on_click=self._accept_draft)
        self._offer = QWidget()
        choices = row((self._whose, 1), self._discard, accept)
        self._offer.setLayout(column(4, self._draft, choices, spacing=4))
        self._offer.hide()
        edit = button("Edit…", "pencil", "ghost", self._edit)
        edit.setAccessibleName("Edit the workspace profile")
        title = row(label(_TITLE, "strong"), STRETCH, edit)
        mark = column(4, Glyph("quote", size=20), STRETCH, spacing=0)
        words = column(title, self._text, self._offer, spacing=0)
        self.setLayout(column(Card(row(mark, (words, 1), spacing=12), margins=(16, 8, 8, 14))))
        LiveQuery(session, self, self._show, read_profile, ("preferences",))

    def _show(self, profile: Profile) -> None:
        self._profile = profile
        self._text.setText(profile.own or _BLANK)
        self._text.setVisible(bool(profile.own or not profile.draft))
        self._draft.setText(f"“{profile.draft}”")
        self._whose.setText(_PRIVATE_DRAFT if profile.draft_may_be_private else _DRAFT)
        self._discard.setVisible(bool(profile.own))
        self._offer.setVisible(bool(profile.draft))

    def _edit(self) -> None:
        ProfileDialog(self._session, self, self._profile.own or self._profile.draft).open()

    def _accept_draft(self) -> None:
        self._session.write(partial(set_profile, text=self._profile.draft), self._session.did.emit)

    def _discard_draft(self) -> None:
        self._session.write(discard_draft, self._session.did.emit)


class ProfileDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, text: str) -> None:
        self.editor = QPlainTextEdit(text, tabChangesFocus=True)
        self.editor.setAccessibleName(_TITLE)
        self.editor.setFixedHeight(160)
        super().__init__(
            parent, _TITLE, label(_HINT, "secondary", wrap=True), self.editor, width=520
        )
        self._session = session
        self.add_cancel()
        self.add_button("Save", "primary", self._save)
        on_key(self, "Ctrl+Return", self._save)

    def _save(self) -> None:
        saving = partial(set_profile, text=self.editor.toPlainText())
        self._session.write(saving, self._saved, self.show_error, self)

    def _saved(self, said: str) -> None:
        self._session.did.emit(said)
        self.accept()
