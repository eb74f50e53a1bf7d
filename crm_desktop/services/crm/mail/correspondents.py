"""The tally per address: how much mail went each way, when, and under what name."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection, delete, select

from crm_desktop.db.bulk import among, batches, copy_rows
from crm_desktop.db.tables.mail import correspondents, message_parties
from crm_desktop.domain.names import personal_name
from crm_desktop.services.crm.mail.rows import PartyRow, Role

_MOST_SENDER_NAMES = 8
_personal_name = lru_cache(maxsize=20_000)(personal_name)


@dataclass(slots=True)
class Tally:
    """A row of `correspondents`: how much mail went each way, when, and under what name."""

    address: str
    name: str = ""
    name_is_own: bool = False
    named_at: datetime | None = None
    sender_names: list[str] = field(default_factory=list)
    received: int = 0
    sent: int = 0
    last_received_at: datetime | None = None
    last_sent_at: datetime | None = None

    def count(self, party: PartyRow) -> None:
        at = party.sent_at
        if party.role == Role.WRITTEN_TO:
            self.sent += 1
            self.last_sent_at = max(self.last_sent_at or at, at)
        else:
            self.received += 1
            if party.role == Role.SENDER:
                self.last_received_at = max(self.last_received_at or at, at)
        if party.name and (name := _personal_name(party.name, self.address)):
            self._consider(name, party.role != Role.WRITTEN_TO, at)

    def _consider(self, name: str, is_own: bool, at: datetime) -> None:
        if is_own and name not in self.sender_names:
            self.sender_names = sorted([*self.sender_names, name])[:_MOST_SENDER_NAMES]
        if not self.named_at or (is_own, at, name) > (self.name_is_own, self.named_at, self.name):
            self.name, self.name_is_own, self.named_at = name, is_own, at


@dataclass(slots=True)
class Tallied:
    """An address's counts after some new messages, and what those changed."""

    correspondent: Tally
    was_named: str
    was_written_to: bool
    wrote: bool = False
    written_to: bool = False


def tally(connection: Connection, parties: Iterable[PartyRow]) -> dict[str, Tallied]:
    counted = [party for party in parties if party.role != Role.COPIED]
    by_address = {address: Tally(address) for address in {party.address for party in counted}}
    taken = delete(correspondents).where(among(correspondents.c.address, by_address))
    for row in connection.execute(taken.returning(correspondents)):
        by_address[row.address] = Tally(*row)
    news = {address: Tallied(t, t.name, t.sent > 0) for address, t in by_address.items()}
    for party in counted:
        item = news[party.address]
        item.correspondent.count(party)
        item.written_to |= party.role == Role.WRITTEN_TO
        item.wrote |= party.role != Role.WRITTEN_TO
    columns = correspondents.c.keys()
    rows = ([getattr(t, column) for column in columns] for t in by_address.values())
    copy_rows(connection, correspondents, columns, rows)
    return news


def recount(connection: Connection, addresses: Collection[str]) -> dict[str, Tallied]:
    """Counts addresses from scratch, after some of their messages were removed or relinked."""
    news: dict[str, Tallied] = {}
    for some in batches(addresses, 500):
        connection.execute(delete(correspondents).where(among(correspondents.c.address, some)))
        rows = connection.execute(
            select(message_parties).where(among(message_parties.c.address, some))
        )
        news |= tally(connection, map(PartyRow._make, rows))
    return news
