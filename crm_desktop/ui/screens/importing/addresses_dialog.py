"""Edits the list of the founder's own addresses."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from crm_desktop.services.crm.mail.own_address_edits import my_addresses, set_my_addresses
from crm_desktop.ui.common.checklist import listed
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog, label

_WHY = "Mail from these is yours, and whoever you wrote to from them becomes a contact. One a line."


class AddressesDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Your addresses", label(_WHY, "secondary", wrap=True))
        self._session = session
        self.addresses = QPlainTextEdit(tabChangesFocus=True)
        self.addresses.setAccessibleName("Your addresses")
        self.addresses.setFixedHeight(120)
        self.body.addWidget(self.addresses)
        self.add_cancel()
        self.save = self.add_button("Save", "primary", self._save)
        self.save.setEnabled(False)
        on_key(self, "Ctrl+Return", self.save.click)
        session.read(self, my_addresses, self._show)

    def _show(self, addresses: frozenset[str]) -> None:
        self.addresses.setPlainText("\n".join(sorted(addresses)))
        self.save.setEnabled(True)

    def _save(self) -> None:
        typed = listed(self.addresses.toPlainText())
        self._session.write(
            partial(set_my_addresses, typed=typed), lambda _: self.accept(), self.show_error, self
        )
