"""Scores the reader of commitments, through the host's checks, on a labelled mailbox.

python -m benchmarks.findings.commitments MBOX LABELS [--encoder FOLDER]
"""

import argparse
import json
import runpy
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.findings.mailbox import FOUNDER, load_messages, threads
from crm_desktop.agent.findings.commitments import CommitmentReader
from crm_desktop.agent.findings.fulfilment import LONGEST_WAIT
from crm_desktop.domain.encoder import Encoder
from crm_desktop.domain.findings.commitments import check_commitment, check_fulfilment
from crm_desktop.domain.findings.messages import Message
from crm_desktop.domain.gate.types import Refusal

_SCORER = Path(__file__).resolve().parents[3] / "shared" / "conversations" / "score"


def commitments(messages: list[Message], reader: CommitmentReader) -> Iterator[dict[str, Any]]:
    """In the form of `export commitments`."""
    by_id = {message.id: message for message in messages}
    by_contact = defaultdict(list)
    for message in messages:
        for address in _contacts(message):
            by_contact[address].append(message)
    for thread in threads(messages):
        first, last = thread[0].sent_at, thread[-1].sent_at + LONGEST_WAIT
        related = {
            other.id: other
            for address in set().union(*map(_contacts, thread))
            for other in by_contact[address]
            if other.thread_id != thread[0].thread_id and first < other.sent_at <= last
        }
        for cited in reader.read(thread, list(related.values())):
            message, status = by_id[cited.message_id], "open"
            try:
                commitment = check_commitment(message, cited.quote, FOUNDER.__eq__)
            except Refusal:
                continue
            if cited.fulfilled_by:
                with suppress(Refusal):
                    check_fulfilment(commitment, message, by_id[cited.fulfilled_by])
                    status = "done"
            yield {
                "message": message.id,
                "by": "me" if commitment.by_founder else "them",
                "contact": commitment.contact,
                "quote": commitment.quote,
                "due_on": commitment.due_on and commitment.due_on.isoformat(),
                "status": status,
            }


def _contacts(message: Message) -> set[str]:
    parties = message.recipients if message.from_founder else (message.sender,)
    return {party.address for party in parties} - {FOUNDER}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mbox", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--encoder", type=Path)
    args = parser.parse_args()
    messages = load_messages(args.mbox)
    reader = CommitmentReader(Encoder(args.encoder) if args.encoder else None)
    started = time.process_time()
    found = list(commitments(messages, reader))
    seconds = time.process_time() - started
    labels = json.loads(args.labels.read_bytes())["commitments"]
    figures = runpy.run_path(str(_SCORER))["score_commitments"](labels, found)
    print(*(f"{name}={share:.3f}" for name, share in figures.items()))
    print(f"{len(messages):,} messages in {seconds:.1f} s of CPU time")


if __name__ == "__main__":
    main()
