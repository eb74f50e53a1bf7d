"""Who sent a message whose From has no address, as in mail from Exchange or out of a PST file."""

import re

from crm_desktop.domain.addresses import normalise_address
from crm_desktop.domain.mail import Party
from crm_desktop.domain.text import words
from crm_desktop.intake.mail.labels import Role, is_inbox, role_of
from crm_desktop.intake.mail.mime import Headers
from crm_desktop.intake.mail.parties import parties, tidy_name
from crm_desktop.intake.mail.rules import Rules

# Reserved by RFC 2606, so that nothing can be sent there.
_NO_DOMAIN = "exchange.invalid"
_LONGEST_MAILBOX = 64
_X500 = re.compile(r"(?:EX:)?/o=.*/cn=([^/>]+)", re.IGNORECASE)
_DAEMON = re.compile(r"<?mailer-daemon>?", re.IGNORECASE)
_MAIL_SYSTEM = re.compile(r"mail delivery|mail system|postmaster|daemon", re.IGNORECASE)
_OTHER_HEADERS = ("x-sender", "x-originalsender", "return-path")


def sender_without_address(headers: Headers, labels: tuple[str, ...], rules: Rules) -> Party | None:
    """None if From names nobody. A colleague gets an address made from their name."""
    header = headers.get("from", "")[:1000].strip()
    internal = _X500.search(header) or _DAEMON.search(header)
    name = tidy_name(header[: internal.start()].rstrip('<" ').lstrip('"') if internal else header)
    is_filed_as_sent = Role.SENT in map(role_of, labels)
    if not internal and not (is_filed_as_sent and headers.keys() & {"to", "cc", "bcc"}):
        return None
    if address := _stated_elsewhere(headers, name):
        return Party(address, name)
    if rules.own_addresses and (is_filed_as_sent or _looks_sent(headers, labels, rules)):
        return Party(min(rules.own_addresses), name)
    x500 = _X500.search(header)
    mailbox = ".".join(words(name or (x500[1] if x500 else "")))[:_LONGEST_MAILBOX]
    if not mailbox or _MAIL_SYSTEM.search(name):
        mailbox = "mailer-daemon"
    return Party(f"{mailbox}@{_NO_DOMAIN}", name)


def _stated_elsewhere(headers: Headers, name: str) -> str | None:
    found = (party.address for other in _OTHER_HEADERS for party in parties(headers.get(other, "")))
    return normalise_address(name) or next(found, None)


def _looks_sent(headers: Headers, labels: tuple[str, ...], rules: Rules) -> bool:
    """It is to other people, and no server delivered it here."""
    addressed = [party for name in ("to", "cc", "bcc") for party in parties(headers.get(name, ""))]
    was_delivered = "received" in headers or any(map(is_inbox, labels))
    return bool(addressed) and not (
        was_delivered or any(rules.is_own(party.address) for party in addressed)
    )
