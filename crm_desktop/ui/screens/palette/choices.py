"""The lines that the palette offers, made from commands and from what a search found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import words
from crm_desktop.services.crm.activities.reading import ActivityHit
from crm_desktop.services.crm.search.mail import MailHit
from crm_desktop.services.crm.search.records import RecordHit
from crm_desktop.services.crm.search.terms import near_misses
from crm_desktop.ui.common.day_choices import ICONS
from crm_desktop.ui.common.record_menu import record_actions
from crm_desktop.ui.core.feature import Target
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import ago
from crm_desktop.ui.screens.settings.page import SettingsPage, settings_sections
from crm_desktop.ui.screens.timeline.dialog import open_activity

_RISKY_COMMANDS = frozenset({"undo", "redo", "quit", "demo", "restore", "pause-agent"})

_MOST_LEADING = 4
_SHORTEST_FORGIVEN = 4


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
        hit.kind.icon if hit.kind is RecordKind.DEAL else "",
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


def in_order(typed: str, commands: Sequence[Choice], records: Sequence[Choice]) -> list[Choice]:
    """A name comes before a command that merely starts alike: "mark" is Mark, not "Mark as won"."""
    if not (terms := words(typed)):
        return []
    fitting = [each for each in commands if _starts_words(terms, each.found_by)]
    if not fitting:
        return [*records, *_mistyped(terms, commands)]
    named = [each for each in fitting if _is_name_of(terms, each.found_by)]
    if records and not named and _starts_words(terms, records[0].title):
        return [*records, *fitting[:_MOST_LEADING]]
    leading = (named or fitting)[0].group
    fitting.sort(key=lambda each: (each.group != leading, each not in named))
    return [*fitting[: _MOST_LEADING if records else None], *records]


def is_spelt_out(typed: str, command: Choice) -> bool:
    """Whether whole words of it were typed, from the first on: "purge", but not "pur"."""
    terms = words(typed)
    return bool(terms) and words(command.found_by)[: len(terms)] == terms


def is_near_miss(typed: str, record: Choice) -> bool:
    """Whether it was found by forgiving a typo, as Archie is by "archive"."""
    terms = words(typed)
    is_close = any(near_misses(term).intersection(words(record.title)) for term in terms)
    return is_close and not _starts_words(terms, f"{record.title} {record.detail}")


def _starts_words(terms: list[str], title: str) -> bool:
    held = words(title)
    return all(any(word.startswith(term) for word in held) for term in terms)


def _is_name_of(terms: list[str], title: str) -> bool:
    return words(title) in (terms, ["go", "to", *terms])


def _mistyped(terms: list[str], commands: Sequence[Choice]) -> list[Choice]:
    meant = [near_misses(term) if len(term) >= _SHORTEST_FORGIVEN else set() for term in terms]
    return [
        each
        for each in commands
        if all(
            _starts_words([term], each.found_by) or near.intersection(words(each.found_by))
            for term, near in zip(terms, meant, strict=True)
        )
    ]
