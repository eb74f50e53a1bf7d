"""Fields that are typed: one line, or a line for each element of a list."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

from crm_desktop.domain.fields import Entry, Field, FieldType
from crm_desktop.services.records.detail import Value
from crm_desktop.services.records.edits import edit_element, make_primary, set_field
from crm_desktop.services.store import Store
from crm_desktop.ui.kit import Menu
from crm_desktop.ui.record.drafts import Draft, Drafts, Place
from crm_desktop.ui.record.editors.base import FieldEditor
from crm_desktop.ui.record.editors.line import ValueLine
from crm_desktop.ui.session import Session


class TypedEditor(FieldEditor):
    def __init__(self, session: Session, field: Field, drafts: Drafts) -> None:
        super().__init__(session, field)
        self._drafts = drafts
        self._blank: ValueLine | None = None  # the line that adds to a list
        self.lines: list[ValueLine] = []
        self.holder: QLayout = self.body

    def held(self) -> list[Value]:
        """The values that get a line."""
        return list(self.record.values[self.field.key])

    def show_values(self) -> None:
        drafts = self._drafts.of(self.record.ref.id, self.field.key)
        is_adding = self._blank is not None and self._blank.edit.is_dirty()
        self._show_lines(with_blank=is_adding or (self.field.is_list and "" in drafts))
        for line in self.lines:
            draft = drafts.pop(self._place(line).element, None)
            if draft and not line.edit.is_dirty():
                line.edit.restore(*draft)

    def start_adding(self) -> None:
        self._show_lines(with_blank=True)
        self.lines[len(self.held())].setFocus()

    def save_typing(self) -> None:
        for line in self.lines:
            line.edit.commit()

    def leave_record(self) -> None:
        self.save_typing()
        for line in self.lines:
            if not line.edit.error.isHidden():
                self._say_kept(self.record.name, line.edit.error.text())
            line.edit.revert()

    def has_refused_typing(self) -> bool:
        return any(line.edit.error.isVisible() for line in self.lines)

    def _show_lines(self, *, with_blank: bool) -> None:
        held = self.held()
        values = [*held, Value(None)] if with_blank or not held else held
        while len(self.lines) < len(values):
            self.add_line()
        if self._blank and self._blank.edit.is_dirty() and with_blank:
            self._move_line(self._blank, len(held))
        for at, line in enumerate(self.lines):
            line.show_value(values[at] if at < len(values) else Value(None))
            line.setVisible(at < len(values))
        self._blank = self.lines[len(held)] if self.field.is_list and values != held else None
        self.setFocusProxy(self.lines[0])

    def add_line(self) -> None:
        self.lines.append(line := ValueLine(self.session, self.field))
        line.entered.connect(partial(self.save, line))
        line.menu_wanted.connect(partial(self._offer, line))
        line.edit.reconsidered.connect(lambda: self._drafts.drop(self._place(line)))
        self.holder.addWidget(line)

    def _move_line(self, line: ValueLine, to: int) -> None:
        """The list grew or shrank meanwhile, and the typing must not become another element's."""
        if self.lines[to] is not line:
            self.lines.remove(line)
            self.lines.insert(to, line)
            assert isinstance(self.holder, QBoxLayout)
            self.holder.removeWidget(line)
            self.holder.insertWidget(to, line)

    def _place(self, line: ValueLine) -> Place:
        element = line.held.value if self.field.is_list else None
        return Place(self.record.ref.id, self.field.key, element or "")

    def save(self, line: ValueLine, entry: Entry, typing: str) -> None:
        self.write(line, self.use_case(line, entry), typing)

    def write(
        self,
        line: ValueLine,
        use_case: Callable[[Store], object],
        typing: str,
        on_error_shown: Callable[[], object] = lambda: None,
    ) -> None:
        record, place = self.record, self._place(line)

        def refused(reason: str) -> None:
            self._drafts.keep(place, Draft(typing, reason))
            if self._place(line) == place and line.isVisible():
                line.edit.show_error(reason)
                on_error_shown()
            else:
                self._say_kept(record.name, reason)
                self.saved.emit()

        self.session.write(use_case, lambda _: self.saved.emit(), refused, self)

    def use_case(self, line: ValueLine, entry: Entry) -> Callable[[Store], object]:
        ref, field, element = self.record.ref, self.field, self._place(line).element
        if field.is_list:
            return partial(edit_element, ref=ref, field=field, old=element, text=str(entry))
        return partial(set_field, kind=ref.kind, ids=[ref.id], field=field, entry=entry)

    def _say_kept(self, name: str, reason: str) -> None:
        self.session.said.emit(f"Not saved: {reason} What you typed waits on {name}.")

    def _offer(self, line: ValueLine, anchor: QWidget) -> None:
        menu, value = Menu(self), line.held.value
        menu.add("Copy", partial(QGuiApplication.clipboard().setText, value), "copy")
        if line is not self.lines[0]:
            promote = partial(make_primary, ref=self.record.ref, field=self.field, value=value)
            title = "Move to the top" if self.field.type is FieldType.URL else "Make primary"
            menu.add(title, partial(self.session.act, promote), "arrow-up")
        self.extend_menu(menu, value)
        menu.open_below(anchor)

    def extend_menu(self, menu: Menu, value: str) -> None:
        menu.add("Remove", partial(self.remove, value), "trash-2")

    def discard_typing(self, line: ValueLine) -> None:
        self._drafts.drop(self._place(line))
        line.edit.revert()

    def remove(self, element: str) -> None:
        ref, field = self.record.ref, self.field
        self._drafts.drop(Place(ref.id, field.key, element))
        for line in self.lines:
            if line.held.value == element:
                line.edit.revert()
        self.session.act(partial(edit_element, ref=ref, field=field, old=element, text=""))
