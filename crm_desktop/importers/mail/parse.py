"""Parses a raw message and its addresses into a `Mail`, or says why it is skipped or unreadable."""

import re
from dataclasses import dataclass

from crm_desktop.domain.addresses import is_no_reply, normalise_address
from crm_desktop.domain.mail import CopyHints, Mail, Party
from crm_desktop.domain.text import one_line, words
from crm_desktop.importers.mail import dates, filters
from crm_desktop.importers.mail.addresses import parties, sender_of, tidy_name
from crm_desktop.importers.mail.body import read_content
from crm_desktop.importers.mail.filters import Rules
from crm_desktop.importers.mail.labels import Role, is_inbox, role_of
from crm_desktop.importers.mail.mime import Headers, read_headers, split
from crm_desktop.importers.mail.raw import RawMessage

# Reserved by RFC 2606, so that nothing can be sent there.
_NO_DOMAIN = "exchange.invalid"
_LONGEST_MAILBOX = 64
_X500 = re.compile(r"(?:EX:)?/o=.*/cn=([^/>]+)", re.IGNORECASE)
_DAEMON = re.compile(r"<?mailer-daemon>?", re.IGNORECASE)
_MAIL_SYSTEM = re.compile(r"mail delivery|mail system|postmaster|daemon", re.IGNORECASE)
_OTHER_HEADERS = ("x-sender", "x-originalsender", "return-path")

MAX_SUBJECT = 1000
MAX_MESSAGE_ID = 500

DISCARDED = (Role.SPAM, Role.TRASH, Role.DRAFT, Role.CHAT)
_BRACKETED_ID = re.compile(r"<([^<>]+)>")


@dataclass(frozen=True)
class Skipped:
    reason: str  # a short phrase for the summary


@dataclass(frozen=True)
class Unreadable:
    cause: str  # plain words, and never the mail's own text


def read_message(raw: RawMessage, rules: Rules) -> Mail | Skipped | Unreadable:
    if raw.fault:
        return Unreadable(raw.fault)
    if not raw.data or raw.data.isspace():
        return Unreadable("it is empty")
    try:
        return _read(raw, rules)
    except Exception:  # whatever one message holds, the rest must go on
        return Unreadable("its structure is damaged")


def sender_without_address(headers: Headers, labels: tuple[str, ...], rules: Rules) -> Party | None:
    """Infers the sender where From has no address, as in Exchange's exports. None if it cannot.

    A colleague gets an address made from their name.
    """
    header = headers.get("from", "")[:1000].strip()
    internal = _X500.search(header) or _DAEMON.search(header)
    name = tidy_name(header[: internal.start()].rstrip('<" ').lstrip('"') if internal else header)
    is_filed_as_sent = Role.SENT in map(role_of, labels)
    if not internal and not (is_filed_as_sent and headers.keys() & {"to", "cc", "bcc"}):
        return None
    if address := _sender_from_other_headers(headers, name):
        return Party(address, name)
    if rules.own_addresses and (is_filed_as_sent or _looks_sent(headers, labels, rules)):
        return Party(min(rules.own_addresses), name)
    x500 = _X500.search(header)
    mailbox = ".".join(words(name or (x500[1] if x500 else "")))[:_LONGEST_MAILBOX]
    if not mailbox or _MAIL_SYSTEM.search(name):
        mailbox = "mailer-daemon"
    return Party(f"{mailbox}@{_NO_DOMAIN}", name)


def _sender_from_other_headers(headers: Headers, name: str) -> str | None:
    found = (party.address for other in _OTHER_HEADERS for party in parties(headers.get(other, "")))
    return normalise_address(name) or next(found, None)


def _looks_sent(headers: Headers, labels: tuple[str, ...], rules: Rules) -> bool:
    """Whether the founder sent it: it is to other people, and no server delivered it here."""
    addressed = [party for name in ("to", "cc", "bcc") for party in parties(headers.get(name, ""))]
    was_delivered = "received" in headers or any(map(is_inbox, labels))
    return bool(addressed) and not (
        was_delivered or any(rules.is_own(party.address) for party in addressed)
    )


