"""Choosing a model. Unlike other settings it waits for a button, since it decides what is sent."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSpinBox, QWidget

from crm_desktop.services.core.store import Store
from crm_desktop.services.features.models.setup import (
    USUAL_ADDRESS,
    Provider,
    Setup,
    disclosure,
    read_setup,
    save_setup,
    turn_off,
)
from crm_desktop.ui.core.background import Lane
from crm_desktop.ui.core.feature import Feature, SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, Card, FormField, button, column, label, row
from crm_desktop.ui.kit.text import Role, show_text
from crm_desktop.ui.screens.settings.budget import BudgetSection

if TYPE_CHECKING:
    from crm_desktop.host.child import Runner


_PROVIDERS = {
    Provider.OLLAMA: ("Ollama", "qwen3:8b"),
    Provider.COMPATIBLE: ("OpenAI or compatible", "gpt-6-luna"),
    Provider.ANTHROPIC: ("Anthropic", "claude-haiku-5-5"),
}


_VERDICT_ROLES: tuple[Role, ...] = ("secondary", "success", "danger")
_OFF = (
    "No model is on. The built-in researcher needs none; a model adds deeper research, and lets "
    "you ask the agent questions."
)


class ModelForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.provider = QComboBox()
        self.provider.addItems([title for title, _ in _PROVIDERS.values()])
        self.url, self.model, self.key = QLineEdit(), QLineEdit(), QLineEdit()
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.key.setPlaceholderText(
            "Kept in your keyring. Leave empty to use a saved one, or none."
        )
        self.context = QSpinBox(minimum=2048, maximum=1_000_000, singleStep=1000, suffix=" tokens")
        self.context.setGroupSeparatorShown(True)
        self.runs_here = QCheckBox("This server runs the model itself, and passes nothing on")
        self.researches = QCheckBox("Let it also research by itself, after the free sources")
        self.setLayout(
            column(
                row((FormField("Provider", self.provider), 1), (FormField("Address", self.url), 1)),
                row((FormField("Model", self.model), 1), (FormField("Context", self.context), 1)),
                FormField("Key", self.key),
                self.runs_here,
                self.researches,
                spacing=12,
            )
        )
        self.provider.currentIndexChanged.connect(self._start_afresh)
        texts = (each.textChanged for each in (self.url, self.model, self.key))
        ticks = self.runs_here.toggled, self.researches.toggled
        for signal in (*texts, *ticks, self.context.valueChanged):
            signal.connect(self._note_edit)

    @property
    def setup(self) -> Setup:
        return Setup(
            list(_PROVIDERS)[self.provider.currentIndex()],
            self.url.text().strip(),
            self.model.text().strip(),
            self.context.value(),
            self.runs_here.isChecked(),
            self.researches.isChecked(),
            is_on=True,
        )

    def show_setup(self, setup: Setup) -> None:
        with QSignalBlocker(self.provider):
            self.provider.setCurrentIndex(list(_PROVIDERS).index(setup.provider))
        self.url.setText(setup.url)
        self.model.setText(setup.model)
        self.model.setPlaceholderText(f"Such as {_PROVIDERS[setup.provider][1]}")
        self.key.clear()
        self.context.setValue(setup.context_tokens)
        self.runs_here.setChecked(setup.runs_here)
        self.researches.setChecked(setup.researches)
        self._note_edit()

    def _start_afresh(self) -> None:
        provider = self.setup.provider
        self.show_setup(Setup(provider, USUAL_ADDRESS[provider], researches=self.setup.researches))

    def _note_edit(self) -> None:
        setup = self.setup
        self.runs_here.setVisible(setup.provider is Provider.COMPATIBLE and setup.is_loopback)
        self.edited.emit()


class ModelSection(SettingsSection):
    key, title, icon = "model", "Model", "bot"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._saved = Setup()
        self._trial: Runner | None = None
        self._lane = Lane(self, "model-test", 1)  # A slow model must not hold up the lists.
        self.form = ModelForm()
        self._state, self._sends = label(role="secondary", wrap=True), label(wrap=True)
        self._verdicts = {role: label("", role, wrap=True) for role in _VERDICT_ROLES}
        self._test = button("Test", on_click=self._toggle_test)
        self._on = button("Turn on", kind="primary", on_click=self._turn_on)
        self._off = button("Turn off", on_click=partial(session.write, turn_off))
        self._forget = button("Forget the key", kind="ghost", on_click=self._forget_key)
        self.setLayout(
            column(
                self._state,
                self.form,
                Card(label("What it is sent", "strong"), self._sends, spacing=4),
                row(self._on, self._test, self._off, STRETCH, self._forget),
                *self._verdicts.values(),
                spacing=16,
            )
        )
        self.form.edited.connect(self._show_edit)
        self._show(self._saved)
        session.closing.connect(self._close)
        LiveQuery(session, self, self._show, read_setup)

    def _show(self, setup: Setup) -> None:
        self._saved = setup
        self._state.setText(f"“{setup.model}” at {setup.source} is on." if setup.is_on else _OFF)
        self._on.setText("Save changes" if setup.is_on else "Turn on")
        self._off.setVisible(setup.is_on)
        self._forget.setVisible(bool(setup.model))
        self.form.show_setup(setup)
        confinement = self.session.confinement
        if confinement and not confinement.proved:
            self._tell("danger", f"No model can run on this computer. {confinement.detail}")

    def _show_edit(self) -> None:
        self._sends.setText(disclosure(self.form.setup))
        self._on.setEnabled(self.form.setup != self._saved or bool(self.form.key.text()))
        self._tell("secondary", "")

    def _turn_on(self) -> None:
        save = partial(save_setup, setup=self.form.setup, key=self.form.key.text())
        self.session.write(save, self._saved_well, partial(self._tell, "danger"), self)

    def _saved_well(self, _: None) -> None:
        self.form.key.clear()

    def _forget_key(self) -> None:
        said = "The key is forgotten, and the model is off."
        forget = partial(turn_off, forget_key=True)
        self.session.write(forget, lambda _: self.session.said.emit(said))

    def _toggle_test(self) -> None:
        from crm_desktop.host.child import Runner

        if self._trial:
            self._trial.interrupt()
            return
        self._trial = Runner(self.session.store)
        self._test.setText("Stop the test")
        self._tell("secondary", "Asking it to call a tool. Nothing from your CRM is sent.")
        test = partial(_try, self.session.store, self._trial, self.form.setup, self.form.key.text())
        self._lane.submit(self, test, partial(self._end, "success"), partial(self._end, "danger"))

    def _end(self, role: Role, verdict: str) -> None:
        self._trial = None
        self._test.setText("Test")
        self._tell(role, verdict)

    def _tell(self, role: Role, text: str) -> None:
        for each, line in self._verdicts.items():
            show_text(line, text if each == role else "")

    def _close(self) -> None:
        if self._trial:
            self._trial.interrupt()
        self._lane.close(finish_waiting=False)


def _try(store: Store, runner: "Runner", setup: Setup, key: str) -> str:
    from crm_desktop.host.model.connection_test import try_model

    return try_model(store, runner, setup, key)


FEATURE = Feature(settings=(ModelSection, BudgetSection))
