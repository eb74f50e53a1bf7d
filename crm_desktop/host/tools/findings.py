"""The tools that submit a commitment, an introduction or a deal signal to the gate."""

from functools import partial

from crm_desktop.domain.addresses import is_among
from crm_desktop.domain.findings.commitments import check_commitment
from crm_desktop.domain.findings.introductions import Introduction, check_introduction
from crm_desktop.domain.findings.signals import Signal, Topic, check_signal
from crm_desktop.domain.gate import Observation, Refusal
from crm_desktop.domain.money import Money
from crm_desktop.host.run import Access, Run
from crm_desktop.host.tools.registry import tool
from crm_desktop.protocol import findings as api
from crm_desktop.protocol.research import Citation, WriteAccepted
from crm_desktop.services.features.findings.saving import CheckedFindings, add_model_findings
from crm_desktop.services.features.findings.unread import (
    CitedMessage,
    StoredDirectory,
    load_cited_message,
)


@tool(Access.RESEARCH)
def record_commitment(run: Run, request: api.RecordCommitment) -> WriteAccepted:
    message, _, own = _cited(run, request)
    checked = check_commitment(message, request.quote, lambda address: is_among(address, own))
    return _accept(run, CheckedFindings(commitments=[(checked, None)]))


@tool(Access.RESEARCH)
def record_introduction(run: Run, request: api.RecordIntroduction) -> WriteAccepted:
    message, founder, _ = _cited(run, request)
    people = request.introducer.strip().lower(), request.person.strip().lower()
    made = Introduction(*people, message.id, request.quote)
    checked = check_introduction(made, message, founder, StoredDirectory(run.store))
    return _accept(run, CheckedFindings(introductions=[checked]))


@tool(Access.RESEARCH)
def record_deal_signal(run: Run, request: api.RecordDealSignal) -> WriteAccepted:
    message, founder, _ = _cited(run, request)
    currency = request.currency or founder.currency
    amount = None if request.amount is None else Money(request.amount, currency)
    signal = Signal(Topic(request.topic), message.id, request.quote, amount, request.close_on)
    return _accept(run, CheckedFindings(signals=[check_signal(signal, message, founder)]))


def _cited(run: Run, citation: Citation) -> CitedMessage:
    seen = run.shown(citation.observation)
    if not isinstance(seen, Observation) or not (cited := load_cited_message(run.store, seen.id)):
        raise Refusal("Cite a message.")
    return cited


def _accept(run: Run, found: CheckedFindings) -> WriteAccepted:
    run.writes.append(partial(add_model_findings, found=found))
    return WriteAccepted()
