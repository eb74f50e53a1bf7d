"""General settings: the theme, the founder's own addresses, and the data folder."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLayout, QPlainTextEdit, QRadioButton, QWidget

from crm_desktop.services.crm.mail.own_address_edits import my_addresses, set_my_addresses
from crm_desktop.ui import theme
from crm_desktop.ui.common.checklist import split_addresses
from crm_desktop.ui.common.settings_widgets import setting
from crm_desktop.ui.core.commands import Command, on_key
from crm_desktop.ui.core.feature import Feature, SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, Dialog, ElidedLabel, button, column, divider, label, row

THEMES: dict[theme.Mode, str] = {"system": "Match the system", "light": "Light", "dark": "Dark"}
_SETTING = "window/theme"

_WHY = "Mail from these is yours, and whoever you wrote to from them becomes a contact. One a line."


def theme_commands(session: Session) -> Iterator[Command]:
    chosen = session.settings.value(_SETTING, "system")
    for mode, title in THEMES.items():
        yield Command(
            f"theme-{mode}",
            "View",
            f"Theme: {title}",
            partial(_choose, session, mode),
            icon="sun" if mode == "light" else "moon",
            one_of="theme",
            starts_chosen=mode == chosen,
        )


def _choose(session: Session, mode: theme.Mode) -> None:
    session.settings.setValue(_SETTING, mode)
    theme.set_mode(mode)


class GeneralSection(SettingsSection):
    key, title, icon = "general", "General", "settings"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.themes = {mode: self._theme_choice(mode, title) for mode, title in THEMES.items()}
        self.addresses = label(wrap=True)
        self.edit_addresses = button("Edit…", on_click=partial(session.commands.run, "addresses"))
        self.edit_addresses.setAccessibleName("Edit your addresses")
        folder = str(session.store.location.data_dir)
        show_folder = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(folder))
        self.setLayout(
            column(
                setting("Theme", "", row(*self.themes.values(), STRETCH, spacing=20)),
                divider(),
                setting(
                    "Your addresses",
                    "Mail from these is yours, and whoever you wrote to becomes a contact.",
                    _beside(self.addresses, self.edit_addresses),
                ),
                divider(),
                setting(
                    "Data folder",
                    "Your records are on the database server; this holds the logs and the layout."
                    if session.store.location.database_url
                    else "Your whole CRM is in this folder, on this computer.",
                    _beside(ElidedLabel(folder), button("Show folder", on_click=show_folder)),
                ),
                spacing=20,
            )
        )
        LiveQuery(session, self, self._show_addresses, my_addresses)

    def _theme_choice(self, mode: str, title: str) -> QRadioButton:
        action = self.session.commands.action(f"theme-{mode}")
        choice = QRadioButton(title)
        choice.setChecked(action.isChecked())
        choice.clicked.connect(action.trigger)
        action.toggled.connect(choice.setChecked)
        return choice

    def _show_addresses(self, addresses: frozenset[str]) -> None:
        self.addresses.setText("\n".join(sorted(addresses)) or "None yet")


def _beside(value: QWidget, control: QWidget) -> QLayout:
    layout = row((value, 1), control)
    layout.setAlignment(control, Qt.AlignmentFlag.AlignTop)
    return layout


def _commands(session: Session, parent: QWidget) -> Iterator[Command]:
    return theme_commands(session)


FEATURE = Feature(commands=_commands)


class AddressesDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Your addresses", label(_WHY, "secondary", wrap=True))
        self._session = session
        self.addresses = QPlainTextEdit(tabChangesFocus=True)
        self.addresses.setAccessibleName("Your addresses")
        self.addresses.setFixedHeight(120)
        self.body.addWidget(self.addresses)
        self.add_cancel()
        self.save = self.add_button("Save", "primary", self._save)
        self.save.setEnabled(False)
        on_key(self, "Ctrl+Return", self.save.click)
        session.read(self, my_addresses, self._show)

    def _show(self, addresses: frozenset[str]) -> None:
        self.addresses.setPlainText("\n".join(sorted(addresses)))
        self.save.setEnabled(True)

    def _save(self) -> None:
        typed = split_addresses(self.addresses.toPlainText())
        self._session.write(
            partial(set_my_addresses, typed=typed), lambda _: self.accept(), self.show_error, self
        )
