"""A row of Today: its words, and what it offers to do."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from crm_desktop.domain.days import today
from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import counted
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.today.rows import Item, Topic, mark_done, snooze
from crm_desktop.ui.common.day_choices import ICONS, day_menu, drop_down, is_overdue, when
from crm_desktop.ui.common.feed import ActionRow, RowAction
from crm_desktop.ui.common.job_changes import job_actions
from crm_desktop.ui.core.display import display
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import ago, clock_time
from crm_desktop.ui.screens.mail.mailto import open_draft
from crm_desktop.ui.screens.timeline.brief_dialog import open_brief
from crm_desktop.ui.screens.timeline.dialog import open_activity

Settle = Callable[[Item, Callable[[Store], str]], object]

_ICONS = {
    Topic.TASK: "circle",
    Topic.QUIET_DEAL: "handshake",
    Topic.JOB_CHANGE: "briefcase",
    Topic.SUGGESTIONS: "inbox",
    Topic.APPLIED: "sparkles",
}
_CONVERSATIONS = Topic.TO_ANSWER, Topic.UNANSWERED
_RHYTHM = built_in(RecordKind.CONTACT, "keep_in_touch_days")


def aside_of(item: Item) -> str:
    if (it := item.activity) is None:
        days = (today() - item.at.astimezone().date()).days
        if item.topic is Topic.QUIET_DEAL:
            return f"Quiet for {counted(days, 'day')}"
        if item.topic in (Topic.SUGGESTIONS, Topic.APPLIED):
            return ""
        return f"{days} days ago" if 1 < days < 100 else ago(item.at)
    if item.topic is Topic.TASK:
        return when(it)
    times = " – ".join(clock_time(moment) for moment in (it.at, it.ends_at) if moment)
    return "All day" if it.all_day else times


class Rows(NamedTuple):
    session: Session
    page: QWidget
    settle: Settle  # takes the row away, and does the write

    def build(self, item: Item) -> ActionRow:
        it, detail = item.activity, item.detail
        icon = _ICONS.get(item.topic) or (ICONS[it.kind] if it else None)
        role = (
            "agent"
            if item.topic in (Topic.APPLIED, Topic.SUGGESTIONS, Topic.JOB_CHANGE)
            else "secondary"
        )
        role = "danger" if it and is_overdue(it) else role
        if item.topic is Topic.KEEP_IN_TOUCH:
            detail = " · ".join(filter(None, (display(_RHYTHM, item.rests_for), detail)))
        row = ActionRow(
            icon, item.title, detail, aside_of(item), partial(self._open, item), icon_role=role
        )
        actions = self._actions(item)
        if item.topic is Topic.TASK:
            row.tick_with(actions[0]._replace(icon="circle"), role)
        return row.offer(*actions)

    def _actions(self, item: Item) -> list[RowAction]:
        actions = [RowAction("D", "Done", "check", lambda _: self._finish(item))]
        if item.topic is not Topic.MEETING:
            actions.append(RowAction("S", "Snooze", "clock", partial(self._ask_until, item)))
        if item.topic is Topic.MEETING:
            brief = partial(open_brief, self.session, self.page, item.id)
            actions.append(RowAction("B", "Brief", "file-text", lambda _: brief()))
        if item.job:
            actions += job_actions(self.session, item.job)
        if item.write_to:
            actions.append(RowAction("W", "Write", "send", lambda _: self._write(item)))
        if item.activity:
            edit = partial(open_activity, self.session, self.page, item.id, editing=True)
            actions.append(RowAction("E", "Edit", "pencil", lambda _: edit()))
        if item.topic in _CONVERSATIONS:
            read = partial(self.session.thread_wanted.emit, item.id)
            actions.append(RowAction("R", "Read the thread", "mail", lambda _: read()))
        return [*actions, RowAction("O", "Open", "arrow-up-right", lambda _: self._open(item))]

    def _finish(self, item: Item) -> None:
        self.settle(item, partial(mark_done, item=item, today=today()))

    def _ask_until(self, item: Item, row: ActionRow) -> None:
        def put_off(day: date) -> None:
            if day > today():
                self.settle(item, partial(snooze, item=item, until=day))
            else:
                self.session.said.emit("Choose a day after today.")

        drop_down(day_menu(row, put_off, from_today=False), row)

    def _write(self, item: Item) -> None:
        to_one = (
            item.record and item.record.ref.kind is RecordKind.CONTACT and len(item.write_to) == 1
        )
        name = item.record.name.split()[0] if item.record and to_one else ""
        greeting = f"Hi {name},\n\n" if name.isalpha() else ""
        open_draft(self.session, item.write_to, item.subject, item.answers, greeting)

    def _open(self, item: Item) -> None:
        if item.record:
            self.session.record_wanted.emit(item.record.ref)
        elif item.activity:
            open_activity(self.session, self.page, item.id)
        else:
            self.session.page_wanted.emit("inbox", None)
