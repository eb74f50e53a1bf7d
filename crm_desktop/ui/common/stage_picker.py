"""Pickers for pipelines and stages, and moving deals to a stage."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from uuid import UUID

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton, QSizePolicy, QWidget

from crm_desktop.domain.pipelines import DealOutcome, Pipeline, Stage
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.domain.text import counted, excerpt
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.deals.edits import move_to_stage, usual_reasons
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.crm.search.records import RecordHit, describe_record
from crm_desktop.ui import theme
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog, FlowLayout, Menu, button, chip_size, label, paint_chip

_FIRST_REASONS = {
    DealOutcome.WON: ("Product fit", "Relationship", "Price", "Speed"),
    DealOutcome.LOST: ("Price", "Competitor", "No budget", "Timing", "Went quiet"),
}
_OFFERED = 6

STAGE_ICONS = {DealOutcome.OPEN: "circle", DealOutcome.WON: "trophy", DealOutcome.LOST: "circle-x"}

_TONES: dict[DealOutcome, theme.Tone] = {DealOutcome.WON: "green", DealOutcome.LOST: "red"}
_RISING_TONES: tuple[theme.Tone, ...] = ("neutral", "blue", "violet", "amber", "orange")
_UNSET = "Choose a stage"


class DealDialog(Dialog):
    """Writes one change, and stays open to say why if it is refused."""

    _session: Session
    _confirm: QPushButton

    def _write(self, use_case: Callable[[Store], str]) -> None:
        self._confirm.setEnabled(False)
        self._session.write(use_case, self._done, self._refuse, self)

    def _done(self, done: str) -> None:
        self._session.undo_toast_wanted.emit(done)
        self.accept()

    def _refuse(self, why: str) -> None:
        self._confirm.setEnabled(True)
        self.show_error(why)


class CloseDealDialog(DealDialog):
    def __init__(
        self, session: Session, parent: QWidget, ids: Collection[UUID], stage: Stage
    ) -> None:
        what = "this deal" if len(ids) == 1 else counted(len(ids), "deal")
        super().__init__(parent, f"Move {what} to {stage.name}")
        self._session, self._ids, self._stage = session, ids, stage
        self.reason = QLineEdit(placeholderText="Optional")
        self.reason.setAccessibleName("Reason")
        self._usual = FlowLayout()
        question = f"Why {'was it' if len(ids) == 1 else 'were they'} {stage.outcome}?"
        self.body.addWidget(label(question, "secondary"))
        self.body.addWidget(self.reason)
        self.body.addLayout(self._usual)
        self.add_cancel()
        self._confirm = self.add_button(f"Mark as {stage.outcome}", "primary", self._save)
        session.read(self, partial(usual_reasons, outcome=stage.outcome), self._offer)
        if len(ids) == 1:
            only = Ref(RecordKind.DEAL, *ids)
            session.read(self, partial(describe_record, ref=only), self._name)

    def _name(self, deal: RecordHit | None) -> None:
        if deal:
            self.set_title(f"Move {excerpt(deal.name, length=30)} to {self._stage.name}")

    def _offer(self, usual: list[str]) -> None:
        reasons = dict.fromkeys((*usual, *_FIRST_REASONS[self._stage.outcome]))
        for reason in list(reasons)[:_OFFERED]:
            choice = button(excerpt(reason, length=30), on_click=partial(self._take, reason))
            self._usual.addWidget(choice)
            choice.show()
        self.resize(self.sizeHint())

    def _take(self, reason: str) -> None:
        self.reason.setText(reason)
        self.reason.setFocus()

    def _save(self) -> None:
        move = partial(
            move_to_stage, ids=self._ids, stage_id=self._stage.id, reason=self.reason.text()
        )
        self._write(move)


def stage_tone(stage: Stage) -> theme.Tone:
    """A stage's colour: warmer as its probability rises."""
    return _TONES.get(stage.outcome) or _RISING_TONES[min(stage.probability // 20, 4)]


def move_deals(session: Session, parent: QWidget, ids: Collection[UUID], stage: Stage) -> None:
    """Moves deals as one undo step. Winning or losing asks for a reason first."""
    if stage.outcome is DealOutcome.OPEN:
        session.act(partial(move_to_stage, ids=ids, stage_id=stage.id))
    else:
        CloseDealDialog(session, parent, ids, stage).open()


def stage_menu(
    parent: QWidget,
    pipelines: Sequence[Pipeline],
    current: Stage | None,
    on_pick: Callable[[Stage], object],
) -> Menu:
    """A menu of the current pipeline's stages, with a submenu for each other pipeline."""
    menu = Menu(parent)
    own = [p for p in pipelines if current and p.id == current.pipeline_id] or pipelines[:1]
    for pipeline in (*own, *(p for p in pipelines if p not in own)):
        holder = menu if pipeline in own else menu.add_menu(pipeline.name)
        for stage in pipeline.stages:
            is_current = current is not None and stage.id == current.id
            icon = "check" if is_current else STAGE_ICONS[stage.outcome]
            action = holder.add(stage.name, partial(on_pick, stage), icon)
            if is_current:
                menu.setActiveAction(action)
        if pipeline in own:
            menu.addSeparator()
    menu.aboutToHide.connect(menu.deleteLater)
    return menu


class StagePicker(QPushButton):
    """Shows what `show_stage` was given. Picking another only emits `picked`."""

    picked = Signal(object)  # a Stage

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("kind", "ghost")
        self.setAutoDefault(False)
        self.setAccessibleName("Stage")
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: session.read(self, list_pipelines, self._offer))
        self.show_stage(None)

    def show_stage(self, stage: Stage | None) -> None:
        self.stage = stage
        self._name = stage.name if stage else _UNSET
        self.setAccessibleDescription(self._name)
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(min(chip_size(self._name).width(), 220) + 32, 28)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        tone = stage_tone(self.stage) if self.stage else "neutral"
        with QPainter(self) as painter:
            chip = paint_chip(painter, self.rect().adjusted(6, 0, -24, 0), self._name, tone)
            theme.icon("chevron-down").paint(painter, QRect(chip.right() + 5, 0, 14, self.height()))

    def _offer(self, pipelines: list[Pipeline]) -> None:
        stage_menu(self, pipelines, self.stage, self._pick).open_below(self)

    def _pick(self, stage: Stage) -> None:
        if stage != self.stage:
            self.picked.emit(stage)


class PipelineSwitcher(QComboBox):
    chosen = Signal(object)  # a pipeline's id, or None for the entry that stands for several

    def __init__(self, several: str = "") -> None:
        super().__init__()
        self._several = several
        self._pipelines: Sequence[Pipeline] = ()
        self._ids: list[UUID | None] = []
        self.setAccessibleName("Pipeline")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(110)
        self.setMaximumWidth(220)
        self.activated.connect(lambda at: self.chosen.emit(self._ids[at]))

    def show_pipelines(self, pipelines: Sequence[Pipeline], current: UUID | None) -> None:
        if pipelines != self._pipelines:
            self._fill(pipelines)
        self.setCurrentIndex(self._ids.index(current) if current in self._ids else 0)

    def _fill(self, pipelines: Sequence[Pipeline]) -> None:
        self._pipelines, self._ids = pipelines, []
        self.clear()
        if self._several:
            self._ids.append(None)
            self.addItem(theme.icon("coins"), self._several)
        for pipeline in pipelines:
            self._ids.append(pipeline.id)
            self.addItem(theme.icon("lock" if pipeline.private else "kanban"), pipeline.name)
