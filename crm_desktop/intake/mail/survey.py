"""A quick look at mailboxes before an import: whose they are, and what could be left out."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from fast_mail_parser import ParseError

from crm_desktop.domain.addresses import company_domain, domain_of, is_no_reply
from crm_desktop.domain.mail import UNDATED
from crm_desktop.intake.mail import dates, triage
from crm_desktop.intake.mail.labels import Role, role_of
from crm_desktop.intake.mail.mime import read_headers, split
from crm_desktop.intake.mail.owners import Candidate, OwnerClues
from crm_desktop.intake.mail.parse import DISCARDED
from crm_desktop.intake.mail.parties import parties, sender_of
from crm_desktop.intake.mail.raw import RawMessage
from crm_desktop.intake.mail.sources import Mailbox
from crm_desktop.intake.mail.tally import Tally

SNAPSHOT_SECONDS = 0.3
_HEAD_BYTES = 1 << 15
_MAX_LABELS = 100
_MAX_DOMAINS = 50


@dataclass(frozen=True)
class Survey:
    messages: int = 0
    fraction: float = 0.0
    complete: bool = False
    candidates: tuple[Candidate, ...] = ()  # the founder's probable addresses, best first
    labels: tuple[tuple[str, int], ...] = ()
    domains: tuple[tuple[str, int], ...] = ()
    first: date | None = None
    last: date | None = None


def survey(mailboxes: Sequence[Mailbox]) -> Iterator[Survey]:
    """Growing snapshots, the last of them complete. Only headers are parsed."""
    findings = _Findings()
    total, done = sum(mailbox.size for mailbox in mailboxes), 0
    due = time.monotonic() + SNAPSHOT_SECONDS
    for mailbox in mailboxes:
        for raw in mailbox.read(limit=_HEAD_BYTES):
            findings.add(raw)
            if time.monotonic() >= due:
                yield findings.snapshot(min(1.0, (done + raw.end) / max(1, total)))
                due = time.monotonic() + SNAPSHOT_SECONDS
        done += mailbox.size
    yield findings.snapshot(1.0, complete=True)


class _Findings:
    def __init__(self) -> None:
        self._messages = 0
        self._kept = 0
        self._owners = OwnerClues()
        self._labels = Tally()
        self._domains = Tally()
        self._first: date | None = None
        self._last: date | None = None

    def add(self, raw: RawMessage) -> None:
        self._messages += 1
        with suppress(ParseError):  # the import will report it
            self._note(raw)

    def snapshot(self, fraction: float, *, complete: bool = False) -> Survey:
        candidates = self._owners.candidates()
        own = [candidate.address for candidate in candidates if candidate.likely]
        return Survey(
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
        labels = set(triage.labels_of(raw, headers))
        roles = set(map(role_of, labels))
        sender = sender_of(headers, head)
        if sender is None or not roles.isdisjoint(DISCARDED):
            return
        self._kept += 1
        self._labels.add(labels)
        sent = Role.SENT in roles
        if not sent and (triage.is_bulk(headers) or is_no_reply(sender.address)):
            return
        recipients = parties(headers.get("to", "")) + parties(headers.get("cc", ""))
        self._owners.add(sender, recipients, parties(headers.get("delivered-to", "")), sent=sent)
        self._domains.add({domain_of(party.address) for party in (sender, *recipients)})
        if (instant := dates.dating(headers, raw.filed_at).sent_at) != UNDATED:
            day = instant.date()
            self._first, self._last = min(self._first or day, day), max(self._last or day, day)

    def _optional_labels(self) -> tuple[tuple[str, int], ...]:
        """A label on all the mail is only the name of its file or folder."""
        return tuple(
            (label, count)
            for label, count in self._labels.most_common(2 * _MAX_LABELS)
            if role_of(label) is None and count < self._kept
        )[:_MAX_LABELS]

    def _other_domains(self, own_addresses: Iterable[str]) -> tuple[tuple[str, int], ...]:
        """The founder's own domains are on every message, so their counts would say nothing."""
        own = set(map(domain_of, own_addresses))
        merged: Counter[str] = Counter()
        for host, count in self._domains.most_common(4 * _MAX_DOMAINS):
            if host not in own:
                merged[company_domain(host) or host] += count
        return tuple(merged.most_common(_MAX_DOMAINS))
