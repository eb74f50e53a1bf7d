"""The queue of a mailbox's messages still to fetch, newest first across its folders."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, Self

from crm_desktop.connectors.imap.reader import FolderReader
from crm_desktop.connectors.imap.session import FolderStatus, ImapCommandRefused, ImapSession
from crm_desktop.services.features.accounts.account import Json

Span = tuple[int, int]  # of UIDs, with both ends

# Asking when each message of a large folder arrived takes a while, so recent ones go first.
_LARGE = 2000
_RECENT = timedelta(days=60)


@dataclass
class FolderCursor:
    """One folder's part of the cursor. Its UID spans include gaps, so that it stays small."""

    validity: int
    next_uid: int = 1
    owed: list[Span] = field(default_factory=list)
    uids: list[int] = field(default_factory=list)  # those in the spans, in order; not saved
    repeats_below: int = 0  # These UIDs were given to mail that the folder already had.

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        owed = [(a, b) for a, b in stored["owed"]]
        return cls(stored["validity"], stored["next"], owed, [], stored.get("repeats_below", 0))

    def to_json(self) -> Json:
        return {
            "validity": self.validity,
            "next": self.next_uid,
            "owed": [*map(list, self.owed)],
            "repeats_below": self.repeats_below,
        }

    def is_behind(self, mark: FolderStatus) -> bool:
        return mark.next_uid is None or mark.next_uid > self.next_uid

    def recall(self, listed: list[int]) -> None:
        """Rebuilds `uids` from those that the server still has within the spans."""
        self.uids = [uid for low, high in self.owed for uid in _between(listed, low, high)]
        self.mark_stored(())

    def extend(self, listed: list[int], mark: FolderStatus) -> list[int]:
        """Takes the answer to `next_uid:*`, which holds the last message even if it is older."""
        new = listed[bisect_left(listed, self.next_uid) :]
        if new:
            self.owed.append((new[0], new[-1]))
            self.uids += new
        self.next_uid = max(self.next_uid, mark.next_uid or 0, new[-1] + 1 if new else 0)
        return new

    def mark_stored(self, stored: Collection[int]) -> None:
        cuts, gone = sorted(stored), set(stored)
        self.uids = [uid for uid in self.uids if uid not in gone]
        pieces = (piece for span in self.owed for piece in _cut(span, cuts))
        self.owed = [(left[0], left[-1]) for p in pieces if (left := _between(self.uids, *p))]


def _between(ordered: list[int], low: int, high: int) -> list[int]:
    return ordered[bisect_left(ordered, low) : bisect_right(ordered, high)]


def _cut(span: Span, cuts: list[int]) -> Iterator[Span]:
    low, high = span
    for cut in _between(cuts, low, high):
        yield low, cut - 1
        low = cut + 1
    yield low, high


class PendingMessage(NamedTuple):
    """A message to fetch. They sort newest first."""

    age: float  # the time of its arrival, negated
    folder: str
    uid: int

    @property
    def arrived(self) -> str:
        return datetime.fromtimestamp(-self.age, UTC).isoformat() if self.age else ""


class ImapBacklog:
    def __init__(self, session: ImapSession, cursor: Json, since: date | None) -> None:
        self._session = session
        # A server counts days in its own time zone. The rules then cut exactly.
        self._since = since and max(since, date(1971, 1, 1)) - timedelta(days=1)
        self._cursors = {
            name: FolderCursor.from_json(f) for name, f in cursor.get("folders", {}).items()
        }
        self._recalled: set[str] = set()
        self._due: list[PendingMessage] = []
        self._older: dict[str, list[int]] = {}
        self._recent_from = datetime.now(UTC) - _RECENT
        self.refused: list[str] = []  # folders

    @property
    def remaining(self) -> int:
        return sum(len(state.uids) for state in self._cursors.values())

    def cursor(self) -> Json:
        return {"folders": {name: state.to_json() for name, state in self._cursors.items()}}

    def reader(self, folder: str) -> FolderReader:
        return FolderReader(self._session, folder, self._cursors[folder].validity)

    def scan(self, folders: Iterable[str]) -> None:
        for folder in folders:
            try:
                self._scan(folder)
            except ImapCommandRefused:
                self.refused.append(folder)

    def take(self, count: int) -> list[PendingMessage]:
        """The next messages. Each is returned once, and stays in the cursor until `mark_stored`."""
        if not self._has_recent():
            while self._older:
                self._queue(*self._older.popitem())
        taken: list[PendingMessage] = []
        while self._due and len(taken) < count and (not self._older or self._has_recent()):
            taken.append(heapq.heappop(self._due))
        return taken

    def is_repeat(self, due: PendingMessage) -> bool:
        return due.uid < self._cursors[due.folder].repeats_below

    def mark_stored(self, stored: Iterable[PendingMessage]) -> None:
        for folder, some in by_folder(stored).items():
            self._cursors[folder].mark_stored(some)

    def _has_recent(self) -> bool:
        return bool(self._due) and -self._due[0].age >= self._recent_from.timestamp()

    def _scan(self, folder: str) -> None:
        mark = self._session.mark(folder)
        state = self._cursors.get(folder)
        if state is None or state.validity != mark.validity:
            repeats_below = (mark.next_uid or 0) if state else 0
            state = self._cursors[folder] = FolderCursor(mark.validity, repeats_below=repeats_below)
            self._due = sorted(due for due in self._due if due.folder != folder)
            self._older.pop(folder, None)
        if state.owed and folder not in self._recalled:
            state.recall(self._uids(folder, f"{state.owed[0][0]}:{state.owed[-1][1]}"))
            self._enqueue_recent_first(folder, state.uids)
        self._recalled.add(folder)
        if state.is_behind(mark):
            self._enqueue_recent_first(
                folder, state.extend(self._uids(folder, f"{state.next_uid}:*"), mark)
            )

    def _enqueue_recent_first(self, folder: str, uids: list[int]) -> None:
        if len(uids) > _LARGE:
            recent = set(self._uids(folder, f"{uids[0]}:{uids[-1]}", self._recent_from.date()))
            self._older.setdefault(folder, []).extend(uid for uid in uids if uid not in recent)
            uids = [uid for uid in uids if uid in recent]
        self._queue(folder, uids)

    def _queue(self, folder: str, uids: list[int]) -> None:
        arrivals = self.reader(folder).arrivals(uids)
        for uid in uids:
            age = -arrivals[uid].timestamp() if uid in arrivals else 0
            heapq.heappush(self._due, PendingMessage(age, folder, uid))

    def _uids(self, folder: str, span: str, since: date | None = None) -> list[int]:
        return self._session.uids(
            folder, self._cursors[folder].validity, span, since or self._since
        )


def by_folder(some: Iterable[PendingMessage]) -> dict[str, dict[int, PendingMessage]]:
    folders: dict[str, dict[int, PendingMessage]] = {}
    for due in sorted(some, key=lambda due: due.uid):
        folders.setdefault(due.folder, {})[due.uid] = due
    return folders
