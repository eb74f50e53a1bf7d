"""The columns of a pipeline, and moving about them by mouse and keyboard."""

from collections.abc import Callable, Sequence
from functools import partial
from uuid import UUID

from PySide6.QtCore import QPoint, Qt, QTimer, Signal, SignalInstance
from PySide6.QtGui import QCursor, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from crm_desktop.domain.pipelines import Outcome, Stage
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.crm.deals.board import Board, stage_of
from crm_desktop.services.crm.deals.edits import move_to_stage
from crm_desktop.ui.common.record_menu import record_menu
from crm_desktop.ui.common.stage_picker import move_deals, stage_menu
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.feature import Target
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import clear, row
from crm_desktop.ui.screens.deals.cards import CardList
from crm_desktop.ui.screens.deals.column import BoardColumn

_EDGE, _EDGE_STEP = 48, 14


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
            "W": partial(self._move_in_view, partial(_closing, outcome=Outcome.WON)),
            "L": partial(self._move_in_view, partial(_closing, outcome=Outcome.LOST)),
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
        if tuple(column.stage for column in self.columns) != board.pipeline.stages:
            self._build(board.pipeline.stages)
        note_lines = max(len(shown.total.left_out) for shown in board.columns)
        for column, shown in zip(self.columns, board.columns, strict=True):
            column.show_column(shown, note_lines)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The record panel must not open over the card that it shows."""
        super().resizeEvent(event)
        if self.columns and self.cards.selected:
            self.ensureWidgetVisible(self.columns[self._at], 16, 0)

    def _build(self, stages: Sequence[Stage]) -> None:
        had_focus = self.hasFocus() or any(column.cards.hasFocus() for column in self.columns)
        self.setFocusProxy(None)  # type: ignore[arg-type]
        clear(self._row)
        self.columns = [self._column(at, stage) for at, stage in enumerate(stages)]
        self._row.addStretch()
        self._enter(0)
        if had_focus:
            self.cards.setFocus()

    def _column(self, at: int, stage: Stage) -> BoardColumn:
        column = BoardColumn(stage)
        self._row.addWidget(column, 1)
        column.show()
        # Queued, so that no dialog opens inside the drag's own event loop.
        column.dropped.connect(self._move, Qt.ConnectionType.QueuedConnection)
        column.new_wanted.connect(self.new_wanted)
        cards = column.cards
        cards.focused.connect(partial(self._enter, at))
        cards.drag_started.connect(self._edge_scroll.start)
        cards.drag_ended.connect(self._edge_scroll.stop)
        cards.clicked.connect(self._open_unless_selecting)
        cards.neared_end.connect(partial(self._ask_for_more, column))
        cards.customContextMenuRequested.connect(self._show_menu)
        cards.selectionModel().selectionChanged.connect(self._follow)
        return column

    def _ask_for_more(self, column: BoardColumn) -> None:
        if column.has_more:
            self.more_wanted.emit(column.stage.id, len(column.cards.deals.cards))

    def _enter(self, at: int) -> None:
        """The board is one tab stop, with one selection."""
        self._at = at
        self.setFocusProxy(self.cards)
        for column in self.columns:
            is_here = column.cards is self.cards
            policy = Qt.FocusPolicy.StrongFocus if is_here else Qt.FocusPolicy.ClickFocus
            column.cards.setFocusPolicy(policy)
            if not is_here:
                column.cards.clearSelection()
            column.update()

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
        for at, column in enumerate(self.columns):
            if (place := column.cards.deals.row_of(ref.id)) is not None:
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
            # In the lane of writes, so that it sees a move that was made a moment ago.
            find = partial(stage_of, deal_id=ref.id)
            self._session.write(find, partial(act, [ref.id]), owner=self)
        else:
            self._session.said.emit(f"The open record is a {ref.kind.noun}. Esc closes it.")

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
        if at is None or stage.outcome is not Outcome.OPEN:
            move_deals(self._session, self, ids, stage)
            return
        self._show_move(set(ids), at)
        self._unsaved += 1
        self._session.write(
            partial(move_to_stage, ids=ids, stage_id=stage.id),
            lambda done: self._saved(self._session.did, done),
            lambda why: self._saved(self._session.said, why),
        )

    def _show_move(self, ids: set[UUID], at: int) -> None:
        """At once, so that a card neither snaps back nor lags behind a repeated key."""
        source, held = self.cards, self.cards.deals.cards
        self._focus(at)
        source.show_cards(tuple(card for card in held if card.id not in ids))
        self.cards.show_cards((*(c for c in held if c.id in ids), *self.cards.deals.cards))
        self.cards.select(ids, 0)

    def _saved(self, news: SignalInstance, text: str) -> None:
        self._unsaved -= 1
        news.emit(text)
        self.reload_wanted.emit()

    def _open(self) -> None:
        if card := self.cards.current:
            self._session.record_wanted.emit(card.ref)

    def _open_unless_selecting(self) -> None:
        if len(self.cards.selected) == 1:
            self._open()

    def _follow(self) -> None:
        """Not under a pressed button, which may be the start of a drag."""
        is_by_key = self.cards.hasFocus() and not QGuiApplication.mouseButtons()
        if is_by_key and not self.cards.is_reloading and len(selected := self.cards.selected) == 1:
            self._session.record_focused.emit(selected[0].ref)

    def _offer_stages(self, ids: list[UUID], stage: Stage) -> None:
        menu = stage_menu(self, self._board.pipelines, stage, partial(self._move_from, stage, ids))
        card = self.cards.visualRect(self.cards.currentIndex())
        menu.popup(self.cards.mapToGlobal(card.center()))

    def _show_menu(self, at: QPoint) -> None:
        if ids := self._chosen():
            menu = record_menu(self._session, self, Target(RecordKind.DEAL, ids, archived=False))
            menu.popup(self.cards.mapToGlobal(at))

    def _scroll_at_edge(self) -> None:
        """Brings further columns under a card that is dragged to either side."""
        x, bar = self.mapFromGlobal(QCursor.pos()).x(), self.horizontalScrollBar()
        bar.setValue(bar.value() + _EDGE_STEP * ((x > self.width() - _EDGE) - (x < _EDGE)))


def _beside(stages: Sequence[Stage], stage: Stage, by: int) -> Stage | None:
    at = [each.id for each in stages].index(stage.id) + by
    return stages[at] if 0 <= at < len(stages) else None


def _closing(stages: Sequence[Stage], _: Stage, outcome: Outcome) -> Stage | None:
    return next((each for each in stages if each.outcome is outcome), None)
