"""Says why a list shows what it does, or nothing."""

from PySide6.QtWidgets import QFrame

from crm_desktop.domain.filters import Group
from crm_desktop.domain.records import RecordKind
from crm_desktop.ui.kit import STRETCH, ElidedLabel, EmptyState, button, column, divider, row
from crm_desktop.ui.lists.state import ListState

_BEGINNINGS = {
    RecordKind.CONTACT: (
        "users",
        "Import your mail, and everyone you have written to appears here.",
    ),
    RecordKind.COMPANY: (
        "building-2",
        "They are made from the domains of your contacts' addresses.",
    ),
    RecordKind.DEAL: ("handshake", "Add one with New, or import a spreadsheet of them."),
}


class Notice(QFrame):
    """The caption of chosen records, or a word about conditions that are not applied."""

    def __init__(self, state: ListState) -> None:
        super().__init__()
        self._state, self._text = state, ElidedLabel(role="strong")
        self._all = button("Show all", "x", "ghost", lambda: state.set(chosen=None))
        self.setProperty("surface", "panel")
        line = row(self._text, STRETCH, self._all, margins=(16, 0))
        self.setLayout(column((line, 1), divider(), spacing=0))
        self.setFixedHeight(37)

    def follow_state(self) -> None:
        state = self._state
        is_partial = any(c.field not in state.fields for c in state.layout.filter.conditions())
        warning = "A condition on an archived field is left out." if is_partial else ""
        self._text.setText(state.chosen.caption if state.chosen else warning)
        self._all.setVisible(bool(state.chosen))
        self.setHidden(not self._text.text())


class NoRows(EmptyState):
    def __init__(self, state: ListState) -> None:
        self._state = state
        self._widen = button("Clear search and filter", on_click=self._clear)
        run = state.session.command_wanted.emit
        self._import = button("Import files…", "upload", "primary", lambda: run("import"))
        super().__init__(_BEGINNINGS[state.kind][0], "", "", self._widen, self._import)

    def follow_state(self) -> None:
        state, plural = self._state, self._state.kind.value
        is_narrowed = bool(state.search or state.filter.parts)
        self._widen.setVisible(is_narrowed)
        self._import.setVisible(not (is_narrowed or state.archived or state.chosen))
        if state.search:
            self.set_text("Nothing matches", "Try fewer letters, or part of an address.")
        elif state.filter.parts:
            self.set_text("Nothing matches", "Loosen the filter, or join its conditions with “or”.")
        elif state.archived:
            self.set_text("Nothing is archived", f"Archived {plural} wait here to be restored.")
        elif state.chosen:
            self.set_text(f"No {plural} here", "Choose Show all to see the others.")
        else:
            self.set_text(f"No {plural} yet", _BEGINNINGS[state.kind][1])

    def _clear(self) -> None:
        self._state.arrange(search="")
        self._state.arrange(filter=Group())