def _read(raw: RawMessage, rules: Rules) -> Mail | Skipped | Unreadable:
    head, content = split(raw.data)
    headers = read_headers(head)
    labels = filters.labels_of(raw, headers)
    if reason := _label_skip_reason(labels, rules):
        return Skipped(reason)
    if filters.is_report(headers):
        return Skipped("automatic mail")
    stated_sender = sender_of(headers, head)
    sender = stated_sender or sender_without_address(headers, labels, rules)
    if sender is None:
        return Unreadable("it has no sender address" if headers else "it has no mail headers")
    auto_reply = filters.is_auto_reply(headers)
    if reason := _bulk_skip_reason(headers, sender, auto_reply, rules):
        return Skipped(reason)
    is_own = rules.is_own(sender.address)
    sent_at, other_dates, is_guess = dates.sent_time(headers, raw.filed_at, is_own=is_own)
    if rules.since and sent_at.date() < rules.since:
        return Skipped("before the start date")
    addressed = [parties(headers[name]) if name in headers else () for name in ("to", "cc", "bcc")]
    recipients = _recipients(addressed, sender, rules)
    if recipients is None:
        return Skipped("domain left out")
    to, cc, bcc = recipients
    body, attachments, has_text_after_file = read_content(headers, content)
    other_senders = tuple(rules.own_addresses) if is_own and not stated_sender else ()
    left_out: tuple[str, ...] = ()
    if recipients != addressed:
        everyone = (party.address for field in addressed for party in field)
        left_out = tuple(filter(rules.leaves_out_address, everyone))
    return Mail(
        message_id=_message_id(headers.get("message-id", "")),
        root_id=_first_id(headers.get("references", ""))
        or _first_id(headers.get("in-reply-to", "")),
        sent_at=sent_at,
        sender=sender,
        to=to,
        cc=cc,
        bcc=bcc,
        subject=one_line(headers.get("subject", "")[:MAX_SUBJECT]),
        body=body,
        attachments=attachments,
        auto_reply=auto_reply,
        dmarc_failed=filters.failed_dmarc(headers),
        hints=CopyHints(other_dates, is_guess, other_senders, left_out, has_text_after_file),
    )


def _label_skip_reason(labels: tuple[str, ...], rules: Rules) -> str | None:
    roles = set(map(role_of, labels))
    for role in DISCARDED:
        if role in roles:
            return role.value
    if rules.without_labels and any(map(rules.leaves_out_label, labels)):
        return "label left out"
    return None


def _bulk_skip_reason(
    headers: Headers, sender: Party, auto_reply: bool, rules: Rules
) -> str | None:
    """The reason to skip bulk or automatic mail; None for one person writing to another."""
    if rules.is_own(sender.address):
        return None
    machine = is_no_reply(sender.address) or (filters.is_generated(headers) and not auto_reply)
    if filters.is_bulk(headers) and (machine or not _answers_founder(headers, auto_reply, rules)):
        return "bulk mail"
    return "automatic mail" if machine else None


def _answers_founder(headers: Headers, auto_reply: bool, rules: Rules) -> bool:
    """Whether it replies to the founder. Lists and sales tools add bulk headers to those too."""
    addressed = parties(headers.get("to", "")) + parties(headers.get("cc", ""))
    is_reply = auto_reply or bool(headers.get("in-reply-to"))
    return is_reply and any(rules.is_own(party.address) for party in addressed)


def _recipients(
    fields: list[tuple[Party, ...]], sender: Party, rules: Rules
) -> list[tuple[Party, ...]] | None:
    """To, Cc and Bcc without the domains left out; None if the whole message is left out."""
    if not rules.without_domains:
        return fields
    if rules.leaves_out_address(sender.address):
        return None
    kept = [tuple(p for p in field if not rules.leaves_out_address(p.address)) for field in fields]
    only_founder = all(rules.is_own(p.address) for field in [*kept, (sender,)] for p in field)
    return None if only_founder and kept != fields else kept


def _message_id(header: str) -> str:
    return _first_id(header) or _clean_id(header.strip("<> "))


def _first_id(header: str) -> str:
    if bracketed := _BRACKETED_ID.search(header):
        return _clean_id(bracketed[1])
    return _clean_id(header) if "@" in header and " " not in header.strip() else ""


def _clean_id(identifier: str) -> str:
    """Removes white space, which folding can put anywhere in a long id."""
    return "".join(identifier.replace("\0", "").split())[:MAX_MESSAGE_ID]
