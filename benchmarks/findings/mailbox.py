"""Loads a mailbox into the messages that the readers take, through the product's own parser."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, tzinfo
from email.utils import parsedate_to_datetime
from pathlib import Path

from crm_desktop.domain.findings.messages import Message
from crm_desktop.domain.mail import Mail
from crm_desktop.importers.mail.filters import MailFilter
from crm_desktop.importers.mail.mailboxes import Mailbox
from crm_desktop.importers.mail.mime import read_headers, split
from crm_desktop.importers.mail.parse import read_message

FOUNDER = "owner@founder.example"


def load_messages(path: Path, founder: str = FOUNDER) -> list[Message]:
    """Oldest first, without the bulk and automatic mail that an import skips."""
    rules = MailFilter(frozenset({founder}))
    messages = []
    for number, raw in enumerate(Mailbox(path).read()):
        if isinstance(mail := read_message(raw, rules), Mail):
            message_id = mail.message_id or f"{number}@{path.name}"
            messages.append(
                Message(
                    id=message_id,
                    thread_id=mail.root_id or message_id,
                    sender=mail.sender,
                    to=mail.to,
                    cc=mail.cc,
                    bcc=mail.bcc,
                    from_founder=rules.is_own(mail.sender.address),
                    sent_at=mail.sent_at.astimezone(_senders_zone(raw.data)),
                    subject=mail.subject,
                    text=mail.body,
                    attachments=mail.attachments,
                    auto_reply=mail.auto_reply,
                )
            )
    return sorted(messages, key=lambda message: message.sent_at)


def threads(messages: Iterable[Message]) -> list[list[Message]]:
    by_id = defaultdict(list)
    for message in messages:
        by_id[message.thread_id].append(message)
    return list(by_id.values())


def _senders_zone(data: bytes) -> tzinfo:
    with suppress(ValueError):
        return parsedate_to_datetime(read_headers(split(data)[0]).get("date", "")).tzinfo or UTC
    return UTC
