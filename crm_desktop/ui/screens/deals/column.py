"""One stage on the board: its name, count and total above its cards."""

from PySide6.QtCore import QEvent, QLocale, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from crm_desktop.domain.money import brief_money
from crm_desktop.domain.pipelines import Outcome, Stage
from crm_desktop.services.crm.deals.board import Column
from crm_desktop.ui import theme
from crm_desktop.ui.common.stage_picker import stage_tone
from crm_desktop.ui.core.display import total_lines
from crm_desktop.ui.kit import (
    STRETCH,
    Chip,
    ElidedLabel,
    column,
    fill_rounded,
    icon_button,
    label,
    row,
)
from crm_desktop.ui.screens.deals.cards import DEALS_MIME, CardList, dragged_ids

_NARROWEST, _WIDEST = 160, 320  # six stages fit a window of 1280 pixels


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
        odds = label(f"{stage.probability}%" if stage.outcome is Outcome.OPEN else "", "caption")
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

    def show_column(self, shown: Column, note_lines: int) -> None:
        """Each column leaves room for as many notes, so that their cards line up."""
        total = shown.total
        self.has_more = total.count > len(shown.cards)
        self._count.setText(QLocale().toString(total.count))
        self._worth.setText(brief_money(total.worth))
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
