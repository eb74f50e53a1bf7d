"""The palette: one field that finds records, notes, mail and commands."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from uuid import UUID

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLayout, QLineEdit, QStackedWidget, QWidget

from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.search.records import RecordHit, describe_record, recent_records
from crm_desktop.services.features.search import TextHits, find_records, find_text
from crm_desktop.ui import theme
from crm_desktop.ui.core.live_query import SnapshotQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, EmptyState, IconWidget, KeyCap, Popover, divider, label, row
from crm_desktop.ui.screens.palette import choices
from crm_desktop.ui.screens.palette.choices import (
    ChoiceList,
    PaletteChoice,
    is_near_miss,
    is_spelt_out,
    rank_choices,
)

_SETTING = "palette/recent"
_KEPT = 12

_WIDTH, _HEIGHT = 680, 460
_RECORDS, _RECENT, _WRITINGS = 8, 6, 5
_COMMANDS_ONLY = ">"
_Key = Qt.Key
_STEPS = {_Key.Key_Down: 1, _Key.Key_Up: -1, _Key.Key_Tab: 1, _Key.Key_Backtab: -1}
_STEPS |= {_Key.Key_PageDown: 8, _Key.Key_PageUp: -8}


def remember_opened(session: Session, ref: Ref) -> None:
    refs = list(dict.fromkeys([ref, *recently_opened(session)]))[:_KEPT]
    session.settings.setValue(_SETTING, " ".join(f"{kind}/{ref_id}" for kind, ref_id in refs))


def recently_opened(session: Session) -> Iterator[Ref]:
    for saved in str(session.settings.value(_SETTING, "")).split():
        kind, _, record_id = saved.partition("/")
        with suppress(ValueError):
            yield Ref(RecordKind(kind), UUID(record_id))


class _Found(NamedTuple):
    records: list[RecordHit]
    in_panel: RecordHit | None


class CommandPalette(Popover):
    """Records and commands come first; notes and mail, which take longer, are added below."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, margins=1)
        self._session, self._host = session, parent
        self._commands = list(choices.command_choices(session))
        self._risky: list[
            PaletteChoice
        ] = []  # the commands that fit, and go below all that is found
        self._waiting: list[int | None] = []  # keys that came before the results: steps, or Enter
        self.has_results, self.is_complete = False, False
        self.field, self.list = _field(), ChoiceList()
        self._results = QStackedWidget()
        self._lay_out()
        # Results must never move under the highlight.
        self._records = SnapshotQuery(session, self, self._show_records)
        self._writings = SnapshotQuery(session, self, self._show_writings)
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._search)
        self.list.picked.connect(self._run)
        self._search()

    def open(self) -> None:
        window = self._host.window()
        top = max(8, (window.height() - _HEIGHT) // 3)
        corner = window.mapToGlobal(QPoint((window.width() - _WIDTH) // 2, top))
        self.open_at(QRect(corner, corner))
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()  # Or the window would take Esc, and close the record behind.
            return True
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        key = _Key(event.key())
        if key in _STEPS or key in (_Key.Key_Return, _Key.Key_Enter):
            self._waiting.append(_STEPS.get(key))
            self._apply_queued_keys()
            return True
        if (
            QKeySequence(event.keyCombination())
            in self._session.commands.action("palette").shortcuts()
        ):
            return self.close()
        return False

    @property
    def _typed(self) -> str:
        return self.field.text().strip()

    def _lay_out(self) -> None:
        advice = "Try fewer words, or a part of a name, address or phone number."
        self._results.addWidget(self.list)
        self._results.addWidget(EmptyState("search", "Nothing matches", advice))
        self.body.setSpacing(0)
        self.body.addLayout(row(IconWidget("search"), self.field, spacing=4, margins=(16, 10)))
        self.body.addWidget(divider())
        self.body.addLayout(row(self._results, margins=(6, 4)), 1)
        self.body.addWidget(divider())
        self.body.addLayout(_hints())
        self.setFixedSize(_WIDTH, _HEIGHT)
        self.setAccessibleName("Search and commands")

    def _search(self) -> None:
        self.has_results, self.is_complete = False, False
        self._waiting.clear()
        self._writings.watch(None)
        opened, in_panel = list(recently_opened(self._session)), self._session.open_record
        self._records.watch(partial(_find, typed=self._typed, opened=opened, in_panel=in_panel))

    def _show_records(self, found: _Found) -> None:
        session, typed = self._session, self._typed
        group = "Records" if typed else "Recent"
        records = [choices.record_choice(session, group, hit) for hit in found.records]
        actions = (
            choices.action_choices(session, self._host, found.in_panel) if found.in_panel else ()
        )
        commands = [*actions, *self._commands]
        self.is_complete = not typed or typed.startswith(_COMMANDS_ONLY)
        if not typed or typed == _COMMANDS_ONLY:
            self.list.replace([*records, *commands])
            if self.list.current and self.list.current.is_risky:
                self.list.setCurrentRow(-1)
        elif self.is_complete:
            self.list.replace(rank_choices(typed, commands, records))
        else:
            self._risky = rank_choices(typed, [each for each in commands if each.is_risky], [])
            if self._is_command_spelt_out():
                records = [each for each in records if not is_near_miss(typed, each)]
            self.list.replace(
                rank_choices(typed, [each for each in commands if not each.is_risky], records)
            )
            self._writings.watch(
                partial(find_text, typed=typed, limit=_WRITINGS, has_records=bool(records))
            )
        self._results_changed()

    def _show_writings(self, found: TextHits) -> None:
        session = self._session
        self.list.extend(
            [choices.activity_choice(session, self._host, a) for a in found.activities]
        )
        self.list.extend([choices.mail_choice(session, hit) for hit in found.mail])
        self.list.extend(self._risky, may_lead=self._is_command_spelt_out())
        self.is_complete = True
        self._results_changed()

    def _is_command_spelt_out(self) -> bool:
        return bool(self._risky) and is_spelt_out(self._typed, self._risky[0])

    def _results_changed(self) -> None:
        self.has_results = bool(self.list.rows) or self.is_complete
        if self.has_results:
            self._results.setCurrentIndex(0 if self.list.rows else 1)
        self._apply_queued_keys()

    def _apply_queued_keys(self) -> None:
        """Applies the keys that were pressed before the results arrived."""
        if not self.has_results:
            return
        keys, self._waiting = self._waiting, []
        for step in keys:
            if step is not None:
                self.list.step(step)
            elif choice := self.list.current:
                self._run(choice)
                return

    def _run(self, choice: PaletteChoice) -> None:
        if self.isVisible():
            self.close()
            choice.run()


def _find(store: Store, typed: str, opened: list[Ref], in_panel: Ref | None) -> _Found:
    if typed.startswith(_COMMANDS_ONLY):
        records = []
    elif typed:
        records = find_records(store, typed, _RECORDS)
    else:
        records = recent_records(store, opened, _RECENT)
    return _Found(records, describe_record(store, in_panel) if in_panel else None)


def _field() -> QLineEdit:
    field = QLineEdit(placeholderText="Search people, companies, deals, notes, mail and commands")
    field.setProperty("kind", "bare")
    field.setAccessibleName("Search")
    field.setFont(theme.font(15))
    return field


def _hints() -> QLayout:
    hints = row(spacing=6, margins=(16, 7))
    for keys, meaning in (("↑↓", "Move"), ("↵", "Open"), (_COMMANDS_ONLY, "Commands only")):
        hints.addLayout(row(KeyCap(keys), label(meaning, "caption"), 8, spacing=6))
    hints.addLayout(row(STRETCH, KeyCap("Esc"), label("Close", "caption"), spacing=6), 1)
    return hints
