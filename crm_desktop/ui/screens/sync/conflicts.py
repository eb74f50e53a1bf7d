"""Both values of each conflict, with a button for either."""

from datetime import datetime
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLayout, QWidget

from crm_desktop.domain.fields import Field
from crm_desktop.domain.text import excerpt
from crm_desktop.services.features.sync.conflicts import (
    MOST_SHOWN,
    Conflict,
    Version,
    list_conflicts,
    settle_conflict,
)
from crm_desktop.ui.core.display import display
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import (
    STRETCH,
    Card,
    ElidedLabel,
    button,
    clear,
    column,
    divider,
    full_datetime,
    label,
    row,
)

_LONGEST_SHOWN = 2000
_PLAIN = Field("value", "Value")


class Conflicts(QWidget):
    def __init__(self, session: Session, fallback: QWidget) -> None:
        """The fallback takes the focus from the last conflict, once that is settled."""
        super().__init__()
        self._fallback = fallback
        self._session, self._body = session, column()
        self.setLayout(self._body)
        LiveQuery(session, self, self._show, list_conflicts)

    def _show(self, conflicts: list[Conflict]) -> None:
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        if had_focus:
            self._fallback.setFocus()
        clear(self._body)
        if not conflicts:
            return
        more = f" These are the newest {MOST_SHOWN}." if len(conflicts) == MOST_SHOWN else ""
        why = f"The same thing was edited on two computers. Choose the value to keep.{more}"
        heading = label("Conflicts", "strong"), label(why, "secondary", wrap=True)
        self._body.addLayout(column(divider(), 12, *heading, 4, spacing=4))
        cards = [self._card(conflict) for conflict in conflicts]
        self._body.addLayout(column(*cards))
        if had_focus:
            cards[0].setFocus()

    def _card(self, conflict: Conflict) -> Card:
        card = Card(ElidedLabel(f"{conflict.about} · {conflict.field}", "strong"))
        other = self._side(card, conflict, conflict.other, use_other=True)
        standing = self._side(card, conflict, conflict.standing, use_other=False)
        card.body.addLayout(row((standing, 1), divider(vertical=True), (other, 1), spacing=16))
        return card

    def _side(
        self, card: Card, conflict: Conflict, version: Version, *, use_other: bool
    ) -> QLayout:
        text = " ".join(map(_written, version.values))
        value = label(
            excerpt(text, length=_LONGEST_SHOWN) or "Empty", "body" if text else "secondary", True
        )
        value.setMinimumWidth(1)  # A long word must not widen the page.
        settle = partial(settle_conflict, conflict_id=conflict.id, use_other=use_other)
        verb = "Use this instead" if use_other else "Keep this"
        choose = button(verb, on_click=lambda: self._session.act(settle))
        choose.setAccessibleName(f"{verb}: {excerpt(text, length=80) or 'empty'}")
        card.setFocusProxy(choose)
        source = label(f"On {version.device}, {full_datetime(version.at)}", "caption", wrap=True)
        return column(value, source, STRETCH, 4, row(choose, STRETCH), spacing=4)


def _written(value: Any) -> str:
    return full_datetime(value) if isinstance(value, datetime) else display(_PLAIN, value)
