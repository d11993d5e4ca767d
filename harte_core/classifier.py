"""Texts in, predictions out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from harte_core.bundle import STARTER, Bundle
from harte_core.runtime import Device, Runtime, open_runtime
from harte_core.text import Sentence, windows
from harte_core.thresholds import Route, Scores
from harte_core.tokens import encode

Mode = Literal["fast", "full"]


@dataclass(frozen=True)
class Prediction:
    labels: tuple[str, ...]  # the finest labels given, most probable first
    primary: tuple[str, ...]  # their top-level ancestors
    scores: dict[str, float]  # the calibrated probability of every label
    uncertainty: float  # the probability that `labels` is not exactly right
    route: Route
    confident: tuple[str, ...]  # those of `labels` that are sure enough to alert on
    doubtful: tuple[str, ...]  # labels, given or not, that are worth an analyst's look
    evidence: dict[str, str]  # the sentence behind each confident or doubtful label


class _Reading(NamedTuple):
    """What the network made of one window."""

    scores: Scores
    sentences: list[str]  # one a label


class Classifier:
    """A loaded model."""

    def __init__(self, bundle: Bundle, runtime: Runtime) -> None:
        self.version = bundle.version
        self.taxonomy = bundle.taxonomy
        self.runtime = runtime
        self._thresholds = bundle.thresholds
        self._gate = bundle.gate
        self._tokenizer = bundle.tokenizer
        self._positions = bundle.shape.positions

    @classmethod
    def load(
        cls, folder: Path | str | None = None, device: Device = "auto", threads: int | None = None
    ) -> Self:
        """Load a model folder, by default the starter model. Raises `DamagedModelError`."""
        bundle = Bundle.load(Path(folder or STARTER))
        return cls(bundle, open_runtime(bundle, device, threads))

    def classify(self, texts: Sequence[str], mode: Mode = "fast") -> list[Prediction]:
        """One prediction a text, in order. A label scores as in the text's best window for it.

        In `fast` mode, windows that the linear gate finds surely quiet skip the network.
        """
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts")
        pending = [
            (number, window)
            for number, text in enumerate(texts)
            for window in windows(text)
            if mode == "full" or not self._gate.is_quiet("".join(s.normal for s in window))
        ]
        readings: list[list[_Reading]] = [[] for _ in texts]
        for (number, _), reading in zip(pending, self._read([w for _, w in pending]), strict=True):
            readings[number].append(reading)
        return [self._predict(found) for found in readings]

    def _read(self, batch: list[list[Sentence]]) -> list[_Reading]:
        encoded = [encode(self._tokenizer, [s.normal for s in w], self._positions) for w in batch]
        outputs = self.runtime.run([tokens.ids for tokens in encoded])
        return [
            _Reading(
                self._thresholds.calibrate(probabilities.astype(np.float64)),
                [window[tokens.sentences[position]].original for position in strongest],
            )
            for window, tokens, (probabilities, strongest) in zip(
                batch, encoded, outputs, strict=True
            )
        ]

    def _predict(self, readings: list[_Reading]) -> Prediction:
        keys, leaves, cuts = self.taxonomy.keys, self.taxonomy.leaves, self._thresholds
        readings = readings or [_Reading(self._gate.quiet_scores.astype(float), [""] * len(keys))]
        table = np.stack([reading.scores for reading in readings])
        scores, best = table.max(0), table.argmax(0)
        noticed = sorted((i for i in leaves if scores[i] >= cuts.review), key=lambda i: -scores[i])
        labels = tuple(keys[i] for i in noticed if scores[i] >= cuts.label)
        return Prediction(
            labels=labels,
            primary=tuple(dict.fromkeys(self.taxonomy.lineage(key)[0] for key in labels)),
            scores=dict(zip(keys, scores.tolist(), strict=True)),
            uncertainty=cuts.uncertainty(scores[leaves]),
            route=cuts.route(scores[leaves]),
            confident=tuple(keys[i] for i in noticed if scores[i] >= cuts.alert),
            doubtful=tuple(keys[i] for i in noticed if scores[i] < cuts.alert),
            evidence={keys[i]: readings[best[i]].sentences[i] for i in noticed},
        )
