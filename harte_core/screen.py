"""The second early exit: a small network that foretells what HARTE will find nothing in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harte_core.sessions import open_session


class Glance(NamedTuple):
    suspicion: float  # about the logarithm of the number of events to expect, by their stakes
    scores: NDArray[np.float32]  # a guess at the calibrated score of each target label


@dataclass(frozen=True)
class Screen:
    graph: bytes  # `model.screen.ScreenNetwork`, with its weights
    cut: float  # of suspicion

    @cached_property
    def _session(self) -> Any:
        return open_session(self.graph)

    def glance(self, ids: list[int], margins: NDArray[np.float32]) -> Glance:
        """At a window's tokens and the gate's margins for it."""
        # A window in which the gate sees an event is never held back.
        if margins.max() > 0:
            return Glance(np.inf, np.ones_like(margins[1:]))
        inputs = {"ids": np.array([ids], dtype=np.int64), "margins": margins[None]}
        suspicion, scores = self._session.run(None, inputs)
        return Glance(float(suspicion[0]), scores[0])
