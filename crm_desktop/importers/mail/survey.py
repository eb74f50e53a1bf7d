"""A quick look at mailboxes before an import: whose they are, and what could be left out."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from fast_mail_parser import ParseError

from crm_desktop.domain.addresses import (
    company_domain,
    domain_of,
    is_no_reply,
    is_role_address,
    untagged,
)
from crm_desktop.domain.mail import UNDATED, MailParty
from crm_desktop.domain.text import fold
from crm_desktop.importers.mail import dates, filters
from crm_desktop.importers.mail.filters import LabelRole, role_of
from crm_desktop.importers.mail.mailboxes import Mailbox
from crm_desktop.importers.mail.mime import read_headers, split
from crm_desktop.importers.mail.parse import DISCARDED, parse_parties, sender_of
from crm_desktop.importers.mail.raw import RawMessage

CAPACITY = 20_000

MAX_CANDIDATES = 8
_SHORTLIST = 30

SNAPSHOT_SECONDS = 0.3
_HEAD_BYTES = 1 << 15
_MAX_LABELS = 100
_MAX_DOMAINS = 50


class BoundedCounter(Counter[str]):
    """A counter that forgets its rarer half when it is full. Frequent keys stay exact."""

    def add(self, keys: Iterable[str]) -> None:
        for key in keys:
            self[key] = self.get(key, 0) + 1
        if len(self) > CAPACITY:
            for key, _ in self.most_common()[CAPACITY // 2 :]:
                del self[key]


@dataclass(frozen=True)
class OwnerCandidate:
    address: str
    name: str
    messages: int
    likely: bool  # clear enough to take without asking


class OwnerDetector:
    """Guesses which addresses are the mailbox owner's."""

    def __init__(self) -> None:
        self._messages = 0
        self._present = BoundedCounter()  # anywhere on a message
        self._sent = BoundedCounter()  # sender of mail filed as sent
        self._delivered = BoundedCounter()
        self._names: dict[str, str] = {}

    def add(
        self,
        sender: MailParty,
        recipients: Sequence[MailParty],
        delivered: Sequence[MailParty],
        *,
        sent: bool,
    ) -> None:
        self._messages += 1
        self._present.add({untagged(party.address) for party in (sender, *recipients, *delivered)})
        if sent:
            self._sent.add([untagged(sender.address)])
        elif delivered:
            self._delivered.add([untagged(delivered[0].address)])
        self._note_names(sender, recipients)

    def candidates(self) -> tuple[OwnerCandidate, ...]:
        likely = self._likely()
        shortlist = {
            address
            for counter in (self._sent, self._delivered, self._present)
            for address, _ in counter.most_common(_SHORTLIST)
        }
        names = {self._name_key(address) for address in likely} - {""}
        ranked = sorted(
            (address for address in shortlist if self._is_plausible(address, likely, names)),
            key=lambda address: (address not in likely, -self._weight(address), address),
        )
        return tuple(
            OwnerCandidate(
                address, self._names.get(address, ""), self._count(address), address in likely
            )
            for address in ranked[: max(MAX_CANDIDATES, len(likely))]
        )

    def _note_names(self, sender: MailParty, recipients: Sequence[MailParty]) -> None:
        for address, name in recipients:
            if name:
                self._names.setdefault(address, name)
        if sender.name:  # people spell their own name best
            self._names[sender.address] = sender.name
        if len(self._names) > 2 * CAPACITY:
            self._names = {a: name for a, name in self._names.items() if a in self._present}

    def _likely(self) -> set[str]:
        return self._senders() or self._main_inbox() or self._on_most_messages()

    def _senders(self) -> set[str]:
        """The senders of sent mail. A rare one may be a stray, so it needs a second sign."""
        top = self._sent.most_common(_SHORTLIST)
        if not top:
            return set()
        main_name, total = self._name_key(top[0][0]), self._sent.total()
        return {
            address
            for address, count in top
            if count * 2 > total
            or (count >= 3 and count * 5 >= total)
            or self._delivered[address]
            or (main_name and self._name_key(address) == main_name)
        }

    def _main_inbox(self) -> set[str]:
        top = self._delivered.most_common(1)
        return {
            address
            for address, count in top
            if count * 2 > self._delivered.total() and self._count(address) * 2 > self._messages
        }

    def _on_most_messages(self) -> set[str]:
        """Whoever is on nearly every message, provided that no one else comes close."""
        (leader, most), (_, second) = [*self._present.most_common(2), ("", 0), ("", 0)][:2]
        clear = self._messages >= 3 and most >= 0.8 * self._messages and second <= 0.7 * most
        return {leader} if clear else set()

    def _is_plausible(self, address: str, likely: set[str], names: set[str]) -> bool:
        if self._sent[address] or address in likely:
            return True
        if is_no_reply(address):
            return False
        if self._delivered[address] or self._name_key(address) in names:
            return True
        share = 0.5 if likely and not is_role_address(address) else 0.1
        return self._count(address) >= share * self._messages and not self._senders()

    def _weight(self, address: str) -> int:
        return 4 * self._sent[address] + 2 * self._delivered[address] + self._present[address]

    def _count(self, address: str) -> int:
        return max(self._present[address], self._sent[address] + self._delivered[address])

    def _name_key(self, address: str) -> str:
        return fold(self._names.get(address, ""))


