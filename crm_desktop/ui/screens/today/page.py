"""Today: what asks for attention, on one screen."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from crm_desktop.domain.days import today
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.today.rows import Item, Section, Topic
from crm_desktop.services.features.today.today import count_due, read_today
from crm_desktop.ui import theme
from crm_desktop.ui.common.clock import clock_of
from crm_desktop.ui.common.feed import ActionRow, Feed, focus_on, keeping_focus, step_through
from crm_desktop.ui.core.feature import Page
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    PageHeader,
    button,
    column,
    divider,
    full_date,
    key_hints,
    label,
    row,
    scrolling,
)
from crm_desktop.ui.kit.containers import HEADER_HEIGHT
from crm_desktop.ui.screens.today.rows import Rows, aside_of

GAP = 8
_HEADING = 28
_TALL_ROW, _SHORT_ROW = 50, 32
TITLES = {
    Topic.MEETING: "Meetings",
    Topic.TASK: "Tasks",
    Topic.TO_ANSWER: "Waiting for your reply",
    Topic.UNANSWERED: "No answer yet",
    Topic.QUIET_DEAL: "Deals gone quiet",
    Topic.KEEP_IN_TOUCH: "Keep in touch",
    Topic.APPLIED: "From the agent",
}
COLUMNS = (
    (Topic.MEETING, Topic.TASK, Topic.QUIET_DEAL),
    (Topic.TO_ANSWER, Topic.UNANSWERED, Topic.KEEP_IN_TOUCH, Topic.APPLIED),
)

_READ, _READ_IF_EXPANDED = 24, 100
_FOOTER, _MARGIN = 34, 8
_KEYS = ("D", "Done"), ("S", "Snooze"), ("W", "Write"), ("O", "Open")
_ALL_CLEAR = "Tasks that are due, today's meetings and mail that needs an answer will show here."


def rows_that_fit(sections: Mapping[Topic, Sequence[Item]], height: int) -> dict[Topic, int]:
    """The sections of a column take turns at its height. Each gets at least one row."""
    shown = dict.fromkeys(sections, 0)
    room = height - sum(_HEADING + 3 + GAP for items in sections.values() if items)
    for at in range(max(map(len, sections.values()), default=0)):
        for topic, items in sections.items():
            if shown[topic] == at < len(items) and (at == 0 or _height_of(items[at]) <= room):
                shown[topic] += 1
                room -= _height_of(items[at])
    return shown


def _height_of(item: Item) -> int:
    return _TALL_ROW if item.detail or item.topic is Topic.KEEP_IN_TOUCH else _SHORT_ROW


class SectionView(QWidget):
    def __init__(self, topic: Topic, rows: Rows, on_more: Callable[[Topic], object]) -> None:
        super().__init__()
        self._rows, self._title = rows, TITLES[topic]
        self.feed = Feed()
        self._count = label(role="caption")
        self.more = button("", kind="ghost", on_click=partial(on_more, topic))
        self.more.setFont(theme.font(12))
        heading = QWidget()
        heading.setFixedHeight(_HEADING)
        title = ElidedLabel(self._title, "strong")
        heading.setLayout(row(title, self._count, STRETCH, self.more, margins=(10, 0, 0, 0)))
        self.setLayout(column(heading, divider(), 2, self.feed, spacing=0))
        self.setAccessibleName(self._title)

    def show_items(self, items: Sequence[Item], total: int, *, expanded: bool) -> None:
        build = self._rows.build
        self.feed.show_rows([((i, aside_of(i), today()), partial(build, i)) for i in items])
        left_out = total - len(items)
        self._count.setText(
            f"{len(items):,} of {total:,}" if expanded and left_out else f"{total:,}"
        )
        self.more.setText("Show fewer" if expanded else f"{left_out:,} more")
        self.more.setAccessibleDescription(self._title)
        self.more.setVisible(expanded or left_out > 0)
        self.setVisible(bool(items))


class TodayPage(Page):
    key = "today"
    keys = (
        *_KEYS,
        ("E", "Edit a task or meeting"),
        ("R", "Read the thread"),
        ("B", "Read a meeting's brief"),
        ("M", "Move someone to their new company"),
    )
    badge = staticmethod(count_due)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._read: dict[Topic, Section] = {}
        self._expanded: set[Topic] = set()
        self._settling: set[Item] = set()  # done or snoozed, but not yet saved
        self._last_row: ActionRow | None = None
        rows = Rows(session, self, self._settle)
        self.sections = {topic: SectionView(topic, rows, self._toggle) for topic in TITLES}
        self._columns = [self._build_column(topics) for topics in COLUMNS]
        self.area = scrolling(
            row(*((each, 1) for each in self._columns), spacing=20, margins=_MARGIN)
        )
        self._date = label(role="secondary")
        self._new = button("New task", "plus", on_click=self.create_new)
        self._body = QStackedWidget()
        self._body.addWidget(self._build_lists())
        plan = button("Add a task", "plus", "primary", self.create_new)
        self._body.addWidget(EmptyState("sun", "All clear", _ALL_CLEAR, plan))
        header = PageHeader(self.title, self._date, 4, self._new)
        self.setLayout(column(header, (self._body, 1), spacing=0))
        self._query = LiveQuery(session, self, self._show)
        self._watch()
        clock_of(session).day_changed.connect(self._watch)
        if isinstance(app := QApplication.instance(), QApplication):
            app.focusChanged.connect(self._remember)

    def create_new(self) -> None:
        self.session.command_wanted.emit("new-task")

    def rows(self) -> list[ActionRow]:
        return [each for side in range(len(COLUMNS)) for each in self._rows_at(side)]

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._resume()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._read and event.size().height() != event.oldSize().height():
            self._arrange()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._cross_to(int(event.key() == Qt.Key.Key_Right))
        elif not step_through(self.rows(), event):
            super().keyPressEvent(event)

    def _build_column(self, topics: tuple[Topic, ...]) -> QWidget:
        widget = QWidget()
        widget.setMinimumWidth(120)
        widget.setLayout(column(*(self.sections[t] for t in topics), STRETCH, spacing=GAP))
        widget.hide()
        return widget

    def _build_lists(self) -> QWidget:
        footer = QWidget()
        footer.setFixedHeight(_FOOTER - 1)
        footer.setMinimumWidth(120)
        footer.setLayout(key_hints(_KEYS, margins=(16, 0)))
        lists = QWidget()
        lists.setLayout(column((self.area, 1), divider(), footer, spacing=0))
        return lists

    def _rows_at(self, side: int) -> list[ActionRow]:
        return [each for topic in COLUMNS[side] for each in self.sections[topic].feed.rows()]

    def _cross_to(self, side: int) -> None:
        def level(widget: QWidget) -> int:
            return widget.mapTo(self, widget.rect().center()).y()

        if (focused := self.focusWidget()) and (rows := self._rows_at(side)):
            focus_on(min(rows, key=lambda each: abs(level(each) - level(focused))))

    def _watch(self) -> None:
        self._date.setText(full_date(today()))
        self._query.watch(partial(read_today, limit=_READ_IF_EXPANDED if self._expanded else _READ))

    def _toggle(self, topic: Topic) -> None:
        self._expanded ^= {topic}
        self._arrange()
        self._watch()

    def _show(self, read: dict[Topic, Section]) -> None:
        self._read = read
        self._arrange()

    def _arrange(self) -> None:
        with keeping_focus(self.rows, self):
            for widget, topics in zip(self._columns, COLUMNS, strict=True):
                widget.setVisible(self._arrange_column(topics))
            self._body.setCurrentIndex(0 if self.rows() else 1)
        if self.window().focusWidget() is self:
            self._resume()

    def _remember(self, _left: QWidget | None, entered: QWidget | None) -> None:
        if isinstance(entered, ActionRow) and self.isAncestorOf(entered):
            self._last_row = entered

    def _resume(self) -> None:
        """The keyboard returns to the row that it left."""
        if rows := self.rows():
            next((each for each in rows if each is self._last_row), rows[0]).setFocus()

    def _arrange_column(self, topics: tuple[Topic, ...]) -> bool:
        """Returns whether it holds anything."""
        left = {t: [i for i in self._read[t].items if i not in self._settling] for t in topics}
        fitting = rows_that_fit(left, self.height() - HEADER_HEIGHT - _FOOTER - _MARGIN)
        for topic, items in left.items():
            read, expanded = self._read[topic], topic in self._expanded
            total = read.total - (len(read.items) - len(items))
            shown = items if expanded else items[: fitting[topic]]
            self.sections[topic].show_items(shown, total, expanded=expanded)
        return any(left.values())

    def _settle(self, item: Item, use_case: Callable[[Store], str]) -> None:
        """The row goes at once, so that keys can be pressed faster than they are saved."""

        def then(say: Callable[[str], object], text: str, *, saved: bool) -> None:
            self._settling.discard(item)
            if saved:
                self._read = {topic: _without(each, item) for topic, each in self._read.items()}
            self._watch()
            say(text)

        self._settling.add(item)
        self._arrange()
        saved = partial(then, self.session.did.emit, saved=True)
        refused = partial(then, self.session.said.emit, saved=False)
        self.session.write(use_case, saved, refused, self)


def _without(section: Section, item: Item) -> Section:
    left = tuple(each for each in section.items if each != item)
    return Section(left, section.total - (len(section.items) - len(left)))
