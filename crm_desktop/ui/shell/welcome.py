"""The first-run page: connect mail, drop it, or open the demo."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, Card, IconWidget, button, column, label, row
from crm_desktop.ui.kit.text import Role

_PROMISES = (
    ("users", "People and companies", "Everyone you have written to, with your whole history."),
    ("quote", "Facts with receipts", "Titles and phones, each with the quote that proves it."),
    ("lock", "On this computer", "No sign-up, no upload. It works on a plane."),
)
_WHERE_FROM = (
    "From Gmail, export your mail at takeout.google.com and unpack it.\n"
    "In Apple Mail, choose Mailbox › Export Mailbox."
)


class WelcomeView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        run = session.command_wanted.emit
        self.choose = button("Choose files…", "upload", on_click=lambda: run("import"))
        self.demo = button("Open the demo", "play", on_click=lambda: run("demo"))
        self.connect_mail = button("Connect your mail", "mail", "primary", lambda: run("connect"))
        live = Card(
            row(STRETCH, self.connect_mail, STRETCH),
            _centred("Gmail, iCloud, Fastmail or any other, and your calendar too.", "secondary"),
            _centred("Read-only: nothing is sent, moved or marked as read.", "caption"),
            spacing=6,
            margins=24,
        )
        live.body.insertSpacing(1, 6)
        folder = button("Choose a folder…", on_click=lambda: run("import-folder"))
        zone = _DropZone()
        zone.setLayout(
            column(
                _centred("Drop your mail here", "strong"),
                _centred(
                    "An mbox file, .eml files, a Maildir folder, or a CSV of contacts", "secondary"
                ),
                6,
                row(STRETCH, self.choose, folder, STRETCH),
                6,
                _centred(_WHERE_FROM, "caption"),
                spacing=4,
                margins=20,
            )
        )
        content = QWidget()
        content.setFixedWidth(620)
        content.setLayout(
            column(
                STRETCH,
                _centred("A CRM that fills itself in", "title"),
                12,
                live,
                4,
                zone,
                20,
                row(*((_promise(*promise), 1) for promise in _PROMISES), spacing=24),
                20,
                row(
                    STRETCH,
                    label("Want a look around first?", "secondary"),
                    self.demo,
                    STRETCH,
                    spacing=12,
                ),
                STRETCH,
            )
        )
        self.setLayout(row(STRETCH, content, STRETCH, margins=16))
        self.setFocusProxy(self.connect_mail)


class _DropZone(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colors().strong_border, 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(theme.colors().panel)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 12, 12)


def _centred(text: str, role: Role) -> QLabel:
    line = label(text, role, wrap=True)
    line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return line


def _promise(icon: str, title: str, text: str) -> QVBoxLayout:
    heading = row(IconWidget(icon), label(title, "strong"), STRETCH)
    return column(heading, label(text, "caption", wrap=True), STRETCH, spacing=4)
