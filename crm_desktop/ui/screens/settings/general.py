"""The theme, the founder's own addresses, and where the data is."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLayout, QRadioButton, QWidget

from crm_desktop.services.crm.mail.own_address_edits import my_addresses
from crm_desktop.ui import theme
from crm_desktop.ui.common.settings_parts import setting
from crm_desktop.ui.core.commands import Command
from crm_desktop.ui.core.feature import SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, ElidedLabel, button, column, divider, label, row

THEMES: dict[theme.Mode, str] = {"system": "Match the system", "light": "Light", "dark": "Dark"}
_SETTING = "window/theme"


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


class General(SettingsSection):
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
