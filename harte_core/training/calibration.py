"""Fits Platt scaling and the cuts, on rows that the network was not trained on."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
import structlog
from sklearn.linear_model import LogisticRegression

from harte_core.bundle import Bundle
from harte_core.classifier import Classifier
from harte_core.examples import Example
from harte_core.metrics import Table, macro_f1
from harte_core.reader import Reader
from harte_core.runtime import Runtime
from harte_core.thresholds import Scores, Thresholds, logit
from harte_core.training.recipe import Calibration

_ALERT_PRECISION = 0.955
_EVENT_RECALL = 0.995
_LOWEST_CUT = 0.02
_REVIEW_SHARE = 0.045
_CRITICAL_LEEWAY = 3
# Too few events say nothing about a curve or a cut; the defaults then stand.
_FEWEST_EVENTS = 30

log = structlog.get_logger()


def calibrate(
    bundle: Bundle,
    runtime: Runtime,
    rows: Sequence[Example],
    settings: Calibration,
    *,
    feed: bool = False,
) -> Thresholds:
    """Thresholds for what `runtime` makes of `rows`.

    Only if those are an even draw from the `feed` do they show how much review a cut would cause.
    """
    taxonomy, texts = bundle.taxonomy, [row.text for row in rows]
    # A screen imitates the curve, and so must not change it.
    readings = Reader(replace(bundle, screen=None), runtime).read(texts, "fast")
    read = [(row, text.windows) for row, text in zip(rows, readings, strict=True) if text.windows]
    if not read:
        return Thresholds()
    probabilities, margins, truth = (
        np.array(table)[:, taxonomy.targets]
        for table in (
            [np.max([w.probabilities for w in windows], axis=0) for _, windows in read],
            [np.max([w.margins for w in windows], axis=0) for _, windows in read],
            taxonomy.encode([row.labels for row, _ in read]),
        )
    )
    margins = margins if settings.blend else np.zeros_like(margins)
    cuts = fit_thresholds(probabilities, truth, margins)
    if cuts == Thresholds():
        log.warning("too few held-out labels to calibrate on: the scores are not probabilities")
        return cuts
    highest = float(np.min(cuts.label))
    if settings.cuts_by_label:
        cuts = replace(cuts, label=label_cuts(cuts.calibrate(probabilities, margins)))
    if feed and bundle.screen:
        readings = Reader(bundle, runtime).read(texts, "fast")
    while feed and cuts.review < highest:
        model = Classifier(replace(bundle, thresholds=cuts), runtime)
        if fmean(model.predict(text).route == "review" for text in readings) <= _REVIEW_SHARE:
            break
        cuts = _reviewing_from(cuts, min(cuts.review * 1.1, highest))
    return cuts


def _reviewing_from(cuts: Thresholds, review: float) -> Thresholds:
    return replace(cuts, review=round(review, 3), critical=round(review / _CRITICAL_LEEWAY, 3))


def label_cuts(scores: Scores) -> list[float]:
    """For each label, half of the best F1 that its calibrated scores lead one to expect.

    That needs no true labels, of which a rare label has too few.
    """
    hits = -np.sort(-scores, axis=0).cumsum(0)
    expected = 2 * hits / (hits[-1] + np.arange(1, len(scores) + 1)[:, None])
    return [round(max(cut, _LOWEST_CUT), 3) for cut in (expected.max(0) / 2).tolist()]


def fit_thresholds(probabilities: Scores, truth: Table, margins: Scores) -> Thresholds:
    """Each table has a column a target label. `margins` are the gate's, or else zeros."""
    if min(truth.sum(), (~truth).sum()) < _FEWEST_EVENTS:
        return Thresholds()
    curve = _platt(probabilities, margins, truth)
    if curve.blend < 0:  # a child could then overtake its parent
        curve = _platt(probabilities, np.zeros_like(margins), truth)
    scores = curve.calibrate(probabilities, margins)
    # For calibrated scores the cut that maximises F1 is half of that F1 (Lipton et al., 2014),
    # which is steadier than a search on so few rows.
    label = max(macro_f1(truth, scores >= cut) or 0 for cut in np.arange(0.2, 0.8, 0.05)) / 2
    label = max(label, 0.15)

    top, right = scores.max(1), truth[np.arange(len(truth)), scores.argmax(1)]
    precise = (
        cut
        for cut in np.arange(0.5, 0.95, 0.01)
        if right[top >= cut].sum() >= _ALERT_PRECISION * (top >= cut).sum()
    )
    alert = float(next(precise, 0.95))
    review = np.quantile(top[truth.any(1)], 1 - _EVENT_RECALL)
    cuts = replace(curve, label=round(label, 3), alert=round(alert, 3))
    return _reviewing_from(cuts, float(np.clip(review, _LOWEST_CUT, label)))


def _platt(probabilities: Scores, margins: Scores, truth: Table) -> Thresholds:
    features = np.column_stack([logit(probabilities).ravel(), margins.ravel()])
    platt = LogisticRegression().fit(features, truth.ravel())
    slope, blend = platt.coef_[0].tolist()
    return Thresholds(max(slope, 0.05), float(platt.intercept_[0]), blend)
