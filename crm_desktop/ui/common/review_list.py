"""The list of a review page. A decided row is removed at once, before the write ends."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelectionModel,
    QModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from crm_desktop.services.core.store import Store
from crm_desktop.ui import theme
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import chip_size, fill_rounded, paint_avatar, paint_chip
from crm_desktop.ui.kit.painting import Index, paint_at_right, paint_line

T = TypeVar("T")

_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_SELECTED = QStyle.StateFlag.State_Selected
_HOVERED = QStyle.StateFlag.State_MouseOver
_ROOT = QModelIndex()


class ReviewRow(NamedTuple):
    """The texts that a review list paints for one item."""

    key: Hashable
    title: str
    after_title: str
    detail: str
    aside: str = ""
    value: str = ""  # after the detail, which then is its caption
    is_company: bool = False
    chip: tuple[str, theme.Tone] | None = None  # before the aside

    @property
    def spoken(self) -> str:
        below = f"{self.detail} {self.value}".strip()
        chip = self.chip[0] if self.chip else ""
        return ", ".join(filter(None, (self.title, self.after_title, chip, below, self.aside)))


class ReviewList(QListView, Generic[T]):
    shown = Signal(int)  # how many rows there are now
    moved = Signal()

    def __init__(
        self,
        session: Session,
        page: QWidget,
        read: Callable[[Store], list[T]],
        review_row: Callable[[T], ReviewRow],
    ) -> None:
        super().__init__(uniformItemSizes=True)
        self._session, self._read, self._review_row = session, read, review_row
        self._decided: set[Hashable] = set()
        self.items: list[T] = []
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self._model))
        self.setAccessibleName(page.accessibleName())
        self.setMouseTracking(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.selectionModel().selectionChanged.connect(self.moved)
        on_key(page, "J", lambda: self._select(self.currentIndex().row() + 1))
        on_key(page, "K", lambda: self._select(self.currentIndex().row() - 1))
        self._query = LiveQuery(session, page, self._show, read)

    def current(self) -> T | None:
        return self.items[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def selected(self) -> list[T]:
        return [self.items[index.row()] for index in self.selectionModel().selectedRows()]

    def decide(self, items: Sequence[T], use_case: Callable[[Store], str]) -> None:
        keys = {self._review_row(item).key for item in items}
        if not keys:
            return

        def then(say: Callable[[str], object], text: str) -> None:
            self._decided -= keys
            self._query.watch(partial(self._read))  # a new query, so a run under way is dropped
            say(text)

        self._decided |= keys
        self._show(self.items)
        session = self._session
        session.write(
            use_case,
            partial(then, session.undo_toast_wanted.emit),
            partial(then, session.toast_wanted.emit),
            self,
        )

    def _show(self, items: list[T]) -> None:
        """Replaces the items, keeping the current row and the selection."""
        position, review_rows = self.currentIndex().row(), self._model.review_rows
        current = review_rows[position].key if position >= 0 else None
        selected = [self._review_row(item).key for item in self.selected()]
        self.items = [item for item in items if self._review_row(item).key not in self._decided]
        self._model.set_rows([self._review_row(item) for item in self.items])
        places = {review_row.key: at for at, review_row in enumerate(self._model.review_rows)}
        self.shown.emit(len(places))
        self._select(places.get(current, position))
        for key in places.keys() & selected:
            index = self._model.index(places[key])
            self.selectionModel().select(index, QItemSelectionModel.SelectionFlag.Select)

    def _select(self, position: int) -> None:
        if self.items:
            index = self._model.index(max(0, min(position, len(self.items) - 1)))
            self.selectionModel().setCurrentIndex(
                index, QItemSelectionModel.SelectionFlag.ClearAndSelect
            )


class _Model(QAbstractListModel):
    review_rows: Sequence[ReviewRow] = ()

    def set_rows(self, review_rows: list[ReviewRow]) -> None:
        self.beginResetModel()
        self.review_rows = review_rows
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.review_rows)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        return self.review_rows[index.row()].spoken if role == _DISPLAY else None


class _Painter(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(160, 56)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        review_row, colors = self._model.review_rows[index.row()], theme.colors()
        box = option.rect.adjusted(8, 2, -8, -2)
        if option.state & (_SELECTED | _HOVERED):
            fill = colors.selected if option.state & _SELECTED else colors.hover
            fill_rounded(painter, box, fill, 6)
        paint_avatar(
            painter,
            QRect(box.x() + 10, box.y() + 12, 28, 28),
            review_row.title,
            review_row.is_company,
        )
        top = QRect(box.x() + 48, box.y() + 8, box.width() - 58, 18)
        room = paint_at_right(painter, top, review_row.aside, colors.secondary)
        if review_row.chip:
            left = room.right() - chip_size(review_row.chip[0]).width()
            paint_chip(painter, room.adjusted(left - room.x(), 0, 0, 0), *review_row.chip)
            room.setRight(left - 8)
        taken = paint_line(painter, room, review_row.title, colors.text, bold=True)
        paint_line(
            painter, room.adjusted(taken + 6, 0, 0, 0), review_row.after_title, colors.secondary
        )
        below = top.translated(0, 18)
        taken = paint_line(painter, below, review_row.detail, colors.secondary)
        paint_line(
            painter, below.adjusted(taken and taken + 5, 0, 0, 0), review_row.value, colors.text
        )
