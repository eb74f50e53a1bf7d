"""The kanban board: a column for each stage, with drag and drop and keyboard moves."""

from collections.abc import Callable, Sequence
from functools import partial
from uuid import UUID

from PySide6.QtCore import QEvent, QLocale, QPoint, Qt, QTimer, Signal, SignalInstance
from PySide6.QtGui import (
    QCursor,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from crm_desktop.domain.money import short_money
from crm_desktop.domain.pipelines import DealOutcome, Stage
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.deals.board import Board, StageColumn, stage_of_deal
from crm_desktop.services.crm.deals.edits import move_to_stage
from crm_desktop.services.features.deal_suggestions import apply_suggestions, dismiss_suggestions
from crm_desktop.ui import theme
from crm_desktop.ui.common.record_menu import record_menu
from crm_desktop.ui.common.stage_picker import move_deals, stage_menu, stage_tone
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.display import total_lines
from crm_desktop.ui.core.feature import RecordSelection
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    Chip,
    ElidedLabel,
    clear,
    column,
    fill_rounded,
    icon_button,
    label,
    row,
)
from crm_desktop.ui.screens.deals.cards import DEALS_MIME, CardList, dragged_ids

_NARROWEST, _WIDEST = 160, 320  # six stages fit a window of 1280 pixels

_EDGE, _EDGE_STEP = 48, 14


