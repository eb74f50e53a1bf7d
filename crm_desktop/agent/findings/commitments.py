"""The built-in reader of commitments: who promised what, and which message delivered it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from crm_desktop.agent.findings.fulfilment import fulfilling_messages
from crm_desktop.agent.findings.promise_classifier import PromiseClassifier
from crm_desktop.domain.findings.commitments import CitedCommitment
from crm_desktop.domain.findings.messages import Message, Sentence, own_sentences
from crm_desktop.domain.quoting import own_text

if TYPE_CHECKING:
    from crm_desktop.domain.encoder import Encoder

# In log odds. The same words are likelier a promise in a conversation than in an announcement.
_CONVERSATION_THRESHOLD = -0.75
_FIRST_MESSAGE_THRESHOLD = 0.0
_ANNOUNCEMENT_THRESHOLD = 1.0
_MAILSHOT_THRESHOLD = 6.0
_MOST_RECIPIENTS = 15
_MOST_SENTENCES = 25
_MOST_COMMITMENTS = 12  # of one message
_MAILSHOT = re.compile(
    r"unsubscribe|opt[ -]out|click here|view (?:this|it) in (?:your|a) browser"
    r"|dear (?:valued )?(?:customer|member|subscriber)"
)


class CommitmentReader:
    def __init__(self, encoder: "Encoder | None" = None) -> None:
        """Without an encoder it judges by words alone, and a little less well."""
        self._classifier = PromiseClassifier(encoder)

    def read(
        self, thread: Sequence[Message], related: Sequence[Message] = ()
    ) -> list[CitedCommitment]:
        """The commitments made in a thread.

        `related` holds later messages of other threads between the founder and the same people.
        They can fulfil a promise, and are not read for promises of their own.
        """
        promises = [(message, each) for message in thread for each in self._promises(message)]
        fulfilling = fulfilling_messages(promises, [*thread, *related])
        return [
            CitedCommitment(
                message.id, message.text[each.start : each.end], later.id if later else None
            )
            for (message, each), later in zip(promises, fulfilling, strict=True)
        ]

    def _promises(self, message: Message) -> list[Sentence]:
        if message.auto_reply:
            return []
        return list(islice(self._likely_sentences(message), _MOST_COMMITMENTS))

    def _likely_sentences(self, message: Message) -> Iterator[Sentence]:
        threshold, seen = _threshold(message), set()
        for sentence in own_sentences(message):
            if sentence.text not in seen:
                seen.add(sentence.text)
                score = self._classifier.score(sentence.text)
                if score is not None and score > threshold:
                    yield sentence


def _threshold(message: Message) -> float:
    is_to_many = len(message.recipients) > _MOST_RECIPIENTS
    # A list's server adds a mailshot's small print to real replies too.
    if message.is_reply or (message.from_founder and not is_to_many):
        return _CONVERSATION_THRESHOLD
    if _MAILSHOT.search(own_text(message.text).lower()):
        return _MAILSHOT_THRESHOLD
    if is_to_many or len(own_sentences(message)) > _MOST_SENTENCES:
        return _ANNOUNCEMENT_THRESHOLD
    return _FIRST_MESSAGE_THRESHOLD
