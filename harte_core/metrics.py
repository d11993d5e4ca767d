"""Measures over tables with a row an item and a column a label."""

import numpy as np
from numpy.typing import NDArray

from harte_core.thresholds import Scores

Table = NDArray[np.bool_]


def share(hits: Table) -> float | None:
    """The mean, or None when there is nothing to count."""
    return float(hits.mean()) if hits.size else None


def f1(truth: Table, given: Table) -> float | None:
    """Micro-F1 over all cells."""
    total = truth.sum() + given.sum()
    return float(2 * (truth & given).sum() / total) if total else None


def macro_f1(truth: Table, given: Table) -> float | None:
    """The mean F1 of the labels that occur in either table."""
    each = [score for score in map(f1, truth.T, given.T) if score is not None]
    return float(np.mean(each)) if each else None


def reliability(truth: Table, scores: Scores, floor: float = 0.1) -> tuple[Scores, Scores, Scores]:
    """The size, mean score and share of truth of each of 10 bins that is not empty.

    Scores under `floor` are left out: they are most, and trivially right.
    """
    counted = scores >= floor
    bins = (scores[counted] * 10).astype(int).clip(max=9)
    sizes, said, true = (np.bincount(bins, w) for w in (None, scores[counted], truth[counted]))
    used = sizes > 0
    return sizes[used].astype(float), said[used] / sizes[used], true[used] / sizes[used]


def calibration_error(truth: Table, scores: Scores) -> float | None:
    """ECE over the bins of `reliability`."""
    sizes, said, true = reliability(truth, scores)
    return float(np.average(np.abs(said - true), weights=sizes)) if sizes.size else None


def auroc(truth: Table, scores: Scores) -> float | None:
    """The chance that a true item outscores a false one, ties counting half."""
    true, false = scores[truth], np.sort(scores[~truth])
    if not true.size or not false.size:
        return None
    beaten = np.searchsorted(false, true, "left") + np.searchsorted(false, true, "right")
    return float(beaten.mean() / 2 / false.size)


def precision(truth: Table, given: Table) -> float | None:
    """Micro-averaged. Swap the arguments for recall."""
    return share(truth[given])


def hc_score(given: Table, ancestry: Table) -> float:
    """HARTE's eq. 14: one less the mean share of an item's labels that lack an ancestor."""
    orphans = given & (~given @ ancestry.T)
    return float(1 - (orphans.sum(1) / given.sum(1).clip(min=1)).mean())


def coverage_error(truth: Table, scores: Scores) -> float | None:
    """HARTE's eq. 15: the mean rank, from 0, of an item's worst-ranked true label.

    Items with no label are left out, and ties count against the model.
    """
    rows = truth.any(1)
    lowest = np.where(truth, scores, np.inf)[rows].min(1, keepdims=True)
    return float((scores[rows] >= lowest).sum(1).mean() - 1) if rows.any() else None


def hmd_penalties(ancestry: Table) -> Scores:
    """F-HMTC's alpha: at [i, j], what it costs to mistake label i for label j."""
    depths = ancestry.sum(1)
    growth = 1.1 ** np.abs(depths[:, None] - depths)
    cases = [np.eye(len(ancestry), dtype=np.bool_), ancestry, ancestry.T]
    return np.select(cases, [1.0, 0.0002 * growth, 0.0003 * growth], 0.01)


def hmd_score(finest: Table, given: Table, ancestry: Table) -> float:
    """F-HMTC's HMDScore, of tables that hold no ancestors. A perfect answer does not score 1."""
    alpha, true, said = hmd_penalties(ancestry), finest.astype(float), given.astype(float)
    distances = true @ alpha.sum(1) + said @ alpha.sum(0) - 2 * (true @ alpha * said).sum(1)
    return float(1 - np.tanh(1000 * distances.mean() / alpha.size))


def without_ancestors(table: Table, ancestry: Table) -> Table:
    """Only the finest labels of each row."""
    return table & ~(table @ (ancestry & ~np.eye(len(ancestry), dtype=np.bool_)))


def errors_caught(wrong: Table, uncertainty: Scores) -> tuple[Scores, Scores]:
    """As items are reviewed, most uncertain first: the share reviewed, and that of errors seen."""
    seen = np.cumsum([0, *wrong[np.argsort(-uncertainty, kind="stable")]])
    return np.linspace(0, 1, len(seen)), seen / max(seen[-1], 1)
