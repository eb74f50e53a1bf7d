"""The lines that the palette offers, made from commands and from what a search found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from crm_desktop.domain.records import RecordKind
from crm_desktop.services.activities import ActivityHit
from crm_desktop.services.search.mail import MailHit
from crm_desktop.services.search.records import RecordHit
from crm_desktop.ui.feature import Target
from crm_desktop.ui.kit import ago
from crm_desktop.ui.record.actions import record_actions
from crm_desktop.ui.session import Session
from crm_desktop.ui.settings.page import SettingsPage, settings_sections
from crm_desktop.ui.timeline.days import ICONS
from crm_desktop.ui.timeline.dialog import open_activity

_RISKY_COMMANDS = frozenset({"undo", "redo", "quit", "demo", "restore", "pause-agent"})


@dataclass(frozen=True)
class Choice:
    group: str
    title: str
    run: Callable[[], object]
    icon: str = ""  # without one, it has an avatar
    detail: str = ""
    aside: str = ""
    keys: str = ""
    excerpt: str = ""  # on a line of its own
    is_square: bool = False
    name: str = ""  # what it is found by, if the title says more: "Undo", for "Undo: Add task…"
    is_risky: bool = False  # it changes something at once, so a search never leads with it

    @property
    def found_by(self) -> str:
        return self.name or self.title

    @property
    def spoken(self) -> str:
        return ", ".join(
            filter(None, (self.title, self.detail, self.excerpt, self.aside, self.keys))
        )


def command_choices(session: Session) -> Iterator[Choice]:
    commands = session.commands
    for command in commands:
        action = commands.action(command.key)
        if action.isEnabled() and command.key != "palette":
            yield Choice(
                "Commands",
                commands.title(command.key),
                action.trigger,
                command.icon or "chevron-right",
                aside="In use" if action.isChecked() else "",
                keys=next(iter(commands.keys(command.key)), ""),
                name=command.title if command.key in ("undo", "redo") else "",
                is_risky=command.key in _RISKY_COMMANDS,
            )
    for key, section in settings_sections(session).items():
        show = partial(session.page_wanted.emit, SettingsPage.key, key)
        yield Choice("Commands", f"Settings: {section.title}", show, section.icon)


def action_choices(session: Session, parent: QWidget, record: RecordHit) -> Iterator[Choice]:
    target = Target(record.kind, [record.id], record.archived)
    for action in record_actions(session, parent, target):
        yield Choice(record.name, action.title, action.run, action.icon, is_risky=True)


def record_choice(session: Session, group: str, hit: RecordHit) -> Choice:
    noun = hit.kind.noun
    return Choice(
        group,
        hit.name,
        partial(session.record_found.emit, hit.ref),
        "handshake" if hit.kind is RecordKind.DEAL else "",
        " · ".join(filter(None, (hit.detail, hit.address))),
        f"Archived {noun}" if hit.archived else noun.capitalize(),
        is_square=hit.kind is RecordKind.COMPANY,
    )


def activity_choice(session: Session, parent: QWidget, hit: ActivityHit) -> Choice:
    return Choice(
        "Notes, tasks and meetings",
        hit.title,
        partial(open_activity, session, parent, hit.id),
        ICONS[hit.kind],
        ", ".join(link.name for link in hit.links),
        ago(hit.at),
        excerpt="" if hit.excerpt == hit.title else hit.excerpt,
    )


def mail_choice(session: Session, hit: MailHit) -> Choice:
    show = partial(session.thread_wanted.emit, hit.thread_id)
    subject = hit.subject or "(no subject)"
    return Choice("Mail", subject, show, "mail", hit.sender, ago(hit.at), excerpt=hit.excerpt)
