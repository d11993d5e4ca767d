"""From the ensemble's raw probabilities to calibrated scores, labels, uncertainty and a route."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Route = Literal["alert", "review", "none"]
Scores = NDArray[np.float64]


def logit(probabilities: Scores) -> Scores:
    clipped = probabilities.clip(1e-7, 1 - 1e-7)
    return np.asarray(np.log(clipped / (1 - clipped)))


@dataclass(frozen=True)
class Thresholds:
    """Platt scaling, and three cuts on its output with `review` <= `label` <= `alert`."""

    slope: float = 1.0
    intercept: float = 0.0
    review: float = 0.1
    label: float = 0.5
    alert: float = 0.8

    def calibrate(self, probabilities: Scores) -> Scores:
        """One rising curve for all labels, so that no child overtakes its parent."""
        return np.asarray(1 / (1 + np.exp(-self.slope * logit(probabilities) - self.intercept)))

    def uncertainty(self, finest: Scores) -> float:
        """The probability that at least one label is wrongly given or wrongly left out."""
        return float(1 - np.where(finest >= self.label, finest, 1 - finest).prod())

    def route(self, finest: Scores) -> Route:
        if finest.max() >= self.alert:
            return "alert"
        return "review" if finest.max() >= self.review else "none"
