"""Previews, opens and saves a file. No file reaches another program without a click."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from crm_desktop.domain.files import (
    FileFormat,
    FileProblem,
    format_of,
    may_run,
    safe_name,
    size_label,
)
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.threads import MailThread
from crm_desktop.services.features.files.attaching import remove_file
from crm_desktop.services.features.files.contents import cache_of
from crm_desktop.services.features.files.listing import (
    FileDetail,
    FileSummary,
    files_of_thread,
    read_file,
)
from crm_desktop.system.atomic_files import atomic_write
from crm_desktop.ui import theme
from crm_desktop.ui.common.feed import ActionRow, KeyboardFeed, RowAction
from crm_desktop.ui.common.file_dialogs import choose_where_to_save
from crm_desktop.ui.core.background import ThreadPool
from crm_desktop.ui.core.live_query import AlwaysLiveQuery, LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    Dialog,
    ElidedLabel,
    ago,
    button,
    column,
    confirm,
    divider,
    fill_rounded,
    full_datetime,
    icon_button,
    label,
    row,
    scrolling,
    set_tooltip,
)

if TYPE_CHECKING:
    from crm_desktop.accounts.attachments import OriginalMessage

_ICONS = {
    FileFormat.SPREADSHEET: "table-2",
    FileFormat.SLIDES: "chart-column",
    FileFormat.IMAGE: "image",
    FileFormat.OTHER: "paperclip",
}
FILE_PROBLEMS = {
    FileProblem.DAMAGED: "This file is damaged, so its text could not be read.",
    FileProblem.ENCRYPTED: "This file has a password, so its text could not be read.",
    FileProblem.TOO_LARGE: "This file is too large for its text to be read.",
}
_MAY_RUN = (
    "A file of this kind can run a program on your computer. Open it only if you expected it, "
    "and are sure of who sent it."
)
_PAGE_MARGIN = 12
_THREAD_ROWS = 4


class _Shown(NamedTuple):
    content: bytes
    jpeg: bytes = b""
    pages: int = 0


def preview_file(session: Session, parent: QWidget, file_id: UUID) -> "FilePreview":
    """Shows a file, with buttons to open and save it."""
    dialog = FilePreview(session, parent.window(), file_id)
    dialog.open()
    return dialog


def open_file(session: Session, parent: QWidget, file: FileSummary) -> None:
    _with_content(session, parent, file, _open)


def save_file(session: Session, parent: QWidget, file: FileSummary) -> None:
    _with_content(session, parent, file, _save)


def file_icon(name: str) -> str:
    return _ICONS.get(format_of(name), "file-text")


def file_caption(file: FileSummary) -> str:
    origin = f"From {file.sender}" if file.sender else "You sent it"
    parts = origin if file.message_id else "You attached it", file.size and size_label(file.size)
    return " · ".join(part for part in parts if part)


def file_row(
    session: Session, parent: QWidget, file: FileSummary, *, in_thread: bool = False
) -> ActionRow:
    actions = [
        RowAction("O", "Open", "external-link", lambda _: open_file(session, parent, file)),
        RowAction("S", "Save as…", "download", lambda _: save_file(session, parent, file)),
    ]
    if not file.thread_id:
        remove = partial(remove_file, file_id=file.id)
        actions.append(RowAction("Del", "Remove", "trash-2", lambda _: session.act(remove)))
    elif not in_thread:
        show = partial(session.thread_wanted.emit, file.thread_id)
        actions.append(RowAction("M", "Show the mail", "mail", lambda _: show()))
    lines = ("", file_caption(file)) if in_thread else (file_caption(file), ago(file.at))
    preview = partial(preview_file, session, parent, file.id)
    line = ActionRow(file_icon(file.name), file.name, *lines, preview)
    set_tooltip(line, file.name)
    return line.offer(*actions)


def slow_work(session: Session) -> ThreadPool:
    """Threads for downloads and drawing, which must not hold up the window's reads."""
    if not (pool := session.findChild(ThreadPool, "files")):
        pool = ThreadPool(session, "files", 2)
        pool.setObjectName("files")
        session.closing.connect(partial(pool.close, finish_waiting=False))
    return pool


