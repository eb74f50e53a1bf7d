"""The editor of addresses and domains, which handles shared and former ones."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from crm_desktop.domain.fields import Field, FieldInput
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.values import BadValue
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.records.addresses import add_address, disown_address
from crm_desktop.services.crm.records.edits import taken_by
from crm_desktop.services.crm.records.elements import KeyInUse
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
    Menu,
    button,
    clear,
    column,
    icon_button,
    label,
    row,
)
from crm_desktop.ui.screens.people.merge import MergeDialog
from crm_desktop.ui.screens.record.editors import TypedEditor, ValueLine
from crm_desktop.ui.screens.record.refused_edits import RefusedEdits


class AddressEditor(TypedEditor):
    def __init__(self, session: Session, field: Field, drafts: RefusedEdits) -> None:
        super().__init__(session, field, drafts)
        self._former: tuple[str, ...] = ()
        self._former_lines = column(spacing=0)
        self._remedies = row(spacing=4, margins=(8, 0, 0, 0))
        self.holder = column(spacing=0)
        for part in (self.holder, self._remedies, self._former_lines):
            self.body.addLayout(part)

    def show_values(self) -> None:
        super().show_values()
        if self.record.former_addresses != self._former:
            self._former = self.record.former_addresses
            clear(self._former_lines)
            for address in self._former:
                self._former_lines.addLayout(self._former_line(address))

    def add_line(self) -> None:
        super().add_line()
        self.lines[-1].edit.refusal_cleared.connect(partial(clear, self._remedies))

    def leave_record(self) -> None:
        super().leave_record()
        clear(self._remedies)

    def save(self, line: ValueLine, entry: FieldInput, typing: str) -> None:
        """Saves, but refuses a value that another record has until the founder confirms it."""
        ref, edit = self.record.ref, self.use_case(line, entry)
        found: list[KeyInUse] = []

        def edit_if_free(store: Store) -> object:
            if taken := taken_by(store, ref.kind, self.field, str(entry), besides=ref.id):
                found.append(taken)
                raise BadValue(taken.reason)
            return edit(store)

        def offer_remedies() -> None:
            if found:
                self._offer_remedies(found[0], line, partial(self.write, line, edit, typing))

        clear(self._remedies)
        self.write(line, edit_if_free, typing, offer_remedies)

    def _offer_remedies(self, taken: KeyInUse, line: ValueLine, write: Callable[[], None]) -> None:
        ref = self.record.ref

        def share() -> None:
            self.discard_typing(line)
            clear(self._remedies)
            write()

        def merge() -> None:
            self.discard_typing(line)
            clear(self._remedies)
            MergeDialog(self.session, self.window(), ref.kind, [ref.id, taken.owner.ref.id]).open()

        self._remedies.addLayout(
            row(
                button("Both use it", on_click=share),
                button("Merge…", on_click=merge),
                STRETCH,
                margins=(0, 4),
            )
        )

    def extend_menu(self, menu: Menu, value: str) -> None:
        super().extend_menu(menu, value)
        if self.record.ref.kind is RecordKind.CONTACT:
            menu.add("This was never theirs", self._act(disown_address, value), "circle-x")

    def _former_line(self, address: str) -> QLayout:
        more = icon_button("ellipsis", f"Actions for {address}")
        more.clicked.connect(lambda: self._offer_for_former(address, more))
        text = ElidedLabel(address, "muted")
        return row((text, 1), label("Former", "caption"), more, spacing=4, margins=(9, 0, 0, 0))

    def _offer_for_former(self, address: str, anchor: QWidget) -> None:
        menu = Menu(self)
        menu.add("Use it again", self._act(add_address, address), "undo-2")
        menu.add("This was never theirs", self._act(disown_address, address), "circle-x")
        menu.open_below(anchor)

    def _act(self, use_case: Callable[..., str], address: str) -> Callable[[], object]:
        bound = partial(use_case, contact_id=self.record.ref.id, address=address)
        return partial(self.session.act, bound)
