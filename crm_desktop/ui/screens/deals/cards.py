"""The cards of one column: their model, and how they are painted."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QObject,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QCursor, QDrag, QFocusEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from crm_desktop.domain.dates import today
from crm_desktop.domain.money import short_money
from crm_desktop.domain.pipelines import DealOutcome, NextStep, NextStepKind, Stage
from crm_desktop.services.crm.deals.board import DealCard
from crm_desktop.ui import theme
from crm_desktop.ui.core.display import time_spent
from crm_desktop.ui.kit import ago, fill_rounded, paint_avatar, short_date, tooltip_markup
from crm_desktop.ui.kit.painting import Index, paint_at_right, paint_line

_HEIGHT, _GAP, _LINE = 80, 6, 20
_ROOM_FOR_A_DAY = 170  # A narrower card needs the whole line for its next step.
_NAME, _SPOKEN = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled
_STATE = QStyle.StateFlag

DEALS_MIME = "application/x-crm-desktop-deals"

_SELECT = QItemSelectionModel.SelectionFlag

NO_NEXT_STEP = "No next step"
# The icon and the name of each kind.
NEXT_STEPS = {
    NextStepKind.TASK: ("square-check", "Task"),
    NextStepKind.MEETING: ("calendar", "Meeting"),
    NextStepKind.OUR_PROMISE: ("arrow-up-right", "You promised"),
    NextStepKind.THEIR_PROMISE: ("arrow-down-left", "They promised"),
}


def step_caption(step: NextStep) -> str:
    _, kind = NEXT_STEPS[step.kind]
    return f"{kind} · {short_date(step.day)}" if step.day else kind


class CardModel(QStringListModel):
    """A QStringListModel, so that Qt counts the rows: a view asks once per row in a layout."""

    def __init__(self, parent: QObject, stage: Stage) -> None:
        super().__init__(parent)
        self.stage = stage
        self.cards: Sequence[DealCard] = ()

    def set_cards(self, cards: Sequence[DealCard]) -> None:
        self.cards = cards
        self.setStringList([""] * len(cards))

    def row_of(self, deal_id: UUID | None) -> int | None:
        return next((row for row, card in enumerate(self.cards) if card.id == deal_id), None)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Index, role: int = _NAME) -> Any:
        if not 0 <= index.row() < len(self.cards):
            return None
        card = self.cards[index.row()]
        if role == _SPOKEN:
            return ", ".join(self._facts(card))
        if role == _TOOLTIP:
            return tooltip_markup("\n".join(self._facts(card)))
        return card.name if role == _NAME else None

    def is_overdue(self, card: DealCard) -> bool:
        due = card.close_date if self.stage.outcome is DealOutcome.OPEN else None
        return due is not None and due < today()

    def _facts(self, card: DealCard) -> list[str]:
        closes = "Overdue since" if self.is_overdue(card) else "Close date"
        facts = (
            card.name,
            card.company,
            short_money(card.amount) if card.amount else None,
            "No rate yet" if card.lacks_rate else None,
            f"{closes}: {short_date(card.close_date)}" if card.close_date else None,
            f"In {self.stage.name} for {time_spent(card.stage_since)}",
            card.close_reason,
            f"{step_caption(card.next_step)}: {card.next_step.text}" if card.next_step else None,
            f"Your mail suggests: {card.suggestion}" if card.suggestion else None,
        )
        return [fact for fact in facts if fact]


class CardDelegate(QStyledItemDelegate):
    def __init__(self, model: CardModel) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        is_open = self._model.stage.outcome is DealOutcome.OPEN
        return QSize(0, _HEIGHT + _GAP + (_LINE if is_open else 0))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        box, colors = option.rect.adjusted(0, 0, 0, -_GAP), theme.colors()
        is_selected = bool(option.state & _STATE.State_Selected)
        edge = colors.disabled if option.state & _STATE.State_MouseOver else colors.border
        fill = colors.selected if is_selected else colors.raised
        fill_rounded(painter, box, colors.link if option.state & _STATE.State_HasFocus else edge, 8)
        fill_rounded(painter, box.adjusted(1, 1, -1, -1), fill, 7)
        painter.save()
        line = QRect(box.x() + 10, box.y() + 8, box.width() - 20, _LINE)
        self._paint_lines(painter, line, self._model.cards[index.row()])
        painter.restore()

    def _paint_lines(self, painter: QPainter, line: QRect, card: DealCard) -> None:
        colors = theme.colors()
        title = line.adjusted(0, 0, -18 if card.suggestion else 0, 0)
        paint_line(painter, title, card.name, colors.text, bold=True)
        if card.suggestion:
            mark = QRect(line.right() - 13, line.y() + 3, 14, 14)
            theme.icon("sparkles", "agent").paint(painter, mark)

        line.translate(0, _LINE + 1)
        room = paint_at_right(painter, line, self._age(card), colors.secondary, 11)
        if card.company:
            paint_avatar(painter, QRect(room.x(), room.y() + 3, 14, 14), card.company, square=True)
            paint_line(painter, room.adjusted(19, 0, 0, 0), card.company, colors.secondary, 12)

        line.translate(0, _LINE + 2)
        amount = short_money(card.amount) if card.amount else "No amount"
        taken = paint_line(painter, line, amount, colors.text if card.amount else colors.secondary)
        aside, ink = self._aside(card)
        rest = line.adjusted(taken + 8, 0, 0, 0)
        paint_at_right(painter, rest, aside, ink)

        if self._model.stage.outcome is DealOutcome.OPEN:
            self._paint_next_step(painter, line.translated(0, _LINE + 1), card.next_step)

    def _paint_next_step(self, painter: QPainter, line: QRect, step: NextStep | None) -> None:
        colors = theme.colors()
        if not step:
            paint_line(painter, line, NO_NEXT_STEP, colors.secondary, 12)
            return
        is_late = step.day is not None and step.day < today()
        icon = theme.icon(NEXT_STEPS[step.kind][0], "danger" if is_late else "secondary")
        icon.paint(painter, QRect(line.x(), line.y() + 3, 14, 14))
        if step.day and line.width() >= _ROOM_FOR_A_DAY:
            ink = colors.danger if is_late else colors.secondary
            line = paint_at_right(painter, line, short_date(step.day), ink, 11)
        paint_line(painter, line.adjusted(19, 0, 0, 0), step.text, colors.text, 12)

    def _age(self, card: DealCard) -> str:
        since = card.stage_since.astimezone()
        if self._model.stage.outcome is not DealOutcome.OPEN:
            return ago(since)
        days = (datetime.now().astimezone() - since).days
        return f"{days} d" if days > 0 else ""

    def _aside(self, card: DealCard) -> tuple[str, QColor]:
        colors = theme.colors()
        if card.lacks_rate:
            return "No rate", colors.warning
        if self._model.stage.outcome is not DealOutcome.OPEN:
            return card.close_reason or "", colors.secondary
        if self._model.is_overdue(card):
            return "Overdue", colors.danger
        return short_date(card.close_date) if card.close_date else "", colors.secondary


def dragged_ids(mime: QMimeData) -> list[UUID]:
    return [UUID(digits) for digits in bytes(mime.data(DEALS_MIME).data()).decode().split()]


class CardList(QListView):
    focused = Signal()
    neared_end = Signal()
    drag_started = Signal()
    drag_ended = Signal()

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.deals = CardModel(self, stage)
        self.setModel(self.deals)
        self.setItemDelegate(CardDelegate(self.deals))
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QListView.DragDropMode.DragOnly)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.verticalScrollBar().setSingleStep(20)
        self.verticalScrollBar().valueChanged.connect(self._notice_scroll)

    @property
    def current(self) -> DealCard | None:
        row = self.currentIndex().row()
        return self.deals.cards[row] if row >= 0 else None

    @property
    def selected(self) -> list[DealCard]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self.deals.cards[row] for row in sorted(rows)]

    @property
    def is_reloading(self) -> bool:
        """Whether it is `show_cards`, and not a person, that is moving the selection."""
        return not self.hasAutoScroll()

    def show_cards(self, cards: Sequence[DealCard]) -> None:
        if cards == self.deals.cards:
            return
        ids, current, row = {c.id for c in self.selected}, self.current, self.currentIndex().row()
        scrolled = self.verticalScrollBar().value()
        self.setAutoScroll(False)
        self.deals.set_cards(cards)
        self.doItemsLayout()
        if current and (found := self.deals.row_of(current.id)) is not None:
            self.select(ids, found)
        elif self.hasFocus():
            self.go_to(row)
        self.verticalScrollBar().setValue(scrolled)
        self.setAutoScroll(True)

    def select(self, ids: Collection[UUID], current_row: int) -> None:
        selection = QItemSelection()
        for row, card in enumerate(self.deals.cards):
            if card.id in ids:
                selection.select(self.deals.index(row), self.deals.index(row))
        self.selectionModel().setCurrentIndex(self.deals.index(current_row), _SELECT.NoUpdate)
        self.selectionModel().select(selection, _SELECT.ClearAndSelect)

    def go_to(self, row: int) -> None:
        """Selects that row, or the nearest one."""
        index = self.deals.index(max(0, min(row, len(self.deals.cards) - 1)))
        self.selectionModel().setCurrentIndex(index, _SELECT.ClearAndSelect)

    def mime_data(self) -> QMimeData:
        mime = QMimeData()
        mime.setData(DEALS_MIME, " ".join(card.id.hex for card in self.selected).encode())
        return mime

    def startDrag(self, actions: Qt.DropAction) -> None:
        """Qt's own would remove the rows after a move, which is the database's to decide."""
        card = self.visualRect(self.currentIndex())
        drag = QDrag(self)
        drag.setMimeData(self.mime_data())
        drag.setPixmap(self.viewport().grab(card))
        drag.setHotSpot(self.viewport().mapFromGlobal(QCursor.pos()) - card.topLeft())
        self.drag_started.emit()
        drag.exec(Qt.DropAction.MoveAction)
        self.drag_ended.emit()

    def keyboardSearch(self, search: str) -> None:
        """Disabled, since letters are the board's shortcuts."""

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()

    def _notice_scroll(self, value: int) -> None:
        if value and self.verticalScrollBar().maximum() - value < self.height():
            self.neared_end.emit()
