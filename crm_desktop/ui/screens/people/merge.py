"""Merging records: the side-by-side comparison, its dialog, and the automatic-merge notice."""

from collections.abc import Callable, Sequence
from functools import partial
from uuid import UUID

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QGridLayout,
    QLayout,
    QLineEdit,
    QRadioButton,
    QSizePolicy,
    QWidget,
)

from crm_desktop.domain.records import Link, RecordKind, Ref
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.duplicates.auto_merge import AutoMerge, last_auto_merge, separate
from crm_desktop.services.crm.duplicates.merge import ComparedField, MergeComparison, compare, merge
from crm_desktop.services.crm.search.records import RecordHit, describe_record
from crm_desktop.ui.common.record_picker import RecordCompleter
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.display import display
from crm_desktop.ui.core.feature import PanelSection
from crm_desktop.ui.core.live_query import AlwaysLiveQuery, LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    Avatar,
    Dialog,
    ElidedLabel,
    KeyCap,
    LineItem,
    ago,
    button,
    clear,
    column,
    divider,
    label,
    row,
    scrolling,
)
from crm_desktop.ui.kit.text import Role

_TOP = Qt.AlignmentFlag.AlignTop
_NUMBERED = 9
_MOST_ELEMENTS = 6
_PROMISE = "Addresses, phones, tags, mail, notes, deals and facts of both are kept."
_DEAL_PROMISE = (
    "People, mail, notes, tags, documents and stage history of both are kept. One amount counts."
)


class ComparisonView(QWidget):
    ready = Signal(bool)

    def __init__(self, session: Session, keys_in: QWidget) -> None:
        super().__init__()
        self.comparison: MergeComparison | None = None
        self._pair: tuple[Ref, Ref] | None = None
        self._picks: dict[str, UUID] = {}
        self._choices: list[QButtonGroup] = []
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(10)
        for side in (1, 2):
            self._grid.setColumnStretch(side, 1)
        self._promise = label(_PROMISE, "caption", wrap=True)
        self.setLayout(column((scrolling(column(self._grid, STRETCH)), 1), self._promise))
        self._query = LiveQuery(session, self, self._show)
        on_key(keys_in, "S", self.swap)
        for number in range(_NUMBERED):
            on_key(keys_in, str(number + 1), partial(self._toggle, number))

    def show_pair(self, pair: tuple[Ref, Ref] | None) -> None:
        """The same two again, in either order, leave the founder's choices as they are."""
        if set(pair or ()) != set(self._pair or ()):
            self._picks = {}
            self._load(pair)

    def swap(self) -> None:
        if self._pair:
            self._load((self._pair[1], self._pair[0]))

    def merging(self) -> Callable[[Store], str] | None:
        """The merge to run, or None until both records are on screen."""
        if self.comparison is None:
            return None
        keep, other = (link.ref for link in self.comparison.records)
        shown = {
            line.field.key: (keep, other)[line.winner].id
            for line in self.comparison.lines
            if line.winner is not None and line.field.key not in self._picks
        }
        picks = dict(self._picks)
        return lambda store: merge(store, keep.kind, keep.id, other.id, picks, shown)

    def _load(self, pair: tuple[Ref, Ref] | None) -> None:
        self._pair, self.comparison = pair, None
        self.ready.emit(False)
        if pair is None:
            self._query.watch(None)
            self._show(None)
        else:
            keep, other = pair
            self._query.watch(partial(compare, kind=keep.kind, keep_id=keep.id, other_id=other.id))

    def _show(self, comparison: MergeComparison | None) -> None:
        self.comparison = comparison
        clear(self._grid)
        for group in self._choices:
            group.deleteLater()
        self._choices = []
        self._promise.setVisible(comparison is not None)
        if comparison:
            is_deal = comparison.records[0].ref.kind is RecordKind.DEAL
            self._promise.setText(_DEAL_PROMISE if is_deal else _PROMISE)
            for side, caption in enumerate(("Stays", "Is merged into it")):
                self._grid.addLayout(_heading(comparison.records[side], caption), 0, side + 1)
            self._grid.addWidget(divider(), 1, 0, 1, 3)
            for at, line in enumerate(comparison.lines, start=2):
                self._add_line(at, line, [link.ref.id for link in comparison.records])
        self.ready.emit(comparison is not None)

    def _add_line(self, at: int, line: ComparedField, ids: list[UUID]) -> None:
        is_choice = line.winner is not None
        cells = self._choice(line, ids) if is_choice else [_values(line, side) for side in (0, 1)]
        number = len(self._choices)
        key = KeyCap(str(number)) if is_choice and number <= _NUMBERED else None
        name = ElidedLabel(line.field.label, "secondary")
        name.setFixedWidth(96)
        self._grid.addLayout(row(name, key, STRETCH, spacing=4), at, 0, _TOP)
        for side, cell in enumerate(cells, start=1):
            self._grid.addLayout(cell, at, side)

    def _choice(self, line: ComparedField, ids: list[UUID]) -> list[QLayout]:
        self._choices.append(group := QButtonGroup(self))
        picked = self._picks.get(line.field.key)
        cells: list[QLayout] = []
        for side, record_id in enumerate(ids):
            text = display(line.field, line.values[side])
            option = _Option(text, f"{line.field.label}: {text}")
            option.setChecked(record_id == picked if picked else side == line.winner)
            group.addButton(option, side)
            cells.append(row((option, 1)))
        group.idClicked.connect(lambda side: self._picks.update({line.field.key: ids[side]}))
        return cells

    def _toggle(self, number: int) -> None:
        if self.comparison and number < len(self._choices):
            group = self._choices[number]
            group.button(1 - group.checkedId()).click()


