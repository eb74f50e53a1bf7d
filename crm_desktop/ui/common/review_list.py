"""A list to work through from the keyboard. A decided row goes at once, before it is saved."""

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
from crm_desktop.ui.kit import fill_rounded, paint_avatar
from crm_desktop.ui.kit.painting import Index, paint_at_right, paint_line

T = TypeVar("T")

_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_SELECTED = QStyle.StateFlag.State_Selected
_HOVERED = QStyle.StateFlag.State_MouseOver
_ROOT = QModelIndex()


class Face(NamedTuple):
    """How an item shows."""

    key: Hashable
    title: str
    after_title: str
    detail: str
    aside: str = ""
    value: str = ""  # after the detail, which then is its caption
    is_company: bool = False

    @property
    def spoken(self) -> str:
        below = f"{self.detail} {self.value}".strip()
        return ", ".join(filter(None, (self.title, self.after_title, below, self.aside)))


class ReviewList(QListView, Generic[T]):
    shown = Signal(int)  # how many rows there are now
    moved = Signal()

    def __init__(
        self,
        session: Session,
        page: QWidget,
        read: Callable[[Store], list[T]],
        face: Callable[[T], Face],
    ) -> None:
        super().__init__(uniformItemSizes=True)
        self._session, self._read, self._face = session, read, face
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
        keys = {self._face(item).key for item in items}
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
            use_case, partial(then, session.did.emit), partial(then, session.said.emit), self
        )

    def _show(self, items: list[T]) -> None:
        """Keeps the place and the selection."""
        position, faces = self.currentIndex().row(), self._model.faces
        current = faces[position].key if position >= 0 else None
        selected = [self._face(item).key for item in self.selected()]
        self.items = [item for item in items if self._face(item).key not in self._decided]
        self._model.set_faces([self._face(item) for item in self.items])
        places = {face.key: at for at, face in enumerate(self._model.faces)}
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
    faces: Sequence[Face] = ()

    def set_faces(self, faces: list[Face]) -> None:
        self.beginResetModel()
        self.faces = faces
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.faces)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        return self.faces[index.row()].spoken if role == _DISPLAY else None


class _Painter(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(160, 56)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        face, colors = self._model.faces[index.row()], theme.colors()
        box = option.rect.adjusted(8, 2, -8, -2)
        if option.state & (_SELECTED | _HOVERED):
            fill = colors.selected if option.state & _SELECTED else colors.hover
            fill_rounded(painter, box, fill, 6)
        paint_avatar(
            painter, QRect(box.x() + 10, box.y() + 12, 28, 28), face.title, face.is_company
        )
        top = QRect(box.x() + 48, box.y() + 8, box.width() - 58, 18)
        room = paint_at_right(painter, top, face.aside, colors.secondary)
        taken = paint_line(painter, room, face.title, colors.text, bold=True)
        paint_line(painter, room.adjusted(taken + 6, 0, 0, 0), face.after_title, colors.secondary)
        below = top.translated(0, 18)
        taken = paint_line(painter, below, face.detail, colors.secondary)
        paint_line(painter, below.adjusted(taken + 5, 0, 0, 0), face.value, colors.text)