class ThreadFiles(QWidget):
    """A thread's files, and a link to its newest message in Gmail or Outlook."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._original: OriginalMessage | None = None
        self.feed = KeyboardFeed()
        self._scroll = scrolling(column(self.feed, STRETCH, spacing=0))
        self.link = button("", "external-link", "ghost", self._open_original)
        self.link.setAutoDefault(False)
        self.setLayout(column(divider(), self._scroll, row(self.link, STRETCH), spacing=4))
        self._query = AlwaysLiveQuery(session, self, self._show)
        self.hide()

    def show_thread(self, thread: MailThread | None) -> None:
        self._query.watch(partial(_extras_of, thread=thread) if thread else None)
        if thread is None:
            self.hide()

    def _show(self, found: "tuple[tuple[FileSummary, ...], OriginalMessage | None]") -> None:
        files, self._original = found
        build = partial(file_row, self._session, self, in_thread=True)
        self.feed.show_rows([(file, partial(build, file)) for file in files])
        height = sum(each.sizeHint().height() for each in self.feed.rows()[:_THREAD_ROWS])
        self._scroll.setFixedHeight(height)
        self._scroll.setVisible(bool(files))
        self.link.setText(f"Open in {self._original.service}" if self._original else "")
        self.link.setVisible(bool(self._original))
        self.setVisible(bool(files or self._original))

    def _open_original(self) -> None:
        from crm_desktop.accounts.attachments import url_of

        if original := self._original:
            work, say = (
                partial(url_of, self._session.store, original),
                self._session.toast_wanted.emit,
            )
            slow_work(self._session).submit(
                self, work, lambda url: QDesktopServices.openUrl(QUrl(url)), say
            )


class FilePreview(Dialog):
    def __init__(self, session: Session, parent: QWidget, file_id: UUID) -> None:
        super().__init__(parent, "File", width=560)
        self._session, self._page = session, 0
        self._detail: FileDetail | None = None
        self._shown: _Shown | None = None
        self._is_loading = True
        self._caption, self._place = ElidedLabel(role="secondary"), label(role="secondary")
        self._back = icon_button("arrow-left", "Previous page", partial(self._turn, -1))
        self.forward = icon_button("arrow-right", "Next page", partial(self._turn, 1))
        self._as_text = button("Text", "type", "ghost", self._arrange)
        self._as_text.setCheckable(True)
        self._as_text.setAutoDefault(False)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("The file's text")
        self.picture, self.notice = _Picture(), label(role="secondary", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = scrolling(column((self.picture, 1)))
        self._pages.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.views = QStackedWidget()
        for view in (self.notice, self.text, self._pages):
            self.views.addWidget(view)
        paging = self._back, self._place, self.forward, self._as_text
        self.body.addLayout(row((self._caption, 1), *paging, spacing=4))
        self.body.addWidget(self.views, 1)
        self._thread = self.add_button("Show the mail", on_click=self._show_thread)
        self.save_button = self.add_button("Save as…", on_click=partial(self._hand_over, _save))
        self.open_button = self.add_button("Open", on_click=partial(self._hand_over, _open))
        self.add_button("Close", "primary", self.accept).setFocus()
        self.resize(760, min(820, parent.height() - 48))
        self._arrange()
        self._query = LiveQuery(session, self, self._show_detail)
        self._query.watch(partial(read_file, file_id=file_id))

    def _show_detail(self, detail: FileDetail | None) -> None:
        if detail is None:  # It was purged or removed.
            self.reject()
            return
        is_first, self._detail = self._detail is None, detail
        file = detail.summary
        self.set_title(file.name)
        self._caption.setText(f"{file_caption(file)} · {full_datetime(file.at)}")
        self.text.setPlainText(detail.text or "")
        if is_first:
            self._load(file)
        self._arrange()

    def _load(self, file: FileSummary) -> None:
        content = self._shown.content if self._shown else None
        work = partial(_draw, self._session.store, file, content, self._page)
        self._is_loading = True
        slow_work(self._session).submit(self, work, self._show_content, self._show_refusal)

    def _show_content(self, shown: _Shown) -> None:
        """A page that cannot be drawn leaves the others within reach."""
        self._shown = shown._replace(
            pages=max(shown.pages, self._shown.pages if self._shown else 0)
        )
        self._is_loading = False
        self.picture.show_jpeg(shown.jpeg)
        self._pages.verticalScrollBar().setValue(0)
        self._arrange()

    def _show_refusal(self, why: str) -> None:
        self._is_loading = False
        self.show_error(why)
        self._arrange()

    def _turn(self, step: int) -> None:
        if self._detail and not self._is_loading:
            self._page += step
            self._load(self._detail.summary)

    def _arrange(self) -> None:
        pages = self._shown.pages if self._shown else 0
        has_text = bool(self._detail and self._detail.text)
        shows_picture = bool(pages) and not self._as_text.isChecked()
        view = self._pages if shows_picture else self.text if has_text else self.notice
        self.views.setCurrentWidget(view)
        self.notice.setText(self._why_empty())
        self._place.setText(f"{self._page + 1:,} of {pages:,}")
        for each in (self._back, self._place, self.forward):
            each.setVisible(shows_picture and pages > 1)
        self._back.setEnabled(self._page > 0)
        self.forward.setEnabled(self._page + 1 < pages)
        self._as_text.setVisible(bool(pages) and has_text)
        self._thread.setVisible(bool(self._detail and self._detail.summary.thread_id))
        for action in (self.save_button, self.open_button):
            action.setEnabled(self._shown is not None)

    def _why_empty(self) -> str:
        if self._detail and self._detail.problem:
            return FILE_PROBLEMS[self._detail.problem]
        if self._is_loading:
            return "Getting the file…"
        if self._shown and self._detail and self._detail.text is None:
            return "Its text has not been read yet."
        return "There is no preview of this file."

    def _hand_over(self, action: "_Action") -> None:
        if self._detail and self._shown:
            action(self._session, self, self._detail.summary.name, self._shown.content)

    def _show_thread(self) -> None:
        if self._detail:
            self.accept()
            self._session.thread_wanted.emit(self._detail.summary.thread_id)


class _Picture(QWidget):
    """As wide as there is room for, so that a page can be read, and never enlarged."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("A picture of the file")
        self.pixmap = QPixmap()

    def show_jpeg(self, jpeg: bytes) -> None:
        self.pixmap = QPixmap()
        self.pixmap.loadFromData(jpeg, "JPEG")
        self._fit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            fill_rounded(painter, self.rect(), theme.colors().hover, 6)
            if not self.pixmap.isNull():
                size, ratio = self._shown_size(), self.devicePixelRatio()
                smooth = Qt.TransformationMode.SmoothTransformation
                fitted = self.pixmap.scaledToWidth(round(size.width() * ratio), smooth)
                fitted.setDevicePixelRatio(ratio)
                spare = self.size() - size
                painter.drawPixmap(spare.width() // 2, spare.height() // 2, fitted)

    def _shown_size(self) -> QSize:
        room = QSize(
            min(self.width() - 2 * _PAGE_MARGIN, self.pixmap.width()), self.pixmap.height()
        )
        return self.pixmap.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)

    def _fit(self) -> None:
        self.setMinimumHeight(max(0, self._shown_size().height()) + 2 * _PAGE_MARGIN)


