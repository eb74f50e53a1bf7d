"""The mail thread dialog. It shows plain text, so nothing can load or act as markup."""

from functools import partial
from uuid import UUID

from PySide6.QtCore import QSize, QUrl
from PySide6.QtGui import QColor, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QLineEdit, QTextBrowser, QWidget

from crm_desktop.domain.mail import without_reply_prefix
from crm_desktop.domain.quoting import own_spans
from crm_desktop.domain.records import Link, RecordKind
from crm_desktop.domain.text import counted
from crm_desktop.services.crm.deals.threads import set_attached
from crm_desktop.services.crm.mail.threads import MailThread, ThreadMessage, read_thread
from crm_desktop.ui import theme
from crm_desktop.ui.common.mailto import open_draft
from crm_desktop.ui.common.record_picker import RecordCompleter
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Dialog, full_datetime

_MOST_RECIPIENTS = 6


class ThreadDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, thread_id: UUID) -> None:
        super().__init__(parent, "Mail", width=680)
        self.text = ThreadText()
        self.body.addWidget(self.text)
        self._session, self._thread_id = session, thread_id
        self._thread: MailThread | None = None
        self.deal = QLineEdit(placeholderText="Attach to a deal: type its name")
        self.deal.setAccessibleName("Attach to a deal")
        self.deal.hide()
        RecordCompleter(session, self.deal, RecordKind.DEAL).picked.connect(self._attach)
        self.body.addWidget(self.deal)
        self.add_button("Attach to a deal…", on_click=self._ask_for_deal)
        self.add_button("Reply", on_click=self._reply)
        self.add_button("Close", "primary", self.accept)
        self.resize(self.sizeHint())  # Left to itself, Qt would fit it to the empty text.
        session.read(self, partial(read_thread, thread_id=thread_id), self._show)

    def sizeHint(self) -> QSize:
        parent = self.parentWidget()
        return QSize(720, min(760, parent.height() - 48) if parent else 600)

    def _show(self, thread: MailThread | None) -> None:
        if thread is None:
            self.show_error("This thread is no longer in the CRM.")
            return
        self.set_title(without_reply_prefix(thread.subject) or "(no subject)")
        self._thread = thread
        self.text.show_thread(thread)

    def _reply(self) -> None:
        if thread := self._thread:
            subject = f"Re: {without_reply_prefix(thread.subject)}"
            open_draft(self._session, thread.to_answer(), subject, thread.messages[-1].message_id)

    def _ask_for_deal(self) -> None:
        self.deal.show()
        self.deal.setFocus()

    def _attach(self, deal: Link) -> None:
        self._session.act(
            partial(set_attached, deal_id=deal.ref.id, thread_id=self._thread_id, attached=True)
        )
        self.accept()


class ThreadText(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Messages")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(12)
        self._thread: MailThread | None = None
        self._unfolded: set[str] = set()
        self.anchorClicked.connect(self._toggle)

    def show_thread(self, thread: MailThread) -> None:
        self._thread = thread
        self._draw(thread)
        if len(thread.messages) > 1:
            self.scrollToAnchor(thread.messages[-1].id.hex)

    def _toggle(self, url: QUrl) -> None:
        self._unfolded ^= {url.toString()}
        place = self.verticalScrollBar().value()
        if self._thread:
            self._draw(self._thread)
        self.verticalScrollBar().setValue(place)

    def _draw(self, thread: MailThread) -> None:
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        if thread.earlier:
            cursor.insertText(
                f"{counted(thread.earlier, 'earlier message')} not shown.",
                _style(theme.colors().secondary),
            )
        for message in thread.messages:
            if not cursor.atStart():
                _new_block(cursor, gap=28)
            _write_heading(cursor, message)
            self._write_body(cursor, message)
        cursor.endEditBlock()

    def _write_body(self, cursor: QTextCursor, message: ThreadMessage) -> None:
        colors, body = theme.colors(), message.body
        position = 0
        for start, end in [*own_spans(body), (len(body), len(body))]:
            if quoted := body[position:start].strip("\n").rstrip():
                fold = f"{message.id.hex}-{position}"
                is_open = fold in self._unfolded
                link = _style(colors.link, 12)
                link.setAnchor(True)
                link.setAnchorHref(fold)
                _paragraph(cursor, "Hide quoted text" if is_open else "Show quoted text", link)
                if is_open:
                    _paragraph(cursor, quoted, _style(colors.secondary))
            if own := body[start:end].strip():
                _paragraph(cursor, own, _style(colors.text))
            position = end
        if message.attachments:
            _paragraph(
                cursor, f"Attached: {', '.join(message.attachments)}", _style(colors.secondary, 12)
            )


def _write_heading(cursor: QTextCursor, message: ThreadMessage) -> None:
    colors = theme.colors()
    name = _style(colors.text, bold=True)
    name.setAnchor(True)
    name.setAnchorNames([message.id.hex])
    cursor.insertText(
        "You" if message.from_me else message.sender.name or message.sender.address, name
    )
    cursor.insertText(f"   {full_datetime(message.at)}", _style(colors.secondary, 12))
    names = [party.name or party.address for party in message.recipients]
    others = len(names) - _MOST_RECIPIENTS
    shown = ", ".join(names[:_MOST_RECIPIENTS]) + (f" and {others:,} more" if others > 0 else "")
    _new_block(cursor, gap=2)
    cursor.insertText(
        f"{message.sender.address} to {shown or 'undisclosed recipients'}",
        _style(colors.secondary, 12),
    )


def _paragraph(cursor: QTextCursor, text: str, style: QTextCharFormat) -> None:
    _new_block(cursor, gap=10)
    first, _, rest = text.partition("\n")
    cursor.insertText(first, style)
    if rest:
        _new_block(cursor, gap=0)
        cursor.insertText(rest, style)


def _new_block(cursor: QTextCursor, gap: int) -> None:
    block = QTextBlockFormat()
    block.setTopMargin(gap)
    block.setBottomMargin(2)
    cursor.insertBlock(block, QTextCharFormat())


def _style(color: QColor, size: int = 13, *, bold: bool = False) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setFont(theme.font(size, bold))
    style.setForeground(color)
    return style
