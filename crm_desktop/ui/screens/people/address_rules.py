"""Settings: the addresses and domains that are kept out, private or ignored."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.purge.address_rules import (
    AddressRule,
    add_rules,
    list_rules,
    remove_rules,
)
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.feature import SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, ErrorLine, button, column, label, row
from crm_desktop.ui.screens.people.purge_dialog import keep_out

_WORDING = {
    AddressRuleKind.KEEP_OUT: (
        "Kept out",
        "Their mail is never imported, and no file makes them a contact.",
    ),
    AddressRuleKind.PRIVATE: (
        "Private",
        "You see them as usual. They and their mail are withheld from hosted models, "
        "web sources, MCP and Slack.",
    ),
    AddressRuleKind.IGNORED: (
        "Ignored",
        "Left off “Not yet contacts”. Their mail is still stored.",
    ),
}
_MOST_ROWS_IN_VIEW = 6


class RulesSection(SettingsSection):
    key, title, icon = "rules", "Keep out and private", "lock"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.lists = {rule: RuleList(session, rule) for rule in AddressRuleKind}
        covers = label(
            "A rule for a domain covers everyone there, subdomains included.",
            "secondary",
            wrap=True,
        )
        self.setLayout(column(covers, *self.lists.values(), spacing=24))
        LiveQuery(session, self, self._show, list_rules)

    def _show(self, rules: list[AddressRule]) -> None:
        for rule, view in self.lists.items():
            view.show_values([each.value for each in rules if each.rule is rule])


class RuleList(QWidget):
    def __init__(self, session: Session, rule: AddressRuleKind) -> None:
        super().__init__()
        self._session, self._rule = session, rule
        title, meaning = _WORDING[rule]
        self.entry = QLineEdit(placeholderText="name@example.com or example.com")
        self.entry.setAccessibleName(f"{title}: an address or a domain to add")
        self._refusal = ErrorLine()
        self.values = QListWidget()
        self.values.setUniformItemSizes(True)
        self.values.setAccessibleName(title)
        self.values.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self._remove = button("Remove selected", "x", on_click=self._remove_selected)
        self._remove.setEnabled(False)
        adding = QWidget()
        adding.setLayout(row((self.entry, 1), button("Add", "plus", on_click=self._add)))
        heading = label(title, "strong"), label(meaning, "secondary", wrap=True)
        listed = self.values, row(self._remove, STRETCH)
        self.setLayout(column(*heading, adding, self._refusal, *listed, spacing=6))
        adding.setVisible(rule is not AddressRuleKind.IGNORED)
        self.values.hide()
        self._remove.hide()
        self.entry.returnPressed.connect(self._add)
        self.entry.textEdited.connect(lambda: self._refusal.say(""))
        self.values.itemSelectionChanged.connect(
            lambda: self._remove.setEnabled(bool(self.values.selectedItems()))
        )
        on_key(self.values, "Delete, Backspace", self._remove_selected)

    def show_values(self, values: list[str]) -> None:
        self.values.clear()
        self.values.addItems(values)
        rows = min(len(values), _MOST_ROWS_IN_VIEW)
        self.values.setFixedHeight(rows * max(self.values.sizeHintForRow(0), 0) + 8)
        for each in (self.values, self._remove):
            each.setVisible(bool(values))
        self.setHidden(self._rule is AddressRuleKind.IGNORED and not values)

    def _add(self) -> None:
        typed = self.entry.text().replace(",", " ").split()
        if self._rule is AddressRuleKind.KEEP_OUT:
            keep_out(self._session, self, typed, self.entry.clear, self._refusal.say)
        else:
            adding = partial(add_rules, rule=self._rule, typed=typed)
            self._session.write(adding, self._added, self._refusal.say, self)

    def _added(self, label: str) -> None:
        self.entry.clear()
        self._session.undo_toast_wanted.emit(label)

    def _remove_selected(self) -> None:
        if rules := [AddressRule(item.text(), self._rule) for item in self.values.selectedItems()]:
            self._session.act(partial(remove_rules, rules=rules))
