"""What each part of the invented CRM is made with."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import Table

from crm_desktop.services.core.journal.change import Change
from tests.support.generators.people import Prose

_HISTORY_DAYS = 8 * 365


@dataclass(frozen=True)
class Maker:
    change: Change
    rng: random.Random
    prose: Prose
    scale: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def new_id(self) -> UUID:
        return UUID(int=self.rng.getrandbits(128), version=4)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def moment(self, days: int = _HISTORY_DAYS) -> datetime:
        """In the past, and more often lately."""
        return self.change.at - timedelta(days=days * self.rng.random() ** 1.5)

    @contextmanager
    def indexing_afterwards(self, *tables: Table) -> Iterator[None]:
        """Building an index once is several times faster than keeping it up row by row."""
        indexes = [index for table in tables for index in table.indexes]
        for index in indexes:
            index.drop(self.change.connection)
        yield
        for index in indexes:
            index.create(self.change.connection)
