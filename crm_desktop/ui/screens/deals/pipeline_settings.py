"""The editor of pipelines and their stages."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar
from uuid import UUID

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QLineEdit, QWidget

from crm_desktop.domain.pipelines import DealOutcome, Pipeline, Stage
from crm_desktop.services.crm.pipelines import editing as edits
from crm_desktop.services.crm.pipelines.editing import (
    remove_stage,
    rename_stage,
    set_probability,
    shift_stage,
)
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.ui.common.stage_picker import STAGE_ICONS
from crm_desktop.ui.common.value_editor import save_on_commit
from crm_desktop.ui.core.feature import SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    Card,
    Dialog,
    IconWidget,
    InlineEdit,
    button,
    column,
    divider,
    icon_button,
    label,
    row,
    set_tooltip,
    tab_as_laid_out,
)

T = TypeVar("T", Pipeline, Stage)
W = TypeVar("W", bound=QWidget)

_ABOUT = "A stage's probability weights its deals in the forecast."
_REVENUE_HINT = "Tick this for sales, and leave it for hiring, fundraising or partners."


class StageRow(QWidget):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__()
        self._session = session
        self.name, self.probability = InlineEdit(), InlineEdit()
        save_on_commit(session, self.name, rename_stage, stage.id)
        save_on_commit(session, self.probability, set_probability, stage.id)
        self.probability.setFixedWidth(96)
        is_open = stage.outcome is DealOutcome.OPEN
        self.probability.editor.setReadOnly(not is_open)
        self._up = icon_button("arrow-up", "Move up", partial(self._shift, -1))
        self._down = icon_button("arrow-down", "Move down", partial(self._shift, 1))
        self._remove = icon_button("trash-2", "Remove", self._ask_for_replacement)
        icon = IconWidget(STAGE_ICONS[stage.outcome])
        icon.setFixedHeight(28)
        buttons = self._up, self._down, self._remove
        self.setLayout(layout := row(icon, (self.name, 1), self.probability, *buttons, spacing=2))
        for part in (icon, self.name, self.probability, *buttons):
            layout.setAlignment(part, Qt.AlignmentFlag.AlignTop)

    def show_stage(self, stage: Stage, siblings: Sequence[Stage]) -> None:
        self._stage, self._siblings = stage, siblings
        self.name.set_value(stage.name)
        is_open = stage.outcome is DealOutcome.OPEN
        self.probability.set_value(f"{stage.probability}%" if is_open else stage.outcome.title())
        self._up.setEnabled(stage != siblings[0])
        self._down.setEnabled(stage != siblings[-1])
        self._remove.setEnabled(sum(other.outcome is stage.outcome for other in siblings) > 1)
        for part, name in (
            (self.name.editor, "Name of {}"),
            (self.probability.editor, "Probability of {}"),
            (self._up, "Move {} up"),
            (self._down, "Move {} down"),
            (self._remove, "Remove {}"),
        ):
            part.setAccessibleName(name.format(stage.name))

    def _shift(self, by: int) -> None:
        self._session.write(partial(shift_stage, stage_id=self._stage.id, by=by))

    def _ask_for_replacement(self) -> None:
        session, stage = self._session, self._stage
        heirs = [s for s in self._siblings if s != stage and s.outcome is stage.outcome]
        choice = QComboBox()
        choice.setAccessibleName("Stage for its deals")
        choice.addItems([heir.name for heir in heirs])
        choice.setCurrentIndex(min(max(self._siblings.index(stage) - 1, 0), len(heirs) - 1))
        text = label("Any deals in it move to:", "secondary")
        dialog = Dialog(self.window(), f"Remove the stage {stage.name}", text, choice)

        def remove() -> None:
            heir = heirs[choice.currentIndex()]
            session.act(partial(remove_stage, stage_id=stage.id, heir_id=heir.id))
            dialog.accept()

        dialog.add_cancel()
        dialog.add_button("Remove", "primary", remove)
        dialog.open()


class PipelineSettings(SettingsSection):
    key, title, icon = "pipelines", "Pipelines", "kanban"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cards: dict[UUID, PipelineCard] = {}
        self._cards = column(spacing=16)
        self.adder = button(
            "Add a pipeline…", "plus", on_click=lambda: NewPipelineDialog(session, self).open()
        )
        about = label(_ABOUT, "secondary", wrap=True)
        self.setLayout(column(about, self._cards, row(self.adder, STRETCH), spacing=16))
        LiveQuery(session, self, self._show, list_pipelines)

    def _show(self, pipelines: list[Pipeline]) -> None:
        self.cards = _sync_widgets(
            self._cards, self.cards, pipelines, partial(PipelineCard, self.session)
        )
        for pipeline in pipelines:
            self.cards[pipeline.id].show_pipeline(pipeline, pipelines)
        tab_as_laid_out(self)


class NewPipelineDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        self.name = QLineEdit(placeholderText="Such as Renewals, or Hiring")
        self.name.setAccessibleName("Name")
        self.is_revenue = QCheckBox("Its won deals are revenue")
        hint = label(_REVENUE_HINT, "secondary", wrap=True)
        question = column(self.is_revenue, hint, spacing=4)
        super().__init__(parent, "New pipeline", self.name, question, width=400)
        self._session = session
        self.add_cancel()
        self.add_button("Add", "primary", self._save)

    def _save(self) -> None:
        name, is_revenue = self.name.text(), self.is_revenue.isChecked()
        create = partial(edits.create_pipeline, name=name, is_revenue=is_revenue)
        self._session.write(create, lambda _: self.accept(), self.show_error, self)


class PipelineCard(Card):
    def __init__(self, session: Session, pipeline: Pipeline) -> None:
        super().__init__(spacing=6)
        self._session, self._id = session, pipeline.id
        self.rows: dict[UUID, StageRow] = {}
        self._rows = column(spacing=2, margins=(8, 0, 0, 0))
        self.name = InlineEdit(accessible_name="Name of the pipeline", role="heading")
        save_on_commit(session, self.name, edits.rename_pipeline, pipeline.id)
        self.private = self._flag("Private", "private")
        set_tooltip(self.private, "Withheld from hosted models, web sources, MCP and Slack")
        self.is_revenue = self._flag("Counts as revenue", "is_revenue")
        set_tooltip(self.is_revenue, "Part of the dashboard's revenue totals")
        self._up = icon_button("arrow-up", "Move the pipeline up", partial(self._shift, -1))
        self._down = icon_button("arrow-down", "Move the pipeline down", partial(self._shift, 1))
        remove = partial(session.act, partial(edits.remove_pipeline, pipeline_id=pipeline.id))
        self.adder = _AddLine(session, "Add a stage", edits.add_stage, pipeline.id)
        self.adder.editor.setProperty("kind", "inline")
        buttons = self._up, self._down, icon_button("trash-2", "Remove the pipeline", remove)
        head = row((self.name, 1), 8, self.is_revenue, 12, self.private, 12, *buttons, spacing=2)
        adder = row(self.adder, margins=(26, 0, 0, 0))
        self.body.addLayout(column(head, divider(), self._rows, adder, spacing=6))

    def show_pipeline(self, pipeline: Pipeline, every: list[Pipeline]) -> None:
        self.setAccessibleName(pipeline.name)
        self.name.set_value(pipeline.name)
        self.private.setChecked(pipeline.private)
        self.is_revenue.setChecked(pipeline.is_revenue)
        self._up.setEnabled(pipeline != every[0])
        self._down.setEnabled(pipeline != every[-1])
        self.rows = _sync_widgets(
            self._rows, self.rows, pipeline.stages, partial(StageRow, self._session)
        )
        for stage in pipeline.stages:
            self.rows[stage.id].show_stage(stage, pipeline.stages)

    def _flag(self, title: str, flag: str) -> QCheckBox:
        box = QCheckBox(title)
        mark = partial(edits.mark_pipeline, pipeline_id=self._id)
        box.clicked.connect(lambda on: self._session.act(partial(mark, **{flag: on})))
        return box

    def _shift(self, by: int) -> None:
        self._session.write(partial(edits.shift_pipeline, pipeline_id=self._id, by=by))


class _AddLine(InlineEdit):
    """A blank line that adds whatever is named in it."""

    def __init__(
        self, session: Session, title: str, use_case: Callable[..., object], *arguments: object
    ) -> None:
        super().__init__(placeholder=f"{title}…", accessible_name=title)
        self.editor.setProperty("kind", "")
        self.committed.connect(
            lambda name: session.write(
                lambda store: use_case(store, *arguments, name),
                lambda _: self.set_value(""),
                self.show_error,
                self,
            )
        )


def _sync_widgets(
    layout: QBoxLayout, widgets: dict[UUID, W], items: Sequence[T], make: Callable[[T], W]
) -> dict[UUID, W]:
    """A widget for each item, in order. Those that stay keep their focus and their typing."""
    kept = {item.id: widgets.pop(item.id, None) or make(item) for item in items}
    for gone in widgets.values():
        layout.removeWidget(gone)
        gone.hide()
        gone.deleteLater()
    for at, widget in enumerate(kept.values()):
        layout.removeWidget(widget)
        layout.insertWidget(at, widget)
        widget.show()
    return kept
