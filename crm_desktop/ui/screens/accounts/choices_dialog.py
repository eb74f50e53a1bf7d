"""The dialog that chooses what to fetch from an account, at first or later."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import cast

from PySide6.QtCore import QDate, QSize, Qt
from PySide6.QtWidgets import QComboBox, QLayout, QLineEdit, QListWidgetItem, QWidget

from crm_desktop.accounts.provider import AccountFolder, AccountOptions, AccountProvider
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import AccountChoices
from crm_desktop.services.features.accounts.connecting import (
    AccountAddresses,
    read_account_addresses,
    set_account_addresses,
)
from crm_desktop.ui.common.checklist import ALWAYS_EXCLUDED_NOTE, FramedChecklist, split_addresses
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import DateField, Dialog, FormField, column, label, row

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_SPANS = {
    "Everything": None,
    "The last 3 months": 92,
    "The last year": 366,
    "The last 3 years": 1096,
}
_FROM_A_DAY = "Since a date"
_ROW, _FRAME = 28, 10
_ROWS_IN_VIEW = 5.5  # The half shows that there are more.


class AccountChoicesDialog(Dialog):
    """`save` returns what to tell the founder. `before` is given for a connected account."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        provider: AccountProvider,
        name: str,
        offer: AccountOptions,
        save: Callable[[Store, AccountChoices], str],
        before: AccountChoices | None = None,
    ) -> None:
        super().__init__(parent, f"What comes in from {name}", width=520)
        self._session, self._save, self._before = session, save, before or AccountChoices()
        self._proposed = () if before else offer.addresses
        self._people: AccountAddresses | None = None
        self.parts = _FolderChecklist(offer.parts, self._before.without)
        self.span, self.since = QComboBox(), DateField("Since")
        self.own, self.kept_out = QLineEdit(), QLineEdit()
        self.kept_out.setPlaceholderText("family.example, doctor@clinic.example")
        is_mail = provider.noun == "message"
        if offer.parts:
            note = ALWAYS_EXCLUDED_NOTE if is_mail else ""
            self.body.addLayout(_field(provider.parts_caption, self.parts, note))
        self.body.addWidget(FormField("How far back", self._history()))
        who = "you wrote to from them" if is_mail else "else whom you have met"
        own_note = f"Everyone {who} becomes a contact."
        self.body.addLayout(_field("Your addresses", self.own, own_note))
        out_note = "Addresses or domains. They are kept out of every account and import."
        self.body.addLayout(_field("Keep out", self.kept_out, out_note))
        if before:
            self.body.addWidget(label("What has already come in stays.", "secondary"))
        self.add_cancel()
        self.start = self.add_button("Save" if before else "Connect", "primary", self._confirm)
        self.start.setEnabled(False)
        session.read(self, read_account_addresses, self._show_people, self.show_error)

    def _history(self) -> QWidget:
        self.span.setAccessibleName("How far back")
        self.span.addItems([*_SPANS, _FROM_A_DAY])
        self.span.currentTextChanged.connect(lambda s: self.since.setVisible(s == _FROM_A_DAY))
        both = QWidget()
        both.setLayout(row((self.span, 1), (self.since, 1)))
        self.since.hide()
        self.since.setDate(QDate.currentDate().addYears(-1))
        if since := self._before.since:
            self.since.setDate(QDate(since.year, since.month, since.day))
            self.span.setCurrentText(_FROM_A_DAY)
        return both

    def _show_people(self, people: AccountAddresses) -> None:
        self._people = people
        self.own.setText(", ".join(dict.fromkeys([*self._proposed, *people.own])))
        self.kept_out.setText(", ".join(people.kept_out))
        self.start.setEnabled(True)

    def _confirm(self) -> None:
        without = self._before.without - self.parts.offered() | self.parts.unticked()
        choices, save = AccountChoices(without, self._since()), self._save
        shown, wanted = (
            self._people,
            AccountAddresses(
                split_addresses(self.own.text()), split_addresses(self.kept_out.text())
            ),
        )
        assert shown

        def write(store: Store) -> str:
            set_account_addresses(store, shown, wanted)  # First, so that no one slips in meanwhile.
            return save(store, choices)

        self.start.setEnabled(False)
        self._session.write(write, self._finish, self._refuse, self)

    def _since(self) -> date | None:
        if self.span.currentText() == _FROM_A_DAY:
            return cast("date", self.since.date().toPython())
        days = _SPANS[self.span.currentText()]
        return cast("date", QDate.currentDate().toPython()) - timedelta(days) if days else None

    def _finish(self, outcome: str) -> None:
        self.accept()
        self._session.page_wanted.emit("settings", "accounts")
        self._session.toast_wanted.emit(outcome)

    def _refuse(self, cause: str) -> None:
        self.start.setEnabled(True)
        self.show_error(cause)


class _FolderChecklist(FramedChecklist):
    """The folder checklist. Unticking a folder unticks its subfolders."""

    def __init__(self, parts: tuple[AccountFolder, ...], without: frozenset[str]) -> None:
        super().__init__(round(_ROW * min(len(parts), _ROWS_IN_VIEW)) + _FRAME)
        self._items = {part: QListWidgetItem(part.name, self) for part in parts}
        for part, item in self._items.items():
            item.setSizeHint(QSize(0, _ROW))  # They are laid out before the stylesheet applies.
            item.setCheckState(_UNCHECKED if part.key in without else _CHECKED)
        self.itemChanged.connect(self._follow)
        for item in self._items.values():
            if item.checkState() == _UNCHECKED:
                self._follow(item)

    def offered(self) -> frozenset[str]:
        return frozenset(part.key for part in self._items)

    def unticked(self) -> frozenset[str]:
        return frozenset(p.key for p, i in self._items.items() if i.checkState() == _UNCHECKED)

    def _follow(self, outer: QListWidgetItem) -> None:
        state, enabled = outer.checkState(), Qt.ItemFlag.ItemIsEnabled
        for part, item in self._items.items():
            if part.name.startswith(f"{outer.text()}/"):
                item.setCheckState(state)
                item.setFlags(
                    item.flags() | enabled if state == _CHECKED else item.flags() & ~enabled
                )


def _field(caption: str, editor: QWidget, note: str) -> QLayout:
    return column(FormField(caption, editor), label(note, "caption") if note else None, spacing=2)
