"""Trains the classifier of promises on the examples beside this file, and writes its weights.

python -m benchmarks.findings.train_commitments ENCODER_FOLDER
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.findings.training import examples, write_weights
from crm_desktop.agent.findings.promise_classifier import WEIGHTS, meanings
from crm_desktop.agent.findings.promise_cues import cues_in, features
from crm_desktop.domain.encoder import Encoder

_MEANING_SCALE = 2.5  # against words, whose features are 0 or 1
_SMALLEST_WEIGHT = 0.02


def train(encoder: Encoder | None) -> dict[str, Any]:
    labelled = [(text, True) for text in examples("commitments.txt")]
    labelled += [(text, False) for text in examples("not_commitments.txt")]
    rows = [(text, cue, label) for text, label in labelled for cue in cues_in(text)]
    texts = np.array([text for text, _, _ in rows])
    labels = np.array([label for _, _, label in rows])
    vectorizer = DictVectorizer()
    inputs = vectorizer.fit_transform(dict.fromkeys(features(*row[:2]), 1) for row in rows)
    if encoder:
        vectors = np.array([meanings(encoder, text, [cue])[0] for text, cue, _ in rows])
        inputs = sparse.hstack([inputs, _MEANING_SCALE * vectors], format="csr")

    # A promise may hold other cues too ("I'll be away, but will send it"): keep its likeliest.
    model = LogisticRegression(C=1.0, max_iter=1000)
    scores = model.fit(inputs, labels).decision_function(inputs)
    kept = ~labels | (scores == [scores[texts == text].max() for text in texts])
    inputs, labels, texts = inputs[kept], labels[kept], texts[kept]
    found = cross_val_predict(model, inputs, labels, groups=texts, cv=GroupKFold(5))
    print(
        f"{'With' if encoder else 'Without'} the encoder, {len(labels)} cues, cross-validated: "
        f"precision {labels[found].mean():.2f}, recall {found[labels].mean():.2f}"
    )

    weights, names = model.fit(inputs, labels).coef_[0], vectorizer.feature_names_
    return {
        "bias": round(model.intercept_[0], 3),
        "words": {
            name: round(weight, 2)
            for name, weight in zip(names, weights, strict=False)
            if abs(weight) >= _SMALLEST_WEIGHT
        },
        "meaning": [round(_MEANING_SCALE * weight, 3) for weight in weights[len(names) :]],
    }


if __name__ == "__main__":
    write_weights(WEIGHTS, train, __doc__)
