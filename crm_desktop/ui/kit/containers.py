"""Cards, page headers and empty states."""

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QFrame, QWidget

from crm_desktop.ui.kit.avatars import IconWidget
from crm_desktop.ui.kit.layouts import STRETCH, Item, Margins, column, row
from crm_desktop.ui.kit.text import ElidedLabel, label

HEADER_HEIGHT = 52


class Card(QFrame):
    """A bordered, rounded box around a column, which is `body`."""

    def __init__(self, *items: Item, spacing: int = 8, margins: Margins = 12) -> None:
        super().__init__()
        self.body = column(*items, spacing=spacing, margins=margins)
        self.setLayout(self.body)


class EmptyState(QWidget):
    """The placeholder of an empty list: why it is empty, and what to do."""

    def __init__(self, icon: str, title: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        emblem = QFrame()
        emblem.setObjectName("emblem")
        emblem.setLayout(row(IconWidget(icon, size=24), margins=12))
        self._title = label(role="heading", wrap=True)
        self._text = label(role="secondary", wrap=True)
        for line in (self._title, self._text):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.set_text(title, text)

        actions = row(STRETCH, *buttons, STRETCH)
        content = QWidget()
        content.setMaximumWidth(360)
        content.setLayout(
            column(
                STRETCH,
                row(STRETCH, emblem, STRETCH),
                8,
                self._title,
                self._text,
                8,
                actions,
                STRETCH,
            )
        )
        self.setLayout(row(STRETCH, (content, 100), STRETCH, spacing=0, margins=24))

    def set_text(self, title: str, text: str) -> None:
        self._title.setText(title)
        self._text.setText(text)
        self.setAccessibleName(title)


class PageHeader(QFrame):
    """The bar at the top of a page: its title, a count, and controls at the right."""

    def __init__(self, title: str, *trailing: Item) -> None:
        super().__init__()
        self._title = ElidedLabel(title, "heading")
        self._count = label(role="secondary")
        # Smaller text centred beside the title would sit above its baseline.
        self._count.setContentsMargins(0, 2, 0, 0)
        self.setFixedHeight(HEADER_HEIGHT)
        self.setLayout(row(self._title, self._count, STRETCH, *trailing, margins=(16, 0)))

    def set_title(self, title: str) -> None:
        self._title.setText(title)

    def set_count(self, count: int | None) -> None:
        self._count.setText("" if count is None else QLocale().toString(count))