class _Option(QRadioButton):
    """Its text is elided, so that a long value cannot widen the column."""

    def __init__(self, text: str, accessible_name: str) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(row((ElidedLabel(text), 1), margins=(24, 0, 0, 0)))

    def hitButton(self, point: QPoint) -> bool:
        return self.rect().contains(point)


def _heading(record: Link, caption: str) -> QLayout:
    lines = column(_shrinking(record.name, "strong"), _shrinking(caption, "caption"), spacing=0)
    return row(Avatar(record.name, 32), (lines, 1))


def _values(line: ComparedField, side: int) -> QLayout:
    values = line.values[side]
    texts = [display(line.field, value) for value in values[:_MOST_ELEMENTS]]
    if len(values) > _MOST_ELEMENTS:
        texts.append(f"and {len(values) - _MOST_ELEMENTS:,} more")
    labels = [_shrinking(text) for text in texts] or [_shrinking("—", "muted")]
    lines = column(*labels, spacing=4)
    lines.setAlignment(_TOP)
    return lines


def _shrinking(text: str, role: Role = "body") -> ElidedLabel:
    line = ElidedLabel(text, role)
    line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return line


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
        self._session.undo_toast_wanted.emit(label)
        self._session.record_wanted.emit(kept)
        self.accept()

    def _refused(self, reason: str) -> None:
        self._merge.setEnabled(True)
        self.show_error(reason)


class AutoMergeSection(PanelSection):
    kinds, place = (RecordKind.CONTACT, RecordKind.COMPANY), 70

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._ref: Ref | None = None
        self._line = row(spacing=0)
        self.setLayout(self._line)
        self._query = AlwaysLiveQuery(session, self, self._show)

    def show_record(self, ref: Ref | None) -> None:
        self._ref = ref
        self._show(None)
        self._query.watch(partial(last_auto_merge, record_id=ref.id) if ref else None)

    def _show(self, joined: AutoMerge | None) -> None:
        clear(self._line)
        self.setVisible(joined is not None)
        if joined:
            title, detail = f"Merged with {joined.known_as}", f"By the agent, {ago(joined.at)}"
            self._line.addWidget(LineItem("merge", title, detail, icon_role="agent"), 1)
            self._line.addWidget(button("Separate", kind="ghost", on_click=self._separate))

    def _separate(self) -> None:
        if self._ref:
            self.session.act(partial(separate, record_id=self._ref.id))
