"""Fits Platt scaling and the three cuts, on rows that the network was not trained on."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from harte_core.metrics import Table, f1
from harte_core.thresholds import Scores, Thresholds, logit

_ALERT_PRECISION = 0.96
_EVENT_RECALL = 0.985
# Too few events say nothing about a curve or a cut; the defaults then stand.
_FEWEST_EVENTS = 30


def fit_thresholds(probabilities: Scores, truth: Table) -> Thresholds:
    """Both tables have a column for each of the finest labels."""
    if min(truth.sum(), (~truth).sum()) < _FEWEST_EVENTS:
        return Thresholds()
    platt = LogisticRegression().fit(logit(probabilities).reshape(-1, 1), truth.ravel())
    curve = Thresholds(max(float(platt.coef_[0, 0]), 0.05), float(platt.intercept_[0]))
    scores = curve.calibrate(probabilities)
    # For calibrated scores the cut that maximises F1 is half of that F1 (Lipton et al., 2014),
    # which is steadier than a search on so few rows.
    label = max(f1(truth, scores >= cut) or 0 for cut in np.arange(0.2, 0.8, 0.05)) / 2
    label = max(label, 0.3)

    top, right = scores.max(1), truth[np.arange(len(truth)), scores.argmax(1)]
    precise = (
        cut
        for cut in np.arange(0.5, 0.95, 0.01)
        if right[top >= cut].sum() >= _ALERT_PRECISION * (top >= cut).sum()
    )
    review = np.clip(np.quantile(top[truth.any(1)], 1 - _EVENT_RECALL), 0.03, label)
    return replace(
        curve,
        review=round(float(review), 3),
        label=round(label, 3),
        alert=round(float(next(precise, 0.95)), 3),
    )