_Action = Callable[[Session, QWidget, str, bytes], None]


def _with_content(session: Session, parent: QWidget, file: FileSummary, action: _Action) -> None:
    window = parent.window()
    then = partial(action, session, window, file.name)
    slow_work(session).submit(
        window, partial(_content, session.store, file.id), then, session.toast_wanted.emit
    )


def _open(session: Session, parent: QWidget, name: str, content: bytes) -> None:
    def launch(path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            session.toast_wanted.emit(
                f"No program on this computer opens {path.name}. Save it instead."
            )

    def copy() -> None:
        work = partial(cache_of(session.store).copy_to_open, name, content)
        slow_work(session).submit(session, work, launch, session.toast_wanted.emit)

    if may_run(name, content):
        confirm(parent, f"Open {safe_name(name)}?", _MAY_RUN, "Open anyway", copy, danger=True)
    else:
        copy()


def _save(session: Session, parent: QWidget, name: str, content: bytes) -> None:
    def write(path: Path) -> str:
        with atomic_write(path) as draft:
            draft.write_bytes(content)
        return f"Saved {path.name}"

    def start(path: Path) -> None:
        slow_work(session).submit(
            session, partial(write, path), session.toast_wanted.emit, session.toast_wanted.emit
        )

    choose_where_to_save(parent, "Save the file", safe_name(name), start)


def _extras_of(
    store: Store, thread: MailThread
) -> "tuple[tuple[FileSummary, ...], OriginalMessage | None]":
    from crm_desktop.accounts.attachments import find_original

    last = thread.messages[-1]
    addresses = tuple(party.address for party in (last.sender, *last.recipients))
    return files_of_thread(store, thread.id), find_original(store, last.id, addresses)


def _content(store: Store, file_id: UUID) -> bytes:
    from crm_desktop.accounts.attachments import file_content  # It loads the mail parser.

    return file_content(store, file_id)


def _draw(store: Store, file: FileSummary, content: bytes | None, page: int) -> _Shown:
    from crm_desktop.host.file_reader import FileReader

    content = _content(store, file.id) if content is None else content
    if (kind := format_of(file.name)) not in (FileFormat.PDF, FileFormat.IMAGE):
        return _Shown(content)
    with closing(FileReader(store)) as reader:
        return _Shown(content, *(reader.draw(kind, content, page) or ()))
