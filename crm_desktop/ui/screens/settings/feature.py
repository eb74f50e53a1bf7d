from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from crm_desktop.ui.core.commands import Command
from crm_desktop.ui.core.feature import Feature
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.screens.settings.general import theme_commands


def _commands(session: Session, parent: QWidget) -> Iterator[Command]:
    return theme_commands(session)


FEATURE = Feature(commands=_commands)
