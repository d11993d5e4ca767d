"""From the ensemble's raw probabilities to calibrated scores, and the cuts on those."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]


def logit(probabilities: Scores) -> Scores:
    clipped = probabilities.clip(1e-7, 1 - 1e-7)
    return np.asarray(np.log(clipped / (1 - clipped)))


@dataclass(frozen=True)
class Thresholds:
    """Platt scaling, and the cuts on its output."""

    slope: float = 1.0
    intercept: float = 0.0
    blend: float = 0.0  # the weight of the gate's margin beside the network's logit
    critical: float = 0.03  # the `review` cut of critical labels
    review: float = 0.1
    label: float | list[float] = 0.5  # for all target labels, or for each
    alert: float = 0.8

    def calibrate(self, probabilities: Scores, margins: Scores) -> Scores:
        """One rising surface for all labels, so that no child overtakes its parent."""
        scaled = self.slope * logit(probabilities) + self.blend * margins + self.intercept
        return np.asarray(1 / (1 + np.exp(-scaled)))

    def uncertainty(self, targets: Scores) -> float:
        """The probability that at least one label is wrongly given or wrongly left out."""
        return float(1 - np.where(targets >= self.label, targets, 1 - targets).prod())
