"""What a sentence does: a linear model over its words, and its meaning if possible.

`python -m benchmarks.findings.train_statements` writes the weights.
"""

import json
import math
import re
from enum import StrEnum, auto
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise
from operator import mul
from typing import TYPE_CHECKING

from crm_desktop.agent.findings.phrases import normalised

if TYPE_CHECKING:
    from crm_desktop.domain.encoder import Encoder

WEIGHTS = files(__package__) / "statement_weights.json"
_WORD = re.compile(r"[a-z]{4,}")
_USUAL_FEATURES = 30
_STEM = 5  # letters, which join "decided" and "decides"


class Statement(StrEnum):
    """Each has a file of examples by its name."""

    INQUIRY = auto()
    INTEREST = auto()
    PURCHASING = auto()
    OFFER = auto()
    PROPOSAL = auto()
    RAISING = auto()
    INVESTOR = auto()
    INVESTS = auto()
    PASSES = auto()  # an investor declines
    ACCEPTS = auto()
    DECLINES = auto()
    UNDECIDED = auto()
    CONCEDES = auto()  # answers a no
    WELCOMES = auto()  # answers a yes
    HIRING = auto()
    PRESS = auto()
    PARTNERSHIP = auto()
    INTRODUCES = auto()
    REFERS = auto()  # "Al said that I should write"
    COPIES = auto()  # names a third person, and introduces nobody
    PERSONAL = auto()  # between friends or family
    OTHER = auto()


class StatementClassifier:
    def __init__(self, encoder: "Encoder | None") -> None:
        model = json.loads(WEIGHTS.read_bytes())["with_encoder" if encoder else "words_only"]
        self._encoder = encoder
        self._bias: list[float] = model["bias"]
        self._word_weights: dict[str, list[float]] = model["words"]
        self._meaning_weights: list[list[float]] = model["meaning"]

    def probabilities(self, sentence: str) -> dict[Statement, float]:
        names = features(sentence)
        terms = [self._bias, *filter(None, map(self._word_weights.get, names))]
        if self._encoder:
            vector = self._encoder.encode(sentence).tolist()
            terms.append([sum(map(mul, vector, row)) for row in self._meaning_weights])
        # The examples are short, and a long sentence's many words would add up to false certainty.
        damping = min(1, math.sqrt(_USUAL_FEATURES / len(names)))
        odds = [math.exp(damping * sum(column)) for column in zip(*terms, strict=True)]
        total = sum(odds)
        return {statement: each / total for statement, each in zip(Statement, odds, strict=True)}


def likelihood(sentence: str, encoder: "Encoder | None", *statements: Statement) -> float:
    """That the sentence is any of these."""
    probabilities = _probabilities(sentence, encoder)
    return sum(probabilities[statement] for statement in statements)


def features(sentence: str) -> list[str]:
    words = ["0" if word[0].isdigit() else word[:_STEM] for word in normalised(sentence).split()]
    written = (word[:_STEM] for word in _WORD.findall(sentence.lower()))  # with the fillers
    return sorted({*words, *written, *map(" ".join, pairwise(["^", *words, "$"]))})


@lru_cache(maxsize=4096)  # Several readers ask about each sentence.
def _probabilities(sentence: str, encoder: "Encoder | None") -> dict[Statement, float]:
    return _classifier(encoder).probabilities(sentence)


_classifier = lru_cache(maxsize=2)(StatementClassifier)
