"""Whether a sentence is a promise: a linear model over its words, and its meaning if possible.

`python -m benchmarks.findings.train_commitments` writes the weights.
"""

import json
from importlib.resources import files
from operator import mul
from typing import TYPE_CHECKING

from crm_desktop.agent.findings.promise_cues import Cue, cues_in, features

if TYPE_CHECKING:
    from crm_desktop.domain.encoder import Encoder

WEIGHTS = files(__package__) / "promise_weights.json"


class PromiseClassifier:
    def __init__(self, encoder: "Encoder | None" = None) -> None:
        model = json.loads(WEIGHTS.read_bytes())["with_encoder" if encoder else "words_only"]
        self._encoder = encoder
        self._bias: float = model["bias"]
        self._word_weights: dict[str, float] = model["words"]
        self._meaning_weights: list[float] = model["meaning"]

    def score(self, sentence: str) -> float | None:
        """The log odds of its likeliest cue, or None if it has no cue."""
        if not (cues := cues_in(sentence)):
            return None
        scores = [
            self._bias + sum(self._word_weights.get(name, 0) for name in features(sentence, cue))
            for cue in cues
        ]
        if self._encoder:
            for at, vector in enumerate(meanings(self._encoder, sentence, cues)):
                scores[at] += sum(map(mul, vector, self._meaning_weights))
        return max(scores)


def meanings(encoder: "Encoder", sentence: str, cues: list[Cue]) -> list[list[float]]:
    """For each cue, the sentence's vector and that of the cue with its verb."""
    text = sentence.lower()
    spans = [(0, len(text)), *((cue.start, cue.verb[1]) for cue in cues)]
    whole, *parts = encoder.encode_spans(text, spans)
    return [[*whole.tolist(), *part.tolist()] for part in parts]
