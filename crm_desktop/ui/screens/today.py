"""The Today page: what needs attention, fitted to one screen."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from crm_desktop.domain.dates import today
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import counted
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.today.findings import accept_item, dismiss_item
from crm_desktop.services.features.today.rows import (
    TodayItem,
    TodaySection,
    TodayTopic,
    mark_done,
    snooze,
)
from crm_desktop.services.features.today.sections import count_due, read_today
from crm_desktop.ui import theme
from crm_desktop.ui.common.activity_display import (
    ACTIVITY_ICONS,
    activity_time,
    day_menu,
    drop_down,
    is_overdue,
)
from crm_desktop.ui.common.clock import clock_of
from crm_desktop.ui.common.feed import (
    ActionRow,
    RowAction,
    RowFeed,
    focus_on,
    keeping_focus,
    step_through,
)
from crm_desktop.ui.common.job_changes import job_actions
from crm_desktop.ui.common.mailto import greeting, open_draft
from crm_desktop.ui.core.display import display
from crm_desktop.ui.core.feature import Feature, Page
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    PageHeader,
    ago,
    button,
    clear,
    clock_time,
    column,
    divider,
    full_date,
    key_hints,
    label,
    row,
    scrolling,
    set_tooltip,
)
from crm_desktop.ui.kit.containers import HEADER_HEIGHT
from crm_desktop.ui.screens.introductions import (
    IntroducedSection,
    IntroducerSection,
    introduction_actions,
    introduction_row,
)
from crm_desktop.ui.screens.promises import PromisesSection, promise_actions, promise_row
from crm_desktop.ui.screens.timeline.briefs import open_brief
from crm_desktop.ui.screens.timeline.dialog import open_activity

_Resolve = Callable[[TodayItem, Callable[[Store], str]], object]

_ICONS = {
    TodayTopic.TASK: "circle",
    TodayTopic.QUIET_DEAL: "handshake",
    TodayTopic.JOB_CHANGE: "briefcase",
    TodayTopic.SUGGESTIONS: "inbox",
    TodayTopic.APPLIED: "sparkles",
    TodayTopic.INQUIRY: "mail",
    TodayTopic.LEAD: "handshake",
    TodayTopic.OLDER_LEADS: "history",
    TodayTopic.DEAL_CHANGE: "arrow-right",
}
_UNDATED = TodayTopic.SUGGESTIONS, TodayTopic.APPLIED, TodayTopic.OLDER_LEADS
_ACCEPTING = {
    TodayTopic.INQUIRY: "Add as a contact",
    TodayTopic.LEAD: "Add the deal",
    TodayTopic.DEAL_CHANGE: "Apply",
}
_CONVERSATIONS = TodayTopic.TO_ANSWER, TodayTopic.UNANSWERED
_RHYTHM = built_in(RecordKind.CONTACT, "keep_in_touch_days")

GAP = 8
_HEADING = 28
_TALL_ROW, _SHORT_ROW = 50, 32
TITLES = {
    TodayTopic.MEETING: "Meetings",
    TodayTopic.YOU_PROMISED: "You promised",
    TodayTopic.THEY_PROMISED: "They promised",
    TodayTopic.TASK: "Tasks",
    TodayTopic.LEAD: "Pipeline in your mail",
    TodayTopic.TO_ANSWER: "Waiting for your reply",
    TodayTopic.UNANSWERED: "No answer yet",
    TodayTopic.QUIET_DEAL: "Deals gone quiet",
    TodayTopic.KEEP_IN_TOUCH: "Keep in touch",
    TodayTopic.APPLIED: "From the agent",
}
COLUMNS = (
    (
        TodayTopic.MEETING,
        TodayTopic.YOU_PROMISED,
        TodayTopic.TASK,
        TodayTopic.LEAD,
        TodayTopic.QUIET_DEAL,
    ),
    (
        TodayTopic.TO_ANSWER,
        TodayTopic.THEY_PROMISED,
        TodayTopic.UNANSWERED,
        TodayTopic.KEEP_IN_TOUCH,
        TodayTopic.APPLIED,
    ),
)

_READ, _READ_IF_EXPANDED = 24, 100
_FOOTER, _MARGIN = 34, 8
_KEYS = ("D", "Done"), ("S", "Snooze"), ("W", "Write"), ("O", "Open")
_ALL_CLEAR = "Promises, tasks, today's meetings and mail that needs an answer will show here."


def _time_label(item: TodayItem) -> str:
    if (it := item.activity) is None:
        days = (today() - item.at.astimezone().date()).days
        if item.topic is TodayTopic.QUIET_DEAL:
            return f"Quiet for {counted(days, 'day')}"
        if item.topic in _UNDATED:
            return ""
        return f"{days} days ago" if 1 < days < 100 else ago(item.at)
    if item.topic is TodayTopic.TASK:
        return activity_time(it)
    times = " – ".join(clock_time(moment) for moment in (it.at, it.ends_at) if moment)
    return "All day" if it.all_day else times


class _RowBuilder(NamedTuple):
    session: Session
    page: QWidget
    resolve: _Resolve  # takes the row away, and does the write

    def build(self, item: TodayItem) -> ActionRow:
        act = partial(self.resolve, item)
        if item.promise:
            row = promise_row(self.session, item.promise, item.title, item.detail)
            actions = promise_actions(self.session, item.promise, act)
        elif item.introduction:
            row = introduction_row(self.session, item.introduction, item.title)
            actions = introduction_actions(item.introduction, act)
        elif item.quoted:
            read = partial(self.session.quote_wanted.emit, *item.quoted)
            icon, when = _ICONS[item.topic], _time_label(item)
            row = ActionRow(icon, item.title, item.detail, when, read, icon_role="agent")
            set_tooltip(row, f"{item.title}\n{item.detail}")
            actions = self._verdicts(item)
        else:
            return self._plain_row(item)
        actions.append(self._snooze_action(item))
        if item.record or item.organisation:
            actions.append(self._open_action(item))
        return row.offer(*actions)

    def _verdicts(self, item: TodayItem) -> list[RowAction]:
        accept, dismiss = partial(accept_item, item=item), partial(dismiss_item, item=item)
        take = RowAction("A", _ACCEPTING[item.topic], "plus", lambda _: self.resolve(item, accept))
        if item.topic is TodayTopic.INQUIRY:
            return [self._write_action(item), take, self._done_action(item)]
        return [take, RowAction("X", "Dismiss", "x", lambda _: self.resolve(item, dismiss))]

    def _plain_row(self, item: TodayItem) -> ActionRow:
        it, detail = item.activity, item.detail
        icon = _ICONS.get(item.topic) or (ACTIVITY_ICONS[it.kind] if it else None)
        role = "agent" if item.topic in _UNDATED or item.job else "secondary"
        role = "danger" if it and is_overdue(it) else role
        if item.topic is TodayTopic.KEEP_IN_TOUCH:
            detail = " · ".join(filter(None, (display(_RHYTHM, item.rests_for), detail)))
        row = ActionRow(
            icon, item.title, detail, _time_label(item), partial(self._open, item), icon_role=role
        )
        actions = self._actions(item)
        if item.topic is TodayTopic.TASK:
            row.tick_with(actions[0]._replace(icon="circle"), role)
        return row.offer(*actions)

    def _actions(self, item: TodayItem) -> list[RowAction]:
        actions = [self._done_action(item)]
        if item.topic is not TodayTopic.MEETING:
            actions.append(self._snooze_action(item))
        if item.topic is TodayTopic.MEETING:
            brief = partial(open_brief, self.session, self.page, item.id)
            actions.append(RowAction("B", "Brief", "file-text", lambda _: brief()))
        if item.job:
            actions += job_actions(self.session, item.job)
        if item.write_to:
            actions.append(self._write_action(item))
        if item.activity:
            edit = partial(open_activity, self.session, self.page, item.id, editing=True)
            actions.append(RowAction("E", "Edit", "pencil", lambda _: edit()))
        if item.topic in _CONVERSATIONS:
            read = partial(self.session.thread_wanted.emit, item.id)
            actions.append(RowAction("R", "Read the thread", "mail", lambda _: read()))
        return [*actions, self._open_action(item)]

    def _done_action(self, item: TodayItem) -> RowAction:
        return RowAction("D", "Done", "check", lambda _: self._finish(item))

    def _write_action(self, item: TodayItem) -> RowAction:
        return RowAction("W", "Write", "send", lambda _: self._write(item))

    def _snooze_action(self, item: TodayItem) -> RowAction:
        return RowAction("S", "Snooze", "clock", partial(self._ask_until, item))

    def _open_action(self, item: TodayItem) -> RowAction:
        return RowAction("O", "Open", "arrow-up-right", lambda _: self._open(item))

    def _finish(self, item: TodayItem) -> None:
        self.resolve(item, partial(mark_done, item=item, today=today()))

    def _ask_until(self, item: TodayItem, row: ActionRow) -> None:
        def put_off(day: date) -> None:
            if day > today():
                self.resolve(item, partial(snooze, item=item, until=day))
            else:
                self.session.toast_wanted.emit("Choose a day after today.")

        drop_down(day_menu(row, put_off, from_today=False), row)

    def _write(self, item: TodayItem) -> None:
        to_one = (
            item.record and item.record.ref.kind is RecordKind.CONTACT and len(item.write_to) == 1
        )
        body = greeting(item.record.name) if item.record and to_one else ""
        open_draft(self.session, item.write_to, item.subject, item.answers, body)

    def _open(self, item: TodayItem) -> None:
        if item.record:
            self.session.record_wanted.emit(item.record.ref)
        elif item.activity:
            open_activity(self.session, self.page, item.id)
        elif item.topic in (TodayTopic.LEAD, TodayTopic.OLDER_LEADS):
            self.session.page_wanted.emit("leads", item.organisation or None)
        else:
            self.session.page_wanted.emit("inbox", None)


def rows_that_fit(
    sections: Mapping[TodayTopic, Sequence[TodayItem]], height: int
) -> dict[TodayTopic, int]:
    """How many rows of each section fit, shared out in turn. Each gets at least one."""
    shown = dict.fromkeys(sections, 0)
    room = height - sum(_HEADING + 3 + GAP for items in sections.values() if items)
    for at in range(max(map(len, sections.values()), default=0)):
        for topic, items in sections.items():
            if shown[topic] == at < len(items) and (at == 0 or _height_of(items[at]) <= room):
                shown[topic] += 1
                room -= _height_of(items[at])
    return shown


def _height_of(item: TodayItem) -> int:
    return _TALL_ROW if item.detail or item.topic is TodayTopic.KEEP_IN_TOUCH else _SHORT_ROW


class TodaySectionView(QWidget):
    def __init__(
        self, topic: TodayTopic, rows: _RowBuilder, on_more: Callable[[TodayTopic], object]
    ) -> None:
        super().__init__()
        self._rows, self._title = rows, TITLES[topic]
        self.feed = RowFeed()
        self._count = label(role="caption")
        self.more = button("", kind="ghost", on_click=partial(on_more, topic))
        self.more.setFont(theme.font(12))
        heading = QWidget()
        heading.setFixedHeight(_HEADING)
        title = ElidedLabel(self._title, "strong")
        heading.setLayout(row(title, self._count, STRETCH, self.more, margins=(10, 0, 0, 0)))
        self.setLayout(column(heading, divider(), 2, self.feed, spacing=0))
        self.setAccessibleName(self._title)

    def show_items(self, items: Sequence[TodayItem], total: int, *, expanded: bool) -> None:
        build = self._rows.build
        self.feed.show_rows([((i, _time_label(i), today()), partial(build, i)) for i in items])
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
        ("T", "Make a task of a promise"),
        ("A", "Accept a suggestion"),
        ("X", "Dismiss what the agent found"),
        ("E", "Edit a task or meeting"),
        ("R", "Read the thread"),
        ("B", "Read a meeting's brief"),
        ("M", "Move someone to their new company"),
    )
    badge = staticmethod(count_due)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._read: dict[TodayTopic, TodaySection] = {}
        self._expanded: set[TodayTopic] = set()
        self._resolving: set[TodayItem] = set()  # done or snoozed, but not yet saved
        self._last_row: ActionRow | None = None
        self._hints = column(spacing=0)
        self._hinted: Sequence[tuple[str, str]] = ()
        rows = _RowBuilder(session, self, self._resolve)
        self.sections = {topic: TodaySectionView(topic, rows, self._toggle) for topic in TITLES}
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

    def _build_column(self, topics: tuple[TodayTopic, ...]) -> QWidget:
        widget = QWidget()
        widget.setMinimumWidth(120)
        widget.setLayout(column(*(self.sections[t] for t in topics), STRETCH, spacing=GAP))
        widget.hide()
        return widget

    def _build_lists(self) -> QWidget:
        footer = QWidget()
        footer.setFixedHeight(_FOOTER - 1)
        footer.setMinimumWidth(120)
        footer.setLayout(self._hints)
        self._show_hints(_KEYS)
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

    def _toggle(self, topic: TodayTopic) -> None:
        self._expanded ^= {topic}
        self._arrange()
        self._watch()

    def _show(self, read: dict[TodayTopic, TodaySection]) -> None:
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
            self._show_hints(entered.hints())

    def _show_hints(self, keys: Sequence[tuple[str, str]]) -> None:
        if keys != self._hinted:
            self._hinted = keys
            clear(self._hints)
            self._hints.addLayout(key_hints(keys, margins=(16, 0)))

    def _resume(self) -> None:
        """Focuses the row that last had the focus."""
        if rows := self.rows():
            next((each for each in rows if each is self._last_row), rows[0]).setFocus()

    def _arrange_column(self, topics: tuple[TodayTopic, ...]) -> bool:
        """Fills a column, and returns whether it holds anything."""
        left = {t: [i for i in self._read[t].items if i not in self._resolving] for t in topics}
        fitting = rows_that_fit(left, self.height() - HEADER_HEIGHT - _FOOTER - _MARGIN)
        for topic, items in left.items():
            read, expanded = self._read[topic], topic in self._expanded
            total = read.total - (len(read.items) - len(items))
            shown = items if expanded else items[: fitting[topic]]
            self.sections[topic].show_items(shown, total, expanded=expanded)
        return any(left.values())

    def _resolve(self, item: TodayItem, use_case: Callable[[Store], str]) -> None:
        """Removes the row before the write, so that keys can be pressed faster than they save."""

        def then(say: Callable[[str], object], text: str, *, saved: bool) -> None:
            self._resolving.discard(item)
            if saved:
                self._read = {topic: _without(each, item) for topic, each in self._read.items()}
            self._watch()
            say(text)

        self._resolving.add(item)
        self._arrange()
        saved = partial(then, self.session.undo_toast_wanted.emit, saved=True)
        refused = partial(then, self.session.toast_wanted.emit, saved=False)
        self.session.write(use_case, saved, refused, self)


def _without(section: TodaySection, item: TodayItem) -> TodaySection:
    left = tuple(each for each in section.items if each != item)
    return TodaySection(left, section.total - (len(section.items) - len(left)))


def _start(session: Session, window: QWidget) -> None:
    # Other tasks are due on a new day, so the count in the sidebar is read again.
    clock_of(session).day_changed.connect(lambda: session.changed.emit(frozenset({"activities"})))


FEATURE = Feature(
    panel_sections=(PromisesSection, IntroducerSection, IntroducedSection), start=_start
)
