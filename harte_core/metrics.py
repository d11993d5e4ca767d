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


def calibration_error(truth: Table, scores: Scores, floor: float = 0.1) -> float | None:
    """ECE in 10 bins. Scores under `floor` are left out: they are most, and trivially right."""
    counted = scores >= floor
    if not counted.any():
        return None
    bins = (scores[counted] * 10).astype(int).clip(max=9)
    gaps = np.bincount(bins, weights=scores[counted] - truth[counted])
    return float(np.abs(gaps).sum() / counted.sum())


def auroc(truth: Table, scores: Scores) -> float | None:
    """The chance that a true item outscores a false one, ties counting half."""
    true, false = scores[truth], np.sort(scores[~truth])
    if not true.size or not false.size:
        return None
    beaten = np.searchsorted(false, true, "left") + np.searchsorted(false, true, "right")
    return float(beaten.mean() / 2 / false.size)
