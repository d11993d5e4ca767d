"""Fits the early exit, and sets its cut on out-of-fold scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from harte_core.gate import Gate, features, ngrams, suspicion
from harte_core.taxonomy import Taxonomy

_GRAMS = 50_000
_FOLDS = 4
_EVENTS_LOST = 0.003
_CRITICAL_EVENTS_LOST = 0.001
# A cut drawn from fewer rows than this says too little about what it would lose.
_FEWEST_EVENT_ROWS = 1_000


def fit_gate(
    texts: Sequence[str], labels: NDArray[np.bool_], taxonomy: Taxonomy
) -> tuple[Gate, NDArray[np.float32]]:
    """The gate for normalised `texts`, and each text's suspicion by a model that did not see it."""
    eventful = labels.any(1)
    known, idf, matrix = _vectorise(texts)
    targets = np.column_stack([eventful, labels[:, taxonomy.leaves]])
    scores = np.zeros(len(texts), dtype=np.float32)
    for seen, unseen in KFold(_FOLDS, shuffle=True, random_state=0).split(matrix):
        weights, bias = _fit_margins(matrix[seen], targets[seen])
        scores[unseen] = suspicion(matrix[unseen] @ weights + bias)

    cut = -np.inf
    if eventful.sum() >= _FEWEST_EVENT_ROWS:
        cut = float(np.quantile(scores[eventful], _EVENTS_LOST))
        critical = labels[:, [label.severity == "critical" for label in taxonomy.labels]].any(1)
        if critical.any():
            cut = min(cut, float(np.quantile(scores[critical], _CRITICAL_EVENTS_LOST)))
    quiet = labels[scores < cut]
    rates = ((quiet.sum(0) + 0.1) / (len(quiet) + 1)).astype(np.float32)
    weights, bias = _fit_margins(matrix, targets)
    gate = Gate(known, idf, weights.astype(np.float16), bias, np.array(cut, np.float32), rates)
    return gate, scores


def _vectorise(
    texts: Sequence[str],
) -> tuple[NDArray[np.uint64], NDArray[np.float32], csr_matrix]:
    rows = [ngrams(text) for text in texts]
    grams, counts = np.unique(np.concatenate(rows), return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:_GRAMS])
    known, idf = grams[common], (np.log(len(texts) / counts[common]) + 1).astype(np.float32)
    columns, values = zip(*(features(row, known, idf) for row in rows), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    layout = (np.concatenate(values), np.concatenate(columns), starts)
    return known, idf, csr_matrix(layout, shape=(len(texts), len(known)))


def _fit_margins(
    matrix: csr_matrix, targets: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    weights = np.zeros((matrix.shape[1], targets.shape[1]), dtype=np.float32)
    bias = np.where(targets.all(0), 1, -1).astype(np.float32)
    for column, target in enumerate(targets.T):
        if target.any() and not target.all():
            svm = LinearSVC(C=0.5, class_weight="balanced", random_state=0).fit(matrix, target)
            weights[:, column], bias[column] = svm.coef_[0], svm.intercept_[0]
    return weights, bias
