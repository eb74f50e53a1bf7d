"""Trains the classifier of statements on the model-labelled examples, and writes its weights.

python -m benchmarks.findings.train_statements ENCODER_FOLDER
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from benchmarks.findings.training import examples, write_weights
from crm_desktop.agent.findings.statement_classifier import WEIGHTS, Statement, features
from crm_desktop.domain.encoder import Encoder

_MEANING_SCALE = 4.0  # against words, whose features are 0 or 1
_FEWEST_USES = 2


def train(encoder: Encoder | None) -> dict[str, Any]:
    labelled = [
        (text, number)
        for number, statement in enumerate(Statement)
        for text in examples(f"statements/{statement}.txt")
    ]
    texts, labels = zip(*labelled, strict=True)
    vectorizer = CountVectorizer(analyzer=features, min_df=_FEWEST_USES)
    inputs = vectorizer.fit_transform(texts)
    if encoder:
        vectors = np.array([encoder.encode(text) for text in texts])
        inputs = sparse.hstack([inputs, _MEANING_SCALE * vectors], format="csr")
    model = LogisticRegression(C=1.0, max_iter=1000, tol=1e-3)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    print(
        f"{'With' if encoder else 'Without'} the encoder, {len(texts)} sentences, cross-validated: "
        f"accuracy {cross_val_score(model, inputs, labels, cv=folds).mean():.2f}"
    )

    weights, names = model.fit(inputs, labels).coef_, vectorizer.get_feature_names_out()
    return {
        "bias": model.intercept_.round(2).tolist(),
        "words": dict(zip(names, weights.T.round(2).tolist(), strict=False)),
        "meaning": (_MEANING_SCALE * weights[:, len(names) :]).round(2).tolist(),
    }


if __name__ == "__main__":
    write_weights(WEIGHTS, train, __doc__)