@dataclass(frozen=True)
class MailboxSurvey:
    messages: int = 0
    fraction: float = 0.0
    complete: bool = False
    candidates: tuple[OwnerCandidate, ...] = ()  # the founder's probable addresses, best first
    labels: tuple[tuple[str, int], ...] = ()
    domains: tuple[tuple[str, int], ...] = ()
    first: date | None = None
    last: date | None = None


def survey(mailboxes: Sequence[Mailbox]) -> Iterator[MailboxSurvey]:
    """Growing snapshots, the last of them complete. Only headers are parsed."""
    builder = _SurveyBuilder()
    total, done = sum(mailbox.size for mailbox in mailboxes), 0
    due = time.monotonic() + SNAPSHOT_SECONDS
    for mailbox in mailboxes:
        for raw in mailbox.read(limit=_HEAD_BYTES):
            builder.add(raw)
            if time.monotonic() >= due:
                yield builder.snapshot(min(1.0, (done + raw.end) / max(1, total)))
                due = time.monotonic() + SNAPSHOT_SECONDS
        done += mailbox.size
    yield builder.snapshot(1.0, complete=True)


class _SurveyBuilder:
    def __init__(self) -> None:
        self._messages = 0
        self._kept = 0
        self._owners = OwnerDetector()
        self._labels = BoundedCounter()
        self._domains = BoundedCounter()
        self._first: date | None = None
        self._last: date | None = None

    def add(self, raw: RawMessage) -> None:
        self._messages += 1
        with suppress(ParseError):  # the import will report it
            self._note(raw)

    def snapshot(self, fraction: float, *, complete: bool = False) -> MailboxSurvey:
        candidates = self._owners.candidates()
        own = [candidate.address for candidate in candidates if candidate.likely]
        return MailboxSurvey(
            self._messages,
            fraction,
            complete,
            candidates,
            self._optional_labels(),
            self._other_domains(own),
            self._first,
            self._last,
        )

    def _note(self, raw: RawMessage) -> None:
        head, _ = split(raw.data)
        headers = read_headers(head)
        labels = set(filters.labels_of(raw, headers))
        roles = set(map(role_of, labels))
        sender = sender_of(headers, head)
        if sender is None or not roles.isdisjoint(DISCARDED):
            return
        self._kept += 1
        self._labels.add(labels)
        sent = LabelRole.SENT in roles
        if not sent and (filters.is_bulk(headers) or is_no_reply(sender.address)):
            return
        recipients = parse_parties(headers.get("to", "")) + parse_parties(headers.get("cc", ""))
        self._owners.add(
            sender, recipients, parse_parties(headers.get("delivered-to", "")), sent=sent
        )
        self._domains.add({domain_of(party.address) for party in (sender, *recipients)})
        if (instant := dates.sent_time(headers, raw.filed_at).sent_at) != UNDATED:
            day = instant.date()
            self._first, self._last = min(self._first or day, day), max(self._last or day, day)

    def _optional_labels(self) -> tuple[tuple[str, int], ...]:
        """The labels that can be left out. One that is on all the mail only names its file."""
        return tuple(
            (label, count)
            for label, count in self._labels.most_common(2 * _MAX_LABELS)
            if role_of(label) is None and count < self._kept
        )[:_MAX_LABELS]

    def _other_domains(self, own_addresses: Iterable[str]) -> tuple[tuple[str, int], ...]:
        """The commonest domains, without the founder's own, which are on every message."""
        own = set(map(domain_of, own_addresses))
        merged: Counter[str] = Counter()
        for host, count in self._domains.most_common(4 * _MAX_DOMAINS):
            if host not in own:
                merged[company_domain(host) or host] += count
        return tuple(merged.most_common(_MAX_DOMAINS))
