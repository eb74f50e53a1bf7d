"""The top of the panel: its bar, and the banners of an archived or private record."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from crm_desktop.domain.fields import built_in
from crm_desktop.domain.records import Ref
from crm_desktop.services.people.private_marks import inherited_privacy
from crm_desktop.services.records.detail import Record
from crm_desktop.services.records.edits import set_archived, set_field
from crm_desktop.ui import theme
from crm_desktop.ui.feature import Target
from crm_desktop.ui.kit import (
    ElidedLabel,
    Glyph,
    button,
    column,
    divider,
    icon_button,
    label,
    row,
    set_tooltip,
)
from crm_desktop.ui.kit.page_header import HEADER_HEIGHT
from crm_desktop.ui.live_query import LiveQuery
from crm_desktop.ui.record.actions import record_menu
from crm_desktop.ui.session import Session

_PRIVATE_MEANS = "withheld from hosted models, web sources and connected tools"
_PRIVACY_TABLES = (
    *("contacts", "companies", "deals", "pipelines"),
    *("contact_emails", "company_domains", "address_rules"),
)


class RecordBar(QWidget):
    closed = Signal()
    _record: Record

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
        self._banner.setLayout(row(Glyph("archive"), (self._notice, 1), restore, margins=(16, 8)))
        self._why_private = label(wrap=True)
        self._private_banner = QFrame()
        self._private_banner.setObjectName("banner")
        self._private_banner.setLayout(row(Glyph("lock"), (self._why_private, 1), margins=(16, 8)))
        self._private_banner.hide()
        self.setLayout(column(bar, divider(), self._banner, self._private_banner, spacing=0))
        self._ref: Ref | None = None
        self._reason: str | None = None
        self._privacy = LiveQuery(session, self, self._show_privacy, tables=_PRIVACY_TABLES)

    def show_record(self, record: Record) -> None:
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
            self._session.said.emit(f"It stays private as long as {self._reason}.")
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
        target = Target(kind, [record_id], self._record.archived)
        record_menu(self._session, self, target).open_below(self._more)
