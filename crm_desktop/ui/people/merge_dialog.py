"""Merges two chosen records, or one with another that is looked up by name."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.search.records import RecordHit, describe_record
from crm_desktop.ui.kit import Dialog
from crm_desktop.ui.people.comparison import ComparisonView
from crm_desktop.ui.record.picker import RecordCompleter
from crm_desktop.ui.session import Session


class MergeDialog(Dialog):
    def __init__(
        self, session: Session, parent: QWidget, kind: RecordKind, ids: Sequence[UUID]
    ) -> None:
        super().__init__(parent, f"Merge two {kind.value}", width=720)
        self._session, self._first = session, Ref(kind, ids[0])
        self.other = QLineEdit(placeholderText=f"Type the name of the other {kind.noun}")
        self.other.setAccessibleName(f"The other {kind.noun}")
        self.sides = ComparisonView(session, self)
        self.sides.setMinimumHeight(380)
        self.body.addWidget(self.other)
        self.body.addWidget(self.sides, 1)
        swap = self.add_button("Swap sides", "ghost", self.sides.swap)
        swap.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # S does it, and Enter is left to Merge
        self.add_cancel()
        self._merge = self.add_button("Merge", "primary", self._save)
        for each in (swap, self._merge):
            each.setEnabled(False)
            self.sides.ready.connect(each.setEnabled)
        RecordCompleter(session, self.other, kind).picked.connect(self._pick)
        if len(ids) == 2:
            self.other.hide()
            self.sides.show_pair((self._first, Ref(kind, ids[1])))
            self.sides.setFocus()  # Else Cancel has it, and takes Enter.
        else:
            session.read(self, partial(describe_record, ref=self._first), self._name)

    def _name(self, first: RecordHit | None) -> None:
        if first:
            self.set_title(f"Merge {first.name} with another {first.kind.noun}")

    def _pick(self, link: Link) -> None:
        is_same = link.ref == self._first
        self.show_error(f"That is the same {link.ref.kind.noun}. Pick another." if is_same else "")
        self.sides.show_pair(None if is_same else (self._first, link.ref))
        if not is_same:
            self.sides.setFocus()

    def _save(self) -> None:
        if (merging := self.sides.merging()) and self.sides.comparison:
            saved = partial(self._saved, self.sides.comparison.records[0].ref)
            self._merge.setEnabled(False)
            self._session.write(merging, saved, self._refused, self)

    def _saved(self, kept: Ref, label: str) -> None:
        self._session.did.emit(label)
        self._session.record_wanted.emit(kept)
        self.accept()

    def _refused(self, reason: str) -> None:
        self._merge.setEnabled(True)
        self.show_error(reason)
