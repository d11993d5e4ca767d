"""Fits the gate, and sets its cut on out-of-fold scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from harte_core.gate import Gate, features, ngrams, suspicion
from harte_core.taxonomy import Taxonomy

_GRAMS = 50_000
_FOLDS = 4
_EVENTS_LOST = 0.003
_CRITICAL_EVENTS_LOST = 0.001
_FEWEST_ROWS = 1_000
_SPACED = 0.1  # the share of spaces above which they part a text's words


def fit_gate(
    texts: Sequence[str], labels: NDArray[np.bool_], taxonomy: Taxonomy
) -> tuple[Gate, NDArray[np.float32]]:
    """The gate for normalised `texts`, and each text's margins by a model that did not see it."""
    by_word = sum(text.count(" ") for text in texts) > _SPACED * sum(map(len, texts))
    rows = [np.unique(ngrams(text, by_word)) for text in texts]
    grams, counts = np.unique(np.concatenate(rows), return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:_GRAMS])
    known, idf = grams[common], (np.log(len(texts) / counts[common]) + 1).astype(np.float32)
    targets = np.column_stack([labels.any(1), labels[:, taxonomy.targets]])
    weights, bias, margins = cross_fit(feature_matrix(texts, known, idf, by_word), targets)

    # With too few events, or no quiet text to tell them from, nothing may skip the network.
    informed = min(targets[:, 0].sum(), (~targets[:, 0]).sum()) >= _FEWEST_ROWS
    cut = safe_cut(margins, labels, taxonomy) if informed else -np.inf
    quiet = labels[suspicion(margins) < cut]
    rates = ((quiet.sum(0) + 0.1) / (len(quiet) + 1)).astype(np.float32)
    flag, number = np.array(by_word), np.array(cut, np.float32)
    return Gate(flag, known, idf, weights.astype(np.float16), bias, number, rates), margins


def safe_cut(margins: NDArray[np.float32], labels: NDArray[np.bool_], taxonomy: Taxonomy) -> float:
    critical = labels[:, taxonomy.critical].any(1)
    losses = ((labels.any(1), _EVENTS_LOST), (critical, _CRITICAL_EVENTS_LOST))
    scores = suspicion(margins)
    return min(float(np.quantile(scores[rows], lost)) for rows, lost in losses if rows.any())


def feature_matrix(
    texts: Sequence[str], known: NDArray[np.uint64], idf: NDArray[np.float32], by_word: bool
) -> csr_array:
    return csr_array(tuple(features(texts, known, idf, by_word)), shape=(len(texts), len(known)))


def cross_fit(matrix: csr_array, targets: NDArray[np.bool_]) -> tuple[NDArray[np.float32], ...]:
    """Weights and biases from all rows, and each row's margins out of fold."""
    margins = np.zeros(targets.shape, dtype=np.float32)
    for seen, unseen in KFold(_FOLDS, shuffle=True, random_state=0).split(matrix):
        weights, bias = _fit_margins(matrix[seen], targets[seen])
        margins[unseen] = matrix[unseen] @ weights + bias
    return *_fit_margins(matrix, targets), margins


def _fit_margins(
    matrix: csr_array, targets: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    weights = np.zeros((matrix.shape[1], targets.shape[1]), dtype=np.float32)
    bias = np.where(targets.all(0), 1, -1).astype(np.float32)
    for column, target in enumerate(targets.T):
        if target.any() and not target.all():
            svm = LinearSVC(C=0.5, class_weight="balanced", random_state=0).fit(matrix, target)
            weights[:, column], bias[column] = svm.coef_[0], svm.intercept_[0]
    return weights, bias
