"""Checks a citation for any field. The rules for mail are here, and those for pages in `web`."""

from dataclasses import replace

from crm_desktop.domain.addresses import company_domain
from crm_desktop.domain.claims import LINKS, custom_text
from crm_desktop.domain.evidence import JUDGE, Evidence, Kind
from crm_desktop.domain.fields import Field, FieldType
from crm_desktop.domain.gate import mail, subject_match
from crm_desktop.domain.gate.types import (
    Receipt,
    Refusal,
    Subject,
    holds_value,
    is_labelled,
    stored_form,
)
from crm_desktop.domain.gate.web import PageQuote
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.values import BadValue
from crm_desktop.domain.web_pages import Page

Cited = mail.Observation | Page


def cite(subject: Subject, field: Field, value: str, seen: Cited, quote: str) -> list[Receipt]:
    """The receipts for one citation. Raises `Refusal` if it does not hold."""
    is_signed_field = not field.custom_id and field.key != LINKS
    if (
        isinstance(seen, mail.Observation)
        and is_signed_field
        and subject.kind is RecordKind.CONTACT
    ):
        return [mail.check(subject, field.key, value, seen, quote)]
    stored = _custom_form(field, value) if field.custom_id else stored_form(field.key, value)
    if not quote.strip() or quote not in seen.text:
        raise Refusal("The quote is not in that observation.")
    # A "yes" in a text is never known to answer the field's question.
    is_quoted = field.type is not FieldType.CHECKBOX and holds_value(quote, field.key, stored)
    if not is_quoted and not field.custom_id:
        raise Refusal("The value is not in the quote.")
    if isinstance(seen, Page):
        cited = PageQuote(subject, field, stored, seen, quote)
        return cited.prove() if is_quoted else [cited.judge()]
    receipt = _from_message(subject, field, stored, seen, quote)
    if is_quoted:
        return [receipt]
    opinion = replace(receipt.evidence, kind=Kind.JUDGEMENT, source=JUDGE, trusted=False)
    return [replace(receipt, evidence=opinion, signer="")]


def _custom_form(field: Field, value: str) -> str:
    try:
        parsed = field.parse(value)
    except BadValue as error:
        raise Refusal(str(error)) from None
    if parsed is None:
        raise Refusal("The value is blank.")
    return custom_text(parsed)


def _from_message(
    subject: Subject, field: Field, value: str, seen: mail.Observation, quote: str
) -> Receipt:
    is_company = subject.kind is RecordKind.COMPANY
    is_theirs = (
        company_domain(seen.sender) in subject.domains
        if is_company
        else seen.sender in subject.addresses
    )
    kind, signer, signature = Kind.MESSAGE_CLAIM, "", seen.signature
    start = seen.text.find(quote, signature.start, signature.end) if signature and is_theirs else -1
    if signature and start >= 0:
        quoted = range(start, start + len(quote))
        if not is_company and is_labelled(seen.text, quoted, field.label, value):
            kind, signer = Kind.SIGNATURE, signature.signer
    elif (start := mail.find_in_prose(seen, quote)) < 0 or not (
        is_theirs or subject_match.names(quote, subject)
    ):
        raise Refusal("The quote is neither their own words nor prose that names them.")
    evidence = Evidence(seen.id, kind, seen.sender, seen.at, value, not seen.dmarc_failed)
    return Receipt(field.key, evidence, quote, start, signer, about=subject.ref)
