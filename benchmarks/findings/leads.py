"""Reads mailboxes for leads and introductions, as the agent and the host do, and scores them.

python -m benchmarks.findings.leads [--scorer SCORE] [--encoder FOLDER] MAILBOX.mbox...

Labels are taken from MAILBOX.labels.json. Without them, everything found is listed.
"""

import argparse
import json
import runpy
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.findings.mailbox import FOUNDER, load_messages, threads
from crm_desktop.agent.findings.deal_signals import read_signals
from crm_desktop.agent.findings.introductions import read_introductions
from crm_desktop.domain.encoder import Encoder
from crm_desktop.domain.findings.correspondents import Founder, MessageDirectory, organisation_of
from crm_desktop.domain.findings.introductions import best_introductions, check_introduction
from crm_desktop.domain.findings.leads import Lead, lead_of
from crm_desktop.domain.findings.messages import Message
from crm_desktop.domain.findings.signals import check_signal

Rows = list[dict[str, Any]]


def find(messages: Sequence[Message], encoder: Encoder | None) -> tuple[Rows, Rows]:
    """The leads and the introductions, in the form of their exports."""
    founder = Founder(frozenset({organisation_of(FOUNDER)}))
    directory = MessageDirectory(messages)
    signals, introductions = defaultdict(list), []
    for thread in threads(messages):
        by_id = {message.id: message for message in thread}
        for signal in read_signals(thread, founder, encoder):
            checked = check_signal(signal, by_id[signal.message_id], founder)
            signals[checked.organisation].append(checked)
        introductions += [
            check_introduction(found, by_id[found.message_id], founder, directory)
            for found in read_introductions(thread, founder, directory, encoder)
        ]
    return [_row(lead) for lead in map(lead_of, signals.values()) if lead], [
        {"introducer": each.introducer, "person": each.person, "quote": each.quote}
        for each in best_introductions(introductions)
    ]


def _row(lead: Lead) -> dict[str, Any]:
    return {
        "domain": lead.organisation,
        "kind": lead.kind.value,
        "amount": lead.amount and str(lead.amount.value.amount),
        "currency": lead.amount and lead.amount.value.currency,
        "status": lead.outcome.value,
        "evidence": [part.signal.quote for part in (lead.kind, lead.outcome, lead.amount) if part],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scorer", help="a script with score_leads and score_introductions")
    parser.add_argument("--encoder", type=Path)
    parser.add_argument("mailboxes", type=Path, nargs="+")
    args = parser.parse_args()
    encoder = Encoder(args.encoder) if args.encoder else None
    for path in args.mailboxes:
        messages = list({message.id: message for message in load_messages(path)}.values())
        started = time.process_time()
        leads, introductions = find(messages, encoder)
        print(f"{path.name}: {len(messages)} messages in {time.process_time() - started:.1f} s")
        if args.scorer and (labelled := path.with_suffix(".labels.json")).exists():
            scorer, labels = runpy.run_path(args.scorer), json.loads(labelled.read_text("utf-8"))
            print("leads", scorer["score_leads"](labels["deals"], leads))
            print("intros", scorer["score_introductions"](labels["introductions"], introductions))
        else:
            for row in leads + introductions:
                print(" ", json.dumps(row, ensure_ascii=False))


if __name__ == "__main__":
    main()
