"""The built-in mail researcher: claims facts from signatures by rule, without a model."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from crm_desktop.agent.rpc_client import HostClient
from crm_desktop.domain.claims import PHONE, claim_key
from crm_desktop.domain.names import display_name, is_full_name
from crm_desktop.domain.phones import phone_country
from crm_desktop.domain.signature import SignatureValue, find_signature
from crm_desktop.protocol.reading import MailObservation, RecordHistory
from crm_desktop.protocol.research import MailAssignment

MOST_PAGES = 40
MOST_CLAIMS = 40


def research(host: HostClient, params: dict[str, Any]) -> dict[str, Any]:
    """Claims each value once per sender, from the newest message that states it."""
    assignment = MailAssignment.model_validate(params)
    newest: dict[tuple[object, ...], tuple[MailObservation, SignatureValue]] = {}
    for seen in _unread_mail(host, assignment):
        for detail in _details(seen):
            same = (
                seen.sender,
                seen.sender_name,  # People may share an address.
                seen.dmarc_failed,
                detail.field,
                claim_key(detail.field, detail.value),
                phone_country(detail.value) if detail.field == PHONE else "",
            )
            newest.setdefault(same, (seen, detail))
    claims = islice(newest.values(), MOST_CLAIMS)
    return {"calls": [_claim(str(assignment.record), seen, detail) for seen, detail in claims]}


def _claim(record: str, seen: MailObservation, detail: SignatureValue) -> dict[str, Any]:
    cited = {"record": record, "citations": [{"observation": str(seen.id), "quote": detail.quote}]}
    if detail.field == "name":
        return {"tool": "identify_contact", "arguments": cited | {"name": detail.value}}
    claim = {"field": detail.field, "value": detail.value}
    return {"tool": "record_fact", "arguments": cited | claim}


def _unread_mail(host: HostClient, assignment: MailAssignment) -> Iterator[MailObservation]:
    request = {"record": str(assignment.record), "only_theirs": True, "only_unread": True}
    page = assignment.unread
    yield from page.observations
    for _ in range(MOST_PAGES - 1):
        if not page.more:
            return
        before = {"before": str(page.observations[-1].id)}
        page = RecordHistory.model_validate(host.call("read_crm_history", request | before))
        yield from page.observations


def _details(seen: MailObservation) -> list[SignatureValue]:
    signature = find_signature(seen.text, seen.sender_name, seen.sender)
    details = signature.stated if signature else ()
    return [d for d in details if d.field != "name" or _improves_on_header(d.value, seen)]


def _improves_on_header(name: str, seen: MailObservation) -> bool:
    """Whether the signature has a full name and the From line has none."""
    in_header = display_name(seen.sender_name, seen.sender) or ""
    return is_full_name(name) and not is_full_name(in_header)
