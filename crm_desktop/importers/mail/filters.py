"""Filters mail by its labels and headers: spam, trash, bulk, automatic, or left out by choice."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from crm_desktop.domain.addresses import domain_of, is_among, normalise_domain
from crm_desktop.importers.mail.labels import label_key, split_labels
from crm_desktop.importers.mail.mime import Headers
from crm_desktop.importers.mail.raw import RawMessage

# Thunderbird leaves deleted mail in the file, flagged, until the folder is compacted.
_DELETED_BITS = (("x-mozilla-status", 0x0008), ("x-mozilla-status2", 0x0020_0000))
_HEX = re.compile(r"[0-9a-fA-F]{1,8}")
_BULK_HEADERS = frozenset(
    {
        "list-id",
        "list-post",
        "list-unsubscribe",
        "mailing-list",
        "x-campaign",
        "x-campaign-id",
        "x-campaignid",
        "x-csa-complaints",
        "x-mailchimp-campaign",
        "x-marketoid",
        "x-sfmc-stack",
    }
)
_AUTO_REPLY_HEADERS = frozenset({"x-autoreply", "x-autorespond", "x-autoresponder"})
_AUTO_REPLY_SUBJECT = re.compile(
    r"(?:auto(?:matic|mated)?[- ]?(?:reply|response)|out of (?:the )?office(?: auto ?reply)?"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática"
    r"|risposta automatica|resposta automática|automatisch antwoord|autosvar|automatiskt svar"
    r"|odpowiedź automatyczna|автоматический ответ|自動応答|自动答复)\s*(?:[:：]|re:)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"\([^()]*\)")
_DMARC_FAIL = re.compile(r"(?:^|;)\s*dmarc\s*=\s*fail\b")


def labels_of(raw: RawMessage, headers: Headers) -> tuple[str, ...]:
    """The labels from a message's folder, from Gmail, and from a mail program's flags."""
    labels = raw.labels + split_labels(headers.get("x-gmail-labels", "")[:4000])
    if _is_deleted(headers):
        labels += ("Trash",)
    if headers.get("x-unsent") == "1":
        labels += ("Drafts",)
    return labels


def is_bulk(headers: Headers) -> bool:
    if not _BULK_HEADERS.isdisjoint(headers):
        return True
    return headers.get("precedence", "").strip().lower() in ("bulk", "list", "junk")


def is_report(headers: Headers) -> bool:
    """A bounce, or a delivery or read receipt."""
    return (
        "x-failed-recipients" in headers
        or headers.get("content-type", "")[:16].lower() == "multipart/report"
        or headers.get("from", "").lstrip('"<')[:14].lower() == "mailer-daemon@"
    )


def is_auto_reply(headers: Headers) -> bool:
    """Exchange marks its out-of-office replies as generated, so the subject counts too."""
    return (
        headers.get("auto-submitted", "").lower().startswith("auto-replied")
        or headers.get("precedence", "").lower() == "auto_reply"
        or not headers.keys().isdisjoint(_AUTO_REPLY_HEADERS)
        or bool(_AUTO_REPLY_SUBJECT.match(headers.get("subject", "")))
    )


def is_generated(headers: Headers) -> bool:
    return headers.get("auto-submitted", "").lower().startswith("auto-")


def failed_dmarc(headers: Headers) -> bool:
    """Only the topmost result is the founder's own server's; a sender can write the others."""
    results = headers.get("authentication-results", "").lower()
    return "fail" in results and bool(_DMARC_FAIL.search(_COMMENT.sub("", results)))


def _is_deleted(headers: Headers) -> bool:
    for name, bit in _DELETED_BITS:
        if name in headers and (flags := _HEX.match(headers[name])) and int(flags[0], 16) & bit:
            return True
    return "D" in headers.get("x-status", "")


@dataclass(frozen=True)
class Rules:
    """The founder's own addresses, and the labels, domains and dates to leave out."""

    own_addresses: frozenset[str]
    without_labels: frozenset[str] = frozenset()
    without_domains: frozenset[str] = frozenset()
    since: date | None = None

    def is_own(self, address: str) -> bool:
        return is_among(address, self.own_addresses)

    def leaves_out_label(self, label: str) -> bool:
        """Leaving out "Personal" also leaves out "Personal/Health"."""
        return f"{label_key(label)}/".startswith(self._label_prefixes)

    def leaves_out_address(self, address: str) -> bool:
        """Leaving out a domain also leaves out its subdomains, but never the founder."""
        return f".{domain_of(address)}".endswith(self._domain_suffixes) and not self.is_own(address)

    @cached_property
    def _label_prefixes(self) -> tuple[str, ...]:
        return tuple(f"{label_key(label)}/" for label in self.without_labels)

    @cached_property
    def _domain_suffixes(self) -> tuple[str, ...]:
        return tuple(f".{normalise_domain(domain) or domain}" for domain in self.without_domains)
