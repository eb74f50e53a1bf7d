"""Typing that was refused. It waits on its record until it is put right or dropped with Esc."""

import json
from functools import partial
from typing import NamedTuple
from uuid import UUID

from PySide6.QtCore import QObject

from crm_desktop.services.crm.records.detail import vanished
from crm_desktop.ui.core.session import Session

_SETTING = "record/drafts"


class Place(NamedTuple):
    record_id: UUID
    field_key: str
    element: str = ""  # of a list: the one that was being changed, if any


class Draft(NamedTuple):
    typing: str
    reason: str


class Drafts(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._held = {
            Place(UUID(record_id), *place): Draft(*draft)
            for (record_id, *place), draft in json.loads(
                str(session.settings.value(_SETTING, "[]"))
            )
        }
        session.changed.connect(self._follow_purges)

    def of(self, record_id: UUID, field_key: str) -> dict[str, Draft]:
        """By element."""
        wanted = record_id, field_key
        return {place.element: draft for place, draft in self._held.items() if place[:2] == wanted}

    def keep(self, place: Place, draft: Draft) -> None:
        self._held[place] = draft
        self._save()

    def drop(self, place: Place) -> None:
        if self._held.pop(place, None):
            self._save()

    def _follow_purges(self) -> None:
        if ids := {place.record_id for place in self._held}:
            self._session.read(self, partial(vanished, ids=ids), self._drop_records)

    def _drop_records(self, ids: set[UUID]) -> None:
        for place in [place for place in self._held if place.record_id in ids]:
            self.drop(place)

    def _save(self) -> None:
        self._session.settings.setValue(_SETTING, json.dumps(list(self._held.items()), default=str))
