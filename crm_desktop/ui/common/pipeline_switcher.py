from collections.abc import Sequence
from uuid import UUID

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from crm_desktop.domain.pipelines import Pipeline
from crm_desktop.ui import theme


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
