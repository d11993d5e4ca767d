"""Texts in, predictions out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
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
    mentions: dict[str, tuple[str, ...]]  # the sentences that by themselves give a critical label


class _Reading(NamedTuple):
    """What the network made of one window."""

    scores: Scores
    sentences: list[str]  # one a label


def _normal(window: list[Sentence]) -> str:
    return "".join(sentence.normal for sentence in window)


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
        finest = [self.taxonomy.labels[i] for i in self.taxonomy.leaves]
        critical = [label.key for label in finest if label.severity == "critical"]
        self._critical = self.taxonomy.encode([critical])[0]  # with their ancestors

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
        A sentence in which the gate sees a critical event is also read alone, because its
        neighbours can drown it. Out of its context it can ask for a review, but give no label.
        """
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts")
        split = [list(windows(text)) for text in texts]
        in_context = [
            [w for w in text if mode == "full" or not self._gate.is_quiet(_normal(w))]
            for text in split
        ]
        alone = [self._suspect_sentences(text) for text in split]
        readings = iter(self._read([w for group in in_context + alone for w in group]))
        grouped = [list(islice(readings, len(group))) for group in in_context + alone]
        return list(map(self._predict, grouped[: len(texts)], grouped[len(texts) :]))

    def _suspect_sentences(self, text: list[list[Sentence]]) -> list[list[Sentence]]:
        distinct = dict.fromkeys(sentence for window in text for sentence in window)
        if len(distinct) == 1:
            return []
        critical = self._critical[self.taxonomy.leaves]
        return [[s] for s in distinct if (self._gate.margins(s.normal)[1:][critical] > 0).any()]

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

    def _predict(self, readings: list[_Reading], alone: list[_Reading]) -> Prediction:
        keys, leaves, cuts = self.taxonomy.keys, self.taxonomy.leaves, self._thresholds
        readings = readings or [_Reading(self._gate.quiet_scores.astype(float), [""] * len(keys))]
        ceiling = self._critical * (cuts.review + cuts.label) / 2
        readings += [_Reading(np.minimum(r.scores, ceiling), r.sentences) for r in alone]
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
            mentions={
                keys[i]: tuple(r.sentences[i] for r in alone if r.scores[i] >= cuts.label)
                for i in noticed
                if self._critical[i]
            },
        )
