"""The panel at the right that shows one record."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QWidget

from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.crm.privacy.conditions import inherited_privacy
from crm_desktop.services.crm.records.detail import RecordDetail, read_record
from crm_desktop.services.crm.records.edits import set_archived, set_field
from crm_desktop.ui import theme
from crm_desktop.ui.common.file_dialogs import dropped_files
from crm_desktop.ui.common.record_menu import record_menu
from crm_desktop.ui.core.feature import RecordSelection, shell_of
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    ElidedLabel,
    IconWidget,
    button,
    column,
    divider,
    icon_button,
    label,
    row,
    scrolling,
    set_tooltip,
)
from crm_desktop.ui.kit.containers import HEADER_HEIGHT
from crm_desktop.ui.screens.chat.record_tab import RecordTabs
from crm_desktop.ui.screens.files import attach
from crm_desktop.ui.screens.record.editors import FieldEditor
from crm_desktop.ui.screens.record.form import RecordForm
from crm_desktop.ui.screens.record.refused_edits import RefusedEdits

_PRIVATE_MEANS = "withheld from hosted models, web sources and connected tools"


class RecordBar(QWidget):
    closed = Signal()
    _record: RecordDetail

    def __init__(self, session: Session, tabs: QLayout) -> None:
        super().__init__()
        self._session = session
        self.back = icon_button("arrow-left", "Back")
        self.lock = icon_button("lock-open", "Private", self._toggle_private)
        self.lock.setCheckable(True)
        self._more = icon_button("ellipsis", "More actions", self._show_menu)
        close = icon_button("x", "Close the record", self.closed.emit)
        bar = QFrame()
        bar.setFixedHeight(HEADER_HEIGHT - 1)
        bar.setLayout(
            row(self.back, (tabs, 1), self.lock, self._more, close, spacing=2, margins=(8, 0))
        )
        self._banner = QFrame()
        self._banner.setObjectName("banner")
        self._notice = ElidedLabel()
        restore = button("Restore", on_click=self._restore)
        self._banner.setLayout(
            row(IconWidget("archive"), (self._notice, 1), restore, margins=(16, 8))
        )
        self._why_private = label(wrap=True)
        self._private_banner = QFrame()
        self._private_banner.setObjectName("banner")
        self._private_banner.setLayout(
            row(IconWidget("lock"), (self._why_private, 1), margins=(16, 8))
        )
        self._private_banner.hide()
        self.setLayout(column(bar, divider(), self._banner, self._private_banner, spacing=0))
        self._ref: Ref | None = None
        self._reason: str | None = None
        self._privacy = LiveQuery(session, self, self._show_privacy)

    def show_record(self, record: RecordDetail) -> None:
        self._record = record
        if record.ref != self._ref:
            self._ref, self._reason = record.ref, None
            self._privacy.watch(partial(inherited_privacy, ref=record.ref))
        self._show_privacy(self._reason)
        self._notice.setText(f"This {record.ref.kind.noun} is archived.")
        self._banner.setVisible(record.archived)

    def _show_privacy(self, reason: str | None) -> None:
        self._reason = reason
        private = bool(reason or self._record.first("private"))
        self.lock.setChecked(private)
        self.lock.setIcon(theme.icon("lock", "warning") if private else theme.icon("lock-open"))
        set_tooltip(self.lock, f"{'Private' if private else 'Make private'}: {_PRIVATE_MEANS}")
        self._why_private.setText(f"Private, because {reason}." if reason else "")
        self._private_banner.setVisible(bool(reason))

    def _toggle_private(self) -> None:
        if self._reason:
            self.lock.setChecked(True)
            self._session.toast_wanted.emit(f"It stays private as long as {self._reason}.")
            return
        kind, record_id = self._record.ref
        field, private = built_in(kind, "private"), self.lock.isChecked()
        self._session.act(
            partial(set_field, kind=kind, ids=[record_id], field=field, entry=private)
        )

    def _restore(self) -> None:
        kind, record_id = self._record.ref
        self._session.act(partial(set_archived, kind=kind, ids=[record_id], archived=False))

    def _show_menu(self) -> None:
        kind, record_id = self._record.ref
        target = RecordSelection(kind, [record_id], self._record.archived)
        record_menu(self._session, self, target).open_below(self._more)


class RecordPanel(QFrame):
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._ref: Ref | None = None
        self._trail: list[Ref] = []  # the records whose links led here
        self.record: RecordDetail | None = None
        self._drafts = RefusedEdits(session)
        self._forms: dict[RecordKind, RecordForm] = {}
        self._form_slot = column()
        section_types = (
            each for feature in shell_of(session).features for each in feature.panel_sections
        )
        self._sections = [
            each(session) for each in sorted(section_types, key=lambda each: each.place)
        ]
        fields = column(self._form_slot, divider(), spacing=2)
        self._scroll = scrolling(
            column(fields, *self._sections, STRETCH, spacing=0, margins=(8, 8, 8, 16))
        )
        self.tabs = RecordTabs(session, self._scroll)
        self.bar = RecordBar(session, self.tabs.heading)
        self.bar.closed.connect(self.closed)
        self.bar.back.clicked.connect(self.go_back)
        self.setLayout(column(self.bar, (self.tabs, 1), spacing=0))
        self.setProperty("surface", "panel")
        self.setAccessibleName("Record")
        self.setAcceptDrops(True)
        self.setMinimumWidth(320)
        self.setMaximumWidth(600)
        self.hide()
        self._query = LiveQuery(session, self, self._show)

    @property
    def editors(self) -> dict[str, FieldEditor]:
        return self._forms[self.record.ref.kind].editors if self.record else {}

    def sizeHint(self) -> QSize:
        return QSize(theme.DRAWER_WIDTH, 0)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.record and dropped_files(event.mimeData()):
            event.acceptProposedAction()
            for editor in filter(QWidget.acceptDrops, self.findChildren(QWidget)):
                editor.installEventFilter(self)
            self._session.toast_wanted.emit(f"Drop to attach to {self.record.name}")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A text box would take a dropped file's address as typing."""
        if isinstance(event, QDropEvent) and dropped_files(event.mimeData()):
            event.acceptProposedAction()
            if event.type() == QEvent.Type.Drop:
                self.dropEvent(event)
            return True
        return False

    def dropEvent(self, event: QDropEvent) -> None:
        if self.record:
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would delete the original.
            event.accept()
            attach(self._session, self.record.ref, dropped_files(event.mimeData()))

    def show_record(self, ref: Ref | None) -> None:
        if ref != self._ref:
            self._go_to(ref, [*self._trail, self._ref] if ref and self._ref else [])

    def follow(self, ref: Ref) -> None:
        """Follows a list's selection, if the panel is open."""
        if self._ref and ref != self._ref:
            self._go_to(ref, [])

    def go_back(self) -> None:
        if self._trail:
            self._go_to(self._trail[-1], self._trail[:-1])

    def holds_focus(self) -> bool:
        focused = QApplication.focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    def take_focus(self) -> None:
        if self.record:
            self.tabs.show_overview()
            self._scroll.verticalScrollBar().setValue(0)
            self.editors["name"].setFocus()

    def save_typing(self) -> None:
        for editor in self.editors.values():
            editor.save_typing()
        for section in self._sections:
            section.save_typing()

    def has_refused_typing(self) -> bool:
        return any(editor.has_refused_typing() for editor in self.editors.values())

    def _go_to(self, ref: Ref | None, trail: list[Ref]) -> None:
        self.save_typing()
        self._ref = self._session.open_record = ref
        self._trail = trail
        self.bar.back.setVisible(bool(trail))
        with self._session.batched_reads():
            self._read()
            self.tabs.show_record(ref)
            for section in self._sections:
                applies = ref is not None and ref.kind in section.kinds
                section.setVisible(applies)
                section.show_record(ref if applies else None)
        if ref is None:
            self.record = None
            self.hide()

    def _read(self) -> None:
        self._query.watch(partial(read_record, ref=self._ref) if self._ref else None)

    def _show(self, record: RecordDetail | None) -> None:
        if record is None:
            self.closed.emit()
            return
        changes_kind = self.record is not None and self.record.ref.kind is not record.ref.kind
        keeps_focus = changes_kind and self.holds_focus()
        if self.record is None or self.record.ref != record.ref:
            self._scroll.verticalScrollBar().setValue(0)
        self.record = record
        self._form_for(record).show_record(record)
        self.bar.show_record(record)
        self.tabs.name.setText(record.name)
        self.show()
        if keeps_focus:
            self.take_focus()

    def _form_for(self, record: RecordDetail) -> RecordForm:
        kind = record.ref.kind
        if kind not in self._forms:
            self._forms[kind] = RecordForm(self._session, self._drafts, record)
            # A save may change the typing's spelling and nothing else.
            self._forms[kind].saved.connect(self._query.redeliver)
            self._form_slot.addWidget(self._forms[kind])
        for each, form in self._forms.items():
            form.setVisible(each is kind)
        return self._forms[kind]
