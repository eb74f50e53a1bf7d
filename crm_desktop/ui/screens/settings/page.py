"""Settings: the sections of every feature, listed at the left."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QStackedWidget

from crm_desktop.ui.core.feature import Page, SettingsSection, shell_of
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, PageHeader, Sidebar, column, label, row, scrolling
from crm_desktop.ui.screens.settings.general import GeneralSection

_LIST_WIDTH = 200
_WIDEST_SECTION = 720
# The first group has no caption, and takes each section that no other names.
_GROUPS = {
    "Records": ("fields", "pipelines", "currency", "rules"),
    "Agent": ("sources", "model", "briefs", "budget"),
    "Connections": ("slack", "mcp", "outside"),
}


def settings_sections(session: Session) -> dict[str, type[SettingsSection]]:
    added = (section for feature in shell_of(session).features for section in feature.settings)
    return {GeneralSection.key: GeneralSection} | {section.key: section for section in added}


class SettingsPage(Page):
    key = "settings"
    keys = (("Up, Down", "Choose a section"), ("Tab", "Go into the section"))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._types = settings_sections(session)
        self._built: dict[str, tuple[SettingsSection, QScrollArea]] = {}
        self._stack = QStackedWidget()
        self.sections = Sidebar()
        self.sections.setAccessibleName("Sections of Settings")
        self._list_sections()
        self.sections.chosen.connect(self.reveal)
        self._listing = scrolling(column(self.sections))
        self._listing.setFixedWidth(_LIST_WIDTH)
        body = row(self._listing, (self._stack, 1), spacing=0)
        self.setLayout(column(PageHeader(self.title), (body, 1), spacing=0))
        self.reveal(session.settings.value("settings/section"))

    @property
    def current(self) -> SettingsSection:
        return self._built[self.sections.current() or GeneralSection.key][0]

    def reveal(self, what: object) -> None:
        """Shows the section with this key."""
        key = str(what) if what in self._types else GeneralSection.key
        if key not in self._built:
            self._build(self._types[key])
        self.sections.set_current(key)
        self._stack.setCurrentWidget(self._built[key][1])
        self.setFocusProxy(self.sections.item(key))
        if self.isVisible():
            self._listing.ensureWidgetVisible(self.sections.item(key))
            self.setFocus(Qt.FocusReason.OtherFocusReason)

    def save_state(self) -> None:
        self.session.settings.setValue("settings/section", self.sections.current())

    def _list_sections(self) -> None:
        grouped = {key for keys in _GROUPS.values() for key in keys}
        rest = tuple(key for key in self._types if key not in grouped)
        for caption, keys in ({"": rest} | _GROUPS).items():
            if caption:
                self.sections.add_section(caption)
            for section in (self._types[key] for key in keys):
                self.sections.add_item(section.key, section.icon, section.title)

    def _build(self, section_type: type[SettingsSection]) -> None:
        section = section_type(self.session)
        section.setAccessibleName(section.title)
        section.setMaximumWidth(_WIDEST_SECTION)
        content = row((section, 100), STRETCH, spacing=0)
        heading = label(section.title, "title")
        pane = scrolling(column(heading, content, STRETCH, spacing=16, margins=(32, 24)))
        self._built[section.key] = section, pane
        self._stack.addWidget(pane)