class BoardColumn(QWidget):
    dropped = Signal(object, object)  # the ids of deals, and this stage
    new_wanted = Signal(object)  # this stage

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.stage, self.has_more, self._is_target = stage, False, False
        self.cards = CardList(stage)
        self._count, self._worth = label(role="secondary"), ElidedLabel(role="strong")
        self._left_out = label(role="warning", wrap=True)
        self._left_out.setFont(theme.font(11))
        self._left_out.setAlignment(Qt.AlignmentFlag.AlignTop)
        add = icon_button("plus", f"New deal in {stage.name}", lambda: self.new_wanted.emit(stage))
        add.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        odds = label(
            f"{stage.probability}%" if stage.outcome is DealOutcome.OPEN else "", "caption"
        )
        head = column(
            row(Chip(stage.name, stage_tone(stage)), self._count, STRETCH, add, spacing=6),
            row((self._worth, 1), odds, margins=(2, 0, 4, 0)),
            row(self._left_out, margins=(2, 0)),
            spacing=2,
            margins=(4, 2, 0, 4),
        )
        self.setLayout(column(head, (self.cards, 1), margins=4))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMinimumWidth(_NARROWEST)
        self.setMaximumWidth(_WIDEST)
        self.setAcceptDrops(True)

    def show_column(self, shown: StageColumn, note_lines: int) -> None:
        """Shows a column. All reserve the same `note_lines`, so that their cards line up."""
        total = shown.total
        self.has_more = total.count > len(shown.cards)
        self._count.setText(QLocale().toString(total.count))
        self._worth.setText(short_money(total.worth))
        self._left_out.setText("\n".join(total.left_out))
        self._left_out.setMinimumHeight(note_lines * self._left_out.fontMetrics().lineSpacing())
        self._left_out.setVisible(note_lines > 0)
        theme.set_state(self._left_out, "role", "warning" if total.unrated else "secondary")
        self.cards.setAccessibleName(", ".join((self.stage.name, *total_lines(total))))
        self.cards.show_cards(shown.cards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasFormat(DEALS_MIME):
            event.acceptProposedAction()
            self._light_up(event.source() is not self.cards)

    def dragLeaveEvent(self, event: QEvent) -> None:
        self._light_up(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self._light_up(False)
        event.acceptProposedAction()
        self.dropped.emit(dragged_ids(event.mimeData()), self.stage)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        is_marked = self._is_target or (self.cards.hasFocus() and not self.cards.deals.cards)
        fill = colors.selected if self._is_target else colors.panel
        with QPainter(self) as painter:
            fill_rounded(painter, self.rect(), colors.link if is_marked else colors.divider, 10)
            fill_rounded(painter, self.rect().adjusted(1, 1, -1, -1), fill, 9)

    def _light_up(self, is_target: bool) -> None:
        self._is_target = is_target
        self.update()


class BoardView(QScrollArea):
    new_wanted = Signal(object)  # a Stage
    more_wanted = Signal(object, int)  # the id of a stage, and how many of its cards are here
    reload_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self.columns: list[BoardColumn] = []
        self._at = 0  # the column that last had the focus
        self._unsaved = 0  # moves that are shown, and not yet written
        self._row = row(spacing=6, margins=(16, 0, 16, 12))
        self.setWidget(content := QWidget())
        content.setLayout(self._row)
        self.setAccessibleName("Board")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._edge_scroll = QTimer(self, interval=16)
        self._edge_scroll.timeout.connect(self._scroll_at_edge)
        commands: dict[str, Callable[[], object]] = {
            "Left": partial(self._step, -1),
            "Right": partial(self._step, 1),
            "Shift+Left": partial(self._move_in_view, partial(_beside, by=-1)),
            "Shift+Right": partial(self._move_in_view, partial(_beside, by=1)),
            "Return, Enter": self._open,
            "M": partial(self._with_deals_in_view, self._offer_stages),
            "W": partial(self._move_in_view, partial(_closing, outcome=DealOutcome.WON)),
            "L": partial(self._move_in_view, partial(_closing, outcome=DealOutcome.LOST)),
            "A": partial(self._decide_suggestion, apply_suggestions),
            "D, X": partial(self._decide_suggestion, dismiss_suggestions),
            "N": lambda: self.new_wanted.emit(self.columns[self._at].stage),
        }
        for keys, run in commands.items():
            on_key(self, keys, run)
        session.record_shown.connect(self._select_open)

    @property
    def cards(self) -> CardList:
        return self.columns[self._at].cards

    def show_board(self, board: Board) -> None:
        if self._unsaved:
            return  # It predates a move on screen, and is read again once that is written.
        self._board = board
        if tuple(board_column.stage for board_column in self.columns) != board.pipeline.stages:
            self._build(board.pipeline.stages)
        note_lines = max(len(shown.total.left_out) for shown in board.columns)
        for board_column, shown in zip(self.columns, board.columns, strict=True):
            board_column.show_column(shown, note_lines)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The record panel must not open over the card that it shows."""
        super().resizeEvent(event)
        if self.columns and self.cards.selected:
            self.ensureWidgetVisible(self.columns[self._at], 16, 0)

    def _build(self, stages: Sequence[Stage]) -> None:
        had_focus = self.hasFocus() or any(
            board_column.cards.hasFocus() for board_column in self.columns
        )
        self.setFocusProxy(None)  # type: ignore[arg-type]
        clear(self._row)
        self.columns = [self._column(at, stage) for at, stage in enumerate(stages)]
        self._row.addStretch()
        self._enter(0)
        if had_focus:
            self.cards.setFocus()

    def _column(self, at: int, stage: Stage) -> BoardColumn:
        board_column = BoardColumn(stage)
        self._row.addWidget(board_column, 1)
        board_column.show()
        # Queued, so that no dialog opens inside the drag's own event loop.
        board_column.dropped.connect(self._move, Qt.ConnectionType.QueuedConnection)
        board_column.new_wanted.connect(self.new_wanted)
        cards = board_column.cards
        cards.focused.connect(partial(self._enter, at))
        cards.drag_started.connect(self._edge_scroll.start)
        cards.drag_ended.connect(self._edge_scroll.stop)
        cards.clicked.connect(self._open_unless_selecting)
        cards.neared_end.connect(partial(self._ask_for_more, board_column))
        cards.customContextMenuRequested.connect(self._show_menu)
        cards.selectionModel().selectionChanged.connect(self._follow)
        return board_column

    def _ask_for_more(self, board_column: BoardColumn) -> None:
        if board_column.has_more:
            self.more_wanted.emit(board_column.stage.id, len(board_column.cards.deals.cards))

    def _enter(self, at: int) -> None:
        """The board is one tab stop, with one selection."""
        self._at = at
        self.setFocusProxy(self.cards)
        for board_column in self.columns:
            is_here = board_column.cards is self.cards
            policy = Qt.FocusPolicy.StrongFocus if is_here else Qt.FocusPolicy.ClickFocus
            board_column.cards.setFocusPolicy(policy)
            if not is_here:
                board_column.cards.clearSelection()
            board_column.update()

    def _focus(self, at: int) -> None:
        self._enter(at)
        self.cards.setFocus()
        self.ensureWidgetVisible(self.columns[at], 16, 0)

    def _step(self, by: int) -> None:
        if 0 <= self._at + by < len(self.columns):
            height = self.cards.currentIndex().row()
            self._focus(self._at + by)
            self.cards.go_to(height)

    def _chosen(self) -> list[UUID]:
        current = self.cards.current
        return [card.id for card in self.cards.selected] or ([current.id] if current else [])

    def _select_open(self, ref: Ref) -> bool:
        """Returns whether the open record has a card here. If not, no card stays selected."""
        if not self.columns or not self.isVisible():
            return False
        if any(card.id == ref.id for card in self.cards.selected):
            return True
        for at, board_column in enumerate(self.columns):
            if (place := board_column.cards.deals.row_of(ref.id)) is not None:
                (self._focus if self.cards.hasFocus() else self._enter)(at)
                self.cards.select([ref.id], place)
                return True
        self.cards.clearSelection()
        return False

    def _with_deals_in_view(self, act: Callable[[list[UUID], Stage], object]) -> None:
        """Several selected cards, or else the open record, or else the highlighted card."""
        ref = self._session.open_record
        if ref is None or len(self.cards.selected) > 1 or self._select_open(ref):
            if ids := self._chosen():
                act(ids, self.columns[self._at].stage)
        elif ref.kind is RecordKind.DEAL:
            # Queued as a write, so that it sees a move that was made a moment ago.
            find = partial(stage_of_deal, deal_id=ref.id)
            self._session.write(find, partial(act, [ref.id]), owner=self)
        else:
            self._session.toast_wanted.emit(f"The open record is a {ref.kind.noun}. Esc closes it.")

    def _move_in_view(self, pick: Callable[[Sequence[Stage], Stage], Stage | None]) -> None:
        def move(ids: list[UUID], stage: Stage) -> None:
            stages = (p.stages for p in self._board.pipelines if p.id == stage.pipeline_id)
            if target := pick(next(stages, (stage,)), stage):
                self._move_from(stage, ids, target)

        self._with_deals_in_view(move)

    def _move_from(self, stage: Stage, ids: list[UUID], target: Stage) -> None:
        if target.id == stage.id:
            return
        if self.cards.deals.row_of(ids[0]) is None:
            move_deals(self._session, self, ids, target)
        else:
            self._move(ids, target)

    def _move(self, ids: list[UUID], stage: Stage) -> None:
        at = next((at for at, c in enumerate(self.columns) if c.stage.id == stage.id), None)
        if not ids or at == self._at:
            return
        if at is None or stage.outcome is not DealOutcome.OPEN:
            move_deals(self._session, self, ids, stage)
            return
        self._show_move(set(ids), at)
        self._unsaved += 1
        self._session.write(
            partial(move_to_stage, ids=ids, stage_id=stage.id),
            lambda done: self._saved(self._session.undo_toast_wanted, done),
            lambda why: self._saved(self._session.toast_wanted, why),
        )

    def _show_move(self, ids: set[UUID], at: int) -> None:
        """Moves the cards before the write, so that they neither snap back nor lag behind a key."""
        source, held = self.cards, self.cards.deals.cards
        self._focus(at)
        source.show_cards(tuple(card for card in held if card.id not in ids))
        self.cards.show_cards((*(c for c in held if c.id in ids), *self.cards.deals.cards))
        self.cards.select(ids, 0)

    def _saved(self, news: SignalInstance, text: str) -> None:
        self._unsaved -= 1
        news.emit(text)
        self.reload_wanted.emit()

    def _decide_suggestion(self, verdict: Callable[[Store, list[UUID]], str]) -> None:
        """Opens the deal first if need be, so that no one decides without seeing the quote."""
        if (card := self.cards.current) and card.suggestion:
            if self._session.open_record == card.ref:
                self._session.act(lambda store: verdict(store, [card.id]))
            else:
                self._open()

    def _open(self) -> None:
        if card := self.cards.current:
            self._session.record_wanted.emit(card.ref)

    def _open_unless_selecting(self) -> None:
        if len(self.cards.selected) == 1:
            self._open()

    def _follow(self) -> None:
        """Shows the selected card in the panel, unless a mouse button is down for a drag."""
        is_by_key = self.cards.hasFocus() and not QGuiApplication.mouseButtons()
        if is_by_key and not self.cards.is_reloading and len(selected := self.cards.selected) == 1:
            self._session.record_focused.emit(selected[0].ref)

    def _offer_stages(self, ids: list[UUID], stage: Stage) -> None:
        menu = stage_menu(self, self._board.pipelines, stage, partial(self._move_from, stage, ids))
        card = self.cards.visualRect(self.cards.currentIndex())
        menu.popup(self.cards.mapToGlobal(card.center()))

    def _show_menu(self, at: QPoint) -> None:
        if ids := self._chosen():
            menu = record_menu(
                self._session, self, RecordSelection(RecordKind.DEAL, ids, archived=False)
            )
            menu.popup(self.cards.mapToGlobal(at))

    def _scroll_at_edge(self) -> None:
        """Scrolls the board while a card is dragged near either side."""
        x, bar = self.mapFromGlobal(QCursor.pos()).x(), self.horizontalScrollBar()
        bar.setValue(bar.value() + _EDGE_STEP * ((x > self.width() - _EDGE) - (x < _EDGE)))


def _beside(stages: Sequence[Stage], stage: Stage, by: int) -> Stage | None:
    at = [each.id for each in stages].index(stage.id) + by
    return stages[at] if 0 <= at < len(stages) else None


def _closing(stages: Sequence[Stage], _: Stage, outcome: DealOutcome) -> Stage | None:
    return next((each for each in stages if each.outcome is outcome), None)
